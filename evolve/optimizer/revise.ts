import { z } from "zod";
import { applyEdits } from "../../kernel/harness/harness.ts";
import { converse, modelTool } from "../../kernel/model/converse.ts";
import type { Model } from "../../kernel/model/model.ts";
import { renderPrompt } from "../../kernel/support/package.ts";
import { contractText } from "../propose/brief.ts";
import { openDraft } from "../propose/draft.ts";
import type { Conduct } from "./aid.ts";
import { type Optimizer, optimizerPathProblem, optimizerProblems } from "./folder.ts";

/** All that the optimizer learns of a round. It holds no more than its candidates were allowed to see. */
export interface RoundReport extends Conduct {
  /** A line for each edit, with its coarse verdict. */
  verdicts: readonly string[];
  ledger: readonly string[];
}

export interface Revision {
  optimizer: Optimizer;
  why: string;
}

const MAX_TURNS = 12;

/** Lets the proposer's model revise its own harness. Gives `undefined` if it changes nothing, or never gets it to check. */
export function reviseOptimizer(
  model: Model,
  optimizer: Optimizer,
  report: RoundReport,
): Promise<Revision | undefined> {
  const draft = openDraft(optimizer, {}, optimizerPathProblem);
  const finish = modelTool(
    "finish",
    "Checks your files and ends the revision, with or without a change.",
    z.object({ why: z.string().min(1).max(1000).describe("What in the report led to the change.") }),
    async ({ why }) => {
      const revised = applyEdits(optimizer, draft.edit());
      const problems = await optimizerProblems(revised);
      if (problems.length > 0) return problems.join("\n");
      return { answer: revised.hash === optimizer.hash ? undefined : { optimizer: revised, why } };
    },
  );
  return converse(model, {
    system: renderPrompt("evolve/optimizer/prompts/reviser.md", { maxTurns: MAX_TURNS, contract: contractText() }),
    prompt: renderPrompt("evolve/optimizer/prompts/report.md", {
      ...report,
      calls: report.calls.map(({ candidate, tools }) => `${candidate}: ${tools.join(", ")}`),
      files: Object.entries(optimizer.files).map(([path, text]) => ({ path, text })),
    }),
    tools: [...draft.tools, finish],
    maxTurns: MAX_TURNS,
  });
}
