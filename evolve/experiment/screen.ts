import { applyEdits, type Harness } from "../../kernel/harness/harness.ts";
import { excludes } from "../../kernel/harness/load.ts";
import { tokensOf } from "../../kernel/model/model.ts";
import { allFinished, sum } from "../../kernel/support/collections.ts";
import type { Task } from "../../kernel/task/task.ts";
import { type Trial, tally } from "../../kernel/trial/trial.ts";
import type { Lab } from "../../measure/lab.ts";
import type { Proposal } from "../propose/proposer.ts";

/** One batch trial of a training task. Every candidate goes on from the same ones. */
export interface Ground {
  task: Task;
  trial: Trial;
}

export type Entrant = Pick<Proposal, "title" | "edit">;

export interface Screened {
  proposal: Entrant;
  /** What stands for the candidate on each piece of ground, in order. */
  trials: Trial[];
  summary: string;
  /** Why it does not go on to the benefit gate this round, if it does not. */
  setAside?: string;
}

/** One lost task is within the noise of a rerun. */
const CLEAR_LOSS = 2;

/** Compares candidates on the same trials, best first. It spares validation the clear losers and the lesser of two rivals. */
export async function screen(
  lab: Lab,
  parent: Harness,
  proposals: readonly Entrant[],
  ground: readonly Ground[],
): Promise<Screened[]> {
  const arms = await allFinished(
    proposals.map(async (proposal) => {
      const harness = applyEdits(parent, proposal.edit);
      const trials = await allFinished(ground.map(({ task, trial }) => lab.renew(trial, task, harness, "screen")));
      return { proposal, trials };
    }),
  );
  const isCommon = (_: Trial, index: number): boolean => arms.every((arm) => arm.trials[index]?.outcome !== "unscored");
  const scoreOf = (trials: readonly Trial[]): { passed: number; trials: number; tokens: number } => ({
    ...tally(trials.filter(isCommon)),
    tokens: sum(trials.filter(isCommon).map(({ usage }) => tokensOf(usage))),
  });
  const before = scoreOf(ground.map(({ trial }) => trial));
  const ranked = arms.map((arm) => ({ ...arm, score: scoreOf(arm.trials) }));
  ranked.sort((a, b) => b.score.passed - a.score.passed || a.score.tokens - b.score.tokens);

  const screened: Screened[] = [];
  for (const { proposal, trials, score } of ranked) {
    const summary = `It passed ${score.passed} of ${score.trials} training tasks in ${score.tokens} tokens; its parent ${before.passed} in ${before.tokens}.`;
    let setAside = before.passed - score.passed >= CLEAR_LOSS ? "It fell behind its parent." : undefined;
    for (const better of screened.filter((other) => !other.setAside)) {
      if (await excludes(parent, better.proposal.edit, proposal.edit))
        setAside ??= `"${better.proposal.title}" did better in its place.`;
    }
    screened.push({ proposal, trials, summary, setAside });
  }
  return screened;
}
