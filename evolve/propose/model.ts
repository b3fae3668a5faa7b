import { z } from "zod";
import { pathProblem, staticGate } from "../../gates/static.ts";
import type { Proposal } from "../../gates/verdict.ts";
import { type Conversation, converse, type ModelTool, modelTool } from "../../kernel/model/converse.ts";
import type { Model } from "../../kernel/model/model.ts";
import { groupBy } from "../../kernel/support/collections.ts";
import { hashOf } from "../../kernel/support/hash.ts";
import { renderPrompt } from "../../kernel/support/package.ts";
import { SYMPTOMS } from "../../mining/detect/finding.ts";
import { briefText, type Stopped } from "./brief.ts";
import { type Draft, openDraft } from "./draft.ts";
import { type Brief, type Candidate, ideaHeading, originOf, type Proposer } from "./proposer.ts";
import { inRotation } from "./rotation.ts";

const MAX_TURNS = 24;
const MAX_FIXES = 3;

const LEANINGS = {
  balance: "more passes at no more cost",
  performance: "more passes, even at some cost",
  cost: "fewer tokens and steps, with no pass lost",
};

const submissionSchema = z.object({
  title: z.string().trim().min(1).max(100).regex(/^.*$/).describe("One imperative line."),
  rationale: z.string().min(1).describe("The cause of the failure, and why the edit removes it."),
  targets: z.enum(SYMPTOMS),
  prediction: z.string().min(1).describe("What will change in the agent's runs."),
  fixes: z
    .array(z.string())
    .max(MAX_FIXES)
    .default([])
    .describe("Ids of failing tasks that will pass. This is scored."),
});

/** A model that edits drafts of the module through tools: up to three at once, each with a leaning of its own. */
export function modelProposer(model: Model): Proposer {
  return {
    name: "model",
    async propose(brief) {
      const leanings = Object.entries(LEANINGS).slice(0, brief.wanted);
      const written = await inRotation(
        leanings.map(
          ([name, aim], index) =>
            (wait) =>
              write(model, brief, { name, aim, finding: (index % brief.findings.length || 0) + 1, wait }),
        ),
      );
      const proposals = written.filter((proposal) => proposal !== undefined);
      return [...groupBy(proposals, ({ edit }) => hashOf(edit)).values()].flatMap((same) => same.slice(0, 1));
    },
    repair: (brief, proposal, reasons) =>
      write(model, brief, { name: "repair", wait: (work) => work, stopped: { proposal, reasons } }),
  };
}

interface Assignment extends Omit<Candidate, "edit"> {
  aim?: string;
  /** Candidates start from different findings, so that they do not all write one edit. */
  finding?: number;
  stopped?: Stopped;
}

async function write(model: Model, brief: Brief, assignment: Assignment): Promise<Proposal | undefined> {
  const { name, wait, stopped } = assignment;
  const draft = openDraft(brief.harness, stopped?.proposal.edit ?? {}, (path) => pathProblem(path, brief.module));
  let conversation: Conversation<Proposal | undefined> = {
    system: renderPrompt("evolve/propose/prompts/proposer.md", { maxTurns: MAX_TURNS }),
    prompt: renderPrompt("evolve/propose/prompts/candidate.md", { ...assignment, brief: briefText(brief, stopped) }),
    tools: [...draft.tools, ...closingTools(brief, draft)],
    maxTurns: MAX_TURNS,
  };
  for (const aid of brief.aids ?? []) conversation = await aid(conversation, { name, edit: draft.edit, wait });
  return converse({ info: model.info, complete: (request) => wait(model.complete(request)) }, conversation);
}

function closingTools(brief: Brief, draft: Draft): ModelTool<Proposal | undefined>[] {
  const { harness, module } = brief;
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
    modelTool("submit", "Checks your draft and hands it to the gates.", submissionSchema, async (submission) => {
      const { prediction: effect, fixes, ...stated } = submission;
      if (brief.idea) stated.rationale = ideaHeading(brief.idea) + stated.rationale;
      return (
        (await problems()) ?? {
          answer: { ...originOf(brief, "model"), ...stated, prediction: { effect, fixes }, edit: draft.edit() },
        }
      );
    }),
    modelTool("give_up", "Ends without an edit.", z.object({ reason: z.string() }), () => ({ answer: undefined })),
  ];
}
