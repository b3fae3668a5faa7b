import { mean, sum } from "../../kernel/support/collections.ts";
import { type Interval, within, Z } from "./paired.ts";

/** One task: how often each harness ran it, and how often each passed. */
export interface Passes {
  attempts: number;
  ours: number;
  theirs: number;
}

/** An event that was never seen may yet have been expected this often, at 97.5%. */
const UNSEEN = -Math.log(0.025);

/**
 * The change in pass rate on these very tasks, where only the rollouts are chance. Each task's variance comes from both
 * arms pooled, as in the Cochran-Mantel-Haenszel test, which with one attempt is McNemar's. It is unbiased where the
 * harnesses are alike, and too large where they differ.
 */
export function fixedEffect(tasks: readonly Passes[]): Interval {
  if (tasks.length === 0) return { mean: 0, low: -1, high: 1 };
  const estimate = mean(tasks.map(({ attempts, ours, theirs }) => (ours - theirs) / attempts));
  const variances = tasks.map(({ attempts, ours, theirs }) => {
    const passed = ours + theirs;
    return (passed * (2 * attempts - passed)) / (attempts ** 2 * (2 * attempts - 1));
  });
  // Arms that happen to agree everywhere would otherwise give an interval of no width.
  const least = UNSEEN * mean(tasks.map(({ attempts }) => 1 / attempts));
  const margin = Math.max(Z * Math.sqrt(sum(variances)), least) / tasks.length;
  return { mean: estimate, ...within(1, estimate, estimate - margin, estimate + margin) };
}
