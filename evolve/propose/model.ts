import { z } from "zod";
import { pathProblem } from "../../gates/static.ts";
import type { Proposal } from "../../gates/verdict.ts";
import { diffOf } from "../../kernel/harness/diff.ts";
import type { Edit } from "../../kernel/harness/harness.ts";
import { type Conversation, converse, type ModelTool, modelTool } from "../../kernel/model/converse.ts";
import type { Model } from "../../kernel/model/model.ts";
import { groupBy } from "../../kernel/support/collections.ts";
import { hashOf } from "../../kernel/support/hash.ts";
import { renderPrompt } from "../../kernel/support/package.ts";
import { SYMPTOMS } from "../../mining/detect/finding.ts";
import { openBrief, type Stopped } from "./brief.ts";
import { type Draft, draftProblems, openDraft } from "./draft.ts";
import { planAims } from "./planner.ts";
import { type Brief, type Candidate, type Proposer, signed } from "./proposer.ts";
import { type Reader, readingTools } from "./reader.ts";
import { inRotation } from "./rotation.ts";

const MAX_TURNS = 24;
const MAX_FIXES = 3;

const submissionSchema = z.object({
  title: z.string().trim().min(1).max(100).regex(/^.*$/).describe("One imperative line."),
  rationale: z
    .string()
    .min(1)
    .describe(
      "The cause of the failure, why the edit removes it, and all else that it changes. A reviewer compares it with the code.",
    ),
  targets: z.enum(SYMPTOMS),
  prediction: z.string().min(1).describe("What will change in the agent's runs."),
  fixes: z
    .array(z.string())
    .max(MAX_FIXES)
    .default([])
    .describe("Ids of failing tasks that will pass. This is scored."),
});

/** A model that edits drafts of the module through tools: several at once, each with an aim of its own. */
export function modelProposer(model: Model): Proposer {
  return {
    name: "model",
    async propose(brief) {
      const aims = await (brief.agenda?.plan(brief, (own) => planAims(model, own)) ?? planAims(model, brief));
      const written = await inRotation(
        aims.map((own) => (wait) => {
          const others = aims.filter((other) => other !== own).flatMap(({ aim }) => aim ?? []);
          return write(model, brief, {
            ...own,
            others,
            wait,
            start: brief.idea ? undefined : brief.starts?.[own.plan],
          });
        }),
      );
      const proposals = written.filter((proposal) => proposal !== undefined);
      return [...groupBy(proposals, ({ edit }) => hashOf(edit)).values()].flatMap((same) => same.slice(0, 1));
    },
    repair: (brief, proposal, reasons) =>
      write(model, brief, { name: "repair", wait: (work) => work, stopped: { proposal, reasons } }),
  };
}

interface Assignment extends Omit<Candidate, "edit"> {
  goal?: string;
  aim?: string;
  /** Where its plan's best harness differs from the one in the brief. */
  start?: Edit;
  /** The other candidates' aims. */
  others?: string[];
  stopped?: Stopped;
}

async function write(model: Model, brief: Brief, assignment: Assignment): Promise<Proposal | undefined> {
  const { name, wait, stopped, start = {} } = assignment;
  const refusal = (path: string): string | undefined => pathProblem(path, brief.module);
  const earlier = brief.tried.map(({ edit }) => edit);
  const draft = openDraft(brief.harness, stopped?.proposal.edit ?? start, refusal, earlier);
  const { text, reader } = openBrief(brief, stopped);
  let conversation: Conversation<Proposal | undefined> = {
    system: renderPrompt("evolve/propose/prompts/proposer.md", { maxTurns: MAX_TURNS }),
    prompt: renderPrompt("evolve/propose/prompts/candidate.md", {
      ...assignment,
      brief: text,
      start: Object.keys(start).length > 0 && diffOf(brief.harness, start),
    }),
    tools: [
      ...draft.tools,
      ...(reader ? readingTools(reader, brief.findings) : []),
      ...closingTools(brief, draft, reader),
    ],
    maxTurns: MAX_TURNS,
  };
  for (const aid of brief.aids ?? []) conversation = await aid(conversation, { name, edit: draft.edit, reader, wait });
  return converse({ info: model.info, complete: (request) => wait(model.complete(request)) }, conversation);
}

function closingTools(brief: Brief, draft: Draft, reader?: Reader): ModelTool<Proposal | undefined>[] {
  const problems = (): Promise<string | undefined> =>
    draftProblems(brief.harness, draft.edit(), brief.module, brief.agent);
  return [
    modelTool(
      "check",
      "Type-checks and loads your draft. Free.",
      z.object({}),
      async () => (await problems()) ?? "It passes.",
    ),
    modelTool("submit", "Checks your draft and hands it to the gates.", submissionSchema, async (submission) => {
      const { prediction: effect, fixes, ...stated } = submission;
      const written = { ...stated, prediction: { effect, fixes }, edit: draft.edit() };
      return (await problems()) ?? { answer: signed(brief, "model", reader?.tasksRead ?? [], written) };
    }),
    modelTool("give_up", "Ends without an edit.", z.object({ reason: z.string() }), () => ({ answer: undefined })),
  ];
}
