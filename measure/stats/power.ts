import { mean, sum } from "../../kernel/support/collections.ts";
import { pick, type Random, seededRandom } from "../../kernel/support/random.ts";
import { fixedEffect, type Passes } from "./fixed.ts";
import { type Interval, pairedEffect } from "./paired.ts";

const POWER = 0.8;
const EXPERIMENTS = 200;

export interface Comparison {
  tasks: readonly { name: string; family: string }[];
  /** Rollouts of each task in each arm. */
  attempts: number;
  /** Each task's pass rate under the base is drawn from these. */
  passRates: readonly number[];
}

/** The intervals behind `eval`'s two claims. */
const INTERVALS = {
  onTheseTasks: fixedEffect,
  onNewTasks: (tasks) =>
    pairedEffect(
      tasks.map(({ name, family, attempts, ours, theirs }) => ({
        task: name,
        family,
        difference: (ours - theirs) / attempts,
      })),
    ),
} satisfies Record<string, (tasks: (Passes & Comparison["tasks"][number])[]) => Interval>;
export type Claim = keyof typeof INTERVALS;

/** The smallest true gain that is claimed in four comparisons of five, or `undefined` if even passing every task is not. */
export function smallestShownGain(comparison: Comparison, claim: Claim = "onNewTasks"): number | undefined {
  const isShown = (cured: number): boolean => shareClaimed(comparison, claim, cured) >= POWER;
  if (comparison.attempts < 1 || !isShown(1)) return undefined;
  let [low, high] = [0, 1];
  while (high - low > 0.01) {
    if (isShown((low + high) / 2)) high = (low + high) / 2;
    else low = (low + high) / 2;
  }
  return high * (1 - mean(comparison.passRates));
}

/** How often a claim says "better" of a harness that cures a share of every task's failures. Simulated, and seeded. */
export function shareClaimed(comparison: Comparison, claim: Claim, cured: number, runs = EXPERIMENTS): number {
  const random = seededRandom(1);
  return mean(Array.from({ length: runs }, () => Number(intervalIn(comparison, claim, cured, random).low > 0)));
}

function intervalIn({ tasks, attempts, passRates }: Comparison, claim: Claim, cured: number, random: Random): Interval {
  const passes = (rate: number): number => sum(Array.from({ length: attempts }, () => Number(random() < rate)));
  return INTERVALS[claim](
    tasks.map(({ name, family }) => {
      const rate = pick(passRates, random);
      return { name, family, attempts, ours: passes(rate + cured * (1 - rate)), theirs: passes(rate) };
    }),
  );
}
