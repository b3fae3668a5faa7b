import { z } from "zod";
import { contractText } from "../../evolve/propose/brief.ts";
import { draftProblems, openDraft } from "../../evolve/propose/draft.ts";
import { pathProblem } from "../../gates/static.ts";
import type { Proposal } from "../../gates/verdict.ts";
import type { Harness } from "../../kernel/harness/harness.ts";
import { describeHarness } from "../../kernel/harness/load.ts";
import { converse, modelTool } from "../../kernel/model/converse.ts";
import type { Model } from "../../kernel/model/model.ts";
import { percent } from "../../kernel/support/format.ts";
import { renderPrompt } from "../../kernel/support/package.ts";
import type { Trial } from "../../kernel/trial/trial.ts";
import type { Finding } from "../../mining/detect/finding.ts";
import type { Overlap } from "./overlaps.ts";

/** All that the integrating model may know. It comes from the code and from training trials alone. */
export interface Dossier {
  base: Harness;
  merged: Harness;
  trials: readonly Trial[];
  overlaps: readonly Overlap[];
  findings: readonly Finding[];
}

export const JOBS = [
  "Where two mechanisms do one job, make them one that keeps the best of both. Where a mechanism does a job that another module owns, move that logic there.",
  "Find a mechanism that costs steps or tokens on tasks where it cannot help, and give it a `when` test. Prefer a rule on the instruction. If only a reader could tell, `ask` one short yes-or-no question: that call is paid for in every rollout.",
  "Remove the cause of a remaining failure that no module could cure alone, or tune mechanisms of different modules to each other.",
];

const MAX_TURNS = 16;
const MAX_FINDINGS = 6;

const submissionSchema = z.object({
  title: z.string().trim().min(1).max(100).regex(/^.*$/).describe("One imperative line."),
  rationale: z.string().min(1).describe("What is wrong now, and why the edit removes it."),
});

/** Has a model write one edit for a job, in a draft that may change any module. */
export async function modelProposal(
  model: Model,
  dossier: Dossier,
  job: string,
  tried: readonly Proposal[],
): Promise<Proposal | undefined> {
  const { merged } = dossier;
  const draft = openDraft(merged, {}, (path) => pathProblem(path));
  const submit = modelTool<z.infer<typeof submissionSchema>, Proposal | undefined>(
    "submit",
    "Checks your draft and hands it to the gates.",
    submissionSchema,
    async (stated) => {
      // It is shown what the findings say in general, and no task's text or trace.
      const answer = { author: "model", tasksRead: [], ...stated, edit: draft.edit() };
      return (await draftProblems(merged, draft.edit())) ?? { answer };
    },
  );
  const giveUp = modelTool("give_up", "Ends without an edit.", z.object({ reason: z.string() }), () => ({
    answer: undefined,
  }));
  return converse(model, {
    system: renderPrompt("release/integrate/prompts/integrator.md", { maxTurns: MAX_TURNS }),
    prompt: renderPrompt("release/integrate/prompts/integrate.md", { ...(await viewOf(dossier)), job, tried }),
    tools: [...draft.tools, submit, giveUp],
    maxTurns: MAX_TURNS,
  });
}

async function viewOf({ base, merged, trials, overlaps, findings }: Dossier): Promise<object> {
  return {
    contract: contractText(),
    trials: trials.length,
    mechanisms: (await describeHarness(merged)).map(({ id, path, purpose }) => {
      return { path, purpose, fired: trials.filter(({ fired }) => fired[id]).length };
    }),
    files: Object.entries(merged.files).flatMap(([path, source]) =>
      source === base.files[path] ? [] : { path, source },
    ),
    overlaps: overlaps.map((pair) => ({ ...pair, structure: percent(pair.structure), firing: percent(pair.firing) })),
    findings: findings.slice(0, MAX_FINDINGS),
  };
}
