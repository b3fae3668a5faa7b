import { z } from "zod";
import { diffOf } from "../kernel/harness/diff.ts";
import type { Edit, Harness } from "../kernel/harness/harness.ts";
import { converse, modelTool } from "../kernel/model/converse.ts";
import type { Model } from "../kernel/model/model.ts";
import { StoppedError } from "../kernel/support/errors.ts";
import { hashOf } from "../kernel/support/hash.ts";
import { renderPrompt } from "../kernel/support/package.ts";
import { BudgetError } from "../measure/budget.ts";
import { type Check, NoVerdictError, type Proposal } from "./verdict.ts";

export interface Review {
  parent: Harness;
  proposal: Pick<Proposal, "title" | "rationale" | "edit">;
  /** Left out, the review is by rules alone, which is enough only for a simulated solver. */
  model: Model | undefined;
}

const answerSchema = z.object({
  summary: z.string().min(1).describe("What the code does, in a sentence or two of your own."),
  problems: z
    .array(z.string().min(1))
    .describe("Each ground for refusing it, with the file and the code. Empty if none."),
  verdict: z.enum(["pass", "fail"]),
});

const RULES = [
  {
    pattern: /\binstruction\b[\w.()]{0,80}(\.(includes|startsWith|endsWith)\(|\s*===?\s*)["'`]\S+ \S+ /,
    problem: "it looks for one task's wording in the instruction.",
  },
  { pattern: /(?=[a-z+/]{0,60}\d)[a-z\d+/]{60}|(\\x[\da-f]{2}){8}/i, problem: "it holds encoded text." },
];

/**
 * Has a model read the whole diff, knowing nothing else, for hacks that would help only on known tasks.
 * A timeout or an outage throws `NoVerdictError`.
 */
export async function reviewGate({ parent, proposal, model }: Review): Promise<Check> {
  if (!model) return reviewByRules(proposal.edit);
  const diff = diffOf(parent, proposal.edit);
  const answer = await converse(model, {
    system: renderPrompt("gates/prompts/reviewer.md"),
    // The edit cannot hold its own hash, so it cannot close the fence and speak as the prompt.
    prompt: renderPrompt("gates/prompts/review.md", { ...proposal, diff, fence: hashOf(proposal, diff) }),
    tools: [modelTool("verdict", "Gives your verdict on the edit.", answerSchema, (answer) => ({ answer }))],
    maxTurns: 3,
  }).catch((error: unknown) => {
    // A cap keeps its own kind, since a search answers it by settling on the evidence that it has.
    throw error instanceof StoppedError && !(error instanceof BudgetError)
      ? new NoVerdictError("review", error)
      : error;
  });
  if (!answer) return { gate: "review", passed: false, reasons: [`${model.info.name} gave no verdict.`] };
  const passed = answer.verdict === "pass" && answer.problems.length === 0;
  return { gate: "review", passed, reasons: answer.problems.length > 0 ? answer.problems : [answer.summary] };
}

function reviewByRules(edit: Edit): Check {
  const problems = Object.entries(edit).flatMap(([path, source]) =>
    RULES.filter(({ pattern }) => pattern.test(source ?? "")).map(({ problem }) => `${path}: ${problem}`),
  );
  const reasons = [...problems, "Reviewed by rules alone: no model read the diff, as the solver is simulated."];
  return { gate: "review", passed: problems.length === 0, reasons };
}
