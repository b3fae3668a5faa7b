import { z } from "zod";
import { pathProblem, staticGate } from "../../gates/static/gate.ts";
import { converse, type ModelTool, modelTool } from "../../kernel/model/converse.ts";
import type { Model } from "../../kernel/model/model.ts";
import { renderPrompt } from "../../kernel/model/prompt.ts";
import { SYMPTOMS } from "../../mining/finding.ts";
import { briefText, type Stopped } from "./brief.ts";
import { type Draft, openDraft } from "./draft.ts";
import type { Brief, Proposal, Proposer } from "./proposer.ts";

const MAX_TURNS = 24;

const submissionSchema = z.object({
  title: z.string().trim().min(1).max(100).regex(/^.*$/).describe("One imperative line."),
  rationale: z.string().min(1).describe("The cause of the failure, and why the edit removes it."),
  targets: z.enum(SYMPTOMS),
});

/** A model that edits a draft of the module through tools. */
export function modelProposer(model: Model): Proposer {
  async function write(brief: Brief, stopped?: Stopped): Promise<Proposal | undefined> {
    const draft = openDraft(brief.harness, stopped?.proposal.edit ?? {}, (path) => pathProblem(path, brief.module));
    return converse(model, {
      system: renderPrompt("evolve/propose/prompts/proposer.md", { maxTurns: MAX_TURNS }),
      prompt: briefText(brief, stopped),
      tools: [...draft.tools, ...closingTools(brief, draft)],
      maxTurns: MAX_TURNS,
    });
  }
  return {
    name: "model",
    propose: async (brief) => [await write(brief)].filter((proposal) => proposal !== undefined),
    repair: (brief, proposal, reasons) => write(brief, { proposal, reasons }),
  };
}

function closingTools({ harness, module }: Brief, draft: Draft): ModelTool<Proposal | undefined>[] {
  async function problems(): Promise<string | undefined> {
    // No tasks: a check that can be asked at will would let a model test guesses at hidden answers.
    const verdict = await staticGate({ parent: harness, edit: draft.edit(), module, tasks: [] });
    return verdict.passed ? undefined : verdict.reasons.join("\n");
  }
  return [
    modelTool(
      "check",
      "Type-checks and loads your draft. Free.",
      z.object({}),
      async () => (await problems()) ?? "It passes.",
    ),
    modelTool("submit", "Checks your draft and hands it to the gates.", submissionSchema, async (stated) => {
      return (await problems()) ?? { answer: { ...stated, edit: draft.edit() } };
    }),
    modelTool("give_up", "Ends without an edit.", z.object({ reason: z.string() }), () => ({ answer: undefined })),
  ];
}
