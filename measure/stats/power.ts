import { mean } from "../../kernel/support/collections.ts";
import { pick, type Random, seededRandom } from "../../kernel/support/random.ts";
import { pairedEffect } from "./paired.ts";

const POWER = 0.8;
const EXPERIMENTS = 200;

export interface Comparison {
  tasks: readonly { name: string; family: string }[];
  /** Rollouts of each task in each arm. */
  attempts: number;
  /** Each task's pass rate under the base is drawn from these. */
  passRates: readonly number[];
}

/**
 * The smallest true gain whose interval lies above zero in four comparisons of five, or `undefined` if even passing
 * every task would not. It simulates the interval that `eval` uses, with a gain that cures a share of every task's failures.
 */
export function smallestShownGain(comparison: Comparison): number | undefined {
  const isShown = (cured: number): boolean => {
    const random = seededRandom(1);
    return mean(Array.from({ length: EXPERIMENTS }, () => Number(showsGain(comparison, cured, random)))) >= POWER;
  };
  if (comparison.attempts < 1 || !isShown(1)) return undefined;
  let [low, high] = [0, 1];
  while (high - low > 0.01) {
    if (isShown((low + high) / 2)) high = (low + high) / 2;
    else low = (low + high) / 2;
  }
  return high * (1 - mean(comparison.passRates));
}

function showsGain({ tasks, attempts, passRates }: Comparison, cured: number, random: Random): boolean {
  const rollOut = (rate: number): number => mean(Array.from({ length: attempts }, () => Number(random() < rate)));
  const differences = tasks.map(({ name, family }) => {
    const rate = pick(passRates, random);
    return { task: name, family, difference: rollOut(rate + cured * (1 - rate)) - rollOut(rate) };
  });
  return pairedEffect(differences).low > 0;
}
