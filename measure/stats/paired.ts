import { z } from "zod";
import { groupBy, mean, sum } from "../../kernel/support/collections.ts";

/** An estimate with its 95% interval. */
export const intervalSchema = z.object({ mean: z.number(), low: z.number(), high: z.number() });
export type Interval = z.infer<typeof intervalSchema>;

export interface Effect extends Interval {
  tasks: number;
  families: number;
}

/** One arm's result less the other's, on one task. A task may appear many times. */
export interface Difference {
  task: string;
  family: string;
  difference: number;
}

/**
 * The mean over tasks of each task's mean difference. The interval is for new task families, so more rollouts of
 * the same families cannot shrink it to nothing. Differences are expected within `limit` of zero: 1 for pass rates.
 */
export function pairedEffect(differences: readonly Difference[], limit = 1): Effect {
  const families = [...groupBy(differences, ({ family }) => family).values()].map(taskMeans);
  const tasks = sum(families.map((family) => family.length));
  const estimate = mean(families.flat());
  const counts = { tasks, families: families.length };
  if (families.length < 2) return { mean: estimate, ...within(limit, estimate, -limit, limit), ...counts };

  // Half a family at each extreme, as Agresti and Min add to paired counts. Without them, a few families that
  // happen to agree would give an interval of no width.
  const weight = tasks / families.length / 2;
  const clusters = [
    ...families.map((family) => ({ value: mean(family), share: family.length / (tasks + 2 * weight), copies: 1 })),
    ...[-limit, limit].map((value) => ({ value, share: (2 * weight) / (tasks + 2 * weight), copies: 0.5 })),
  ];
  const centre = sum(clusters.map(({ value, share, copies }) => copies * share * value));
  const variance = sum(
    clusters.map(({ value, share, copies }) => (copies * (share * (value - centre)) ** 2) / (1 - share)),
  );
  // One large family among small ones leaves fewer degrees of freedom than their count suggests.
  const effective = 1 / sum(clusters.map(({ share, copies }) => copies * share ** 2));
  const margin = criticalT(effective - 1 + 1e-9) * Math.sqrt(variance);
  return { mean: estimate, ...within(limit, estimate, centre - margin, centre + margin), ...counts };
}

/** The mean of independent values, with Student's interval. It takes at least two. */
export function meanInterval(values: readonly number[]): Interval {
  const centre = mean(values);
  const variance = sum(values.map((value) => (value - centre) ** 2)) / (values.length - 1);
  const margin = criticalT(values.length - 1) * Math.sqrt(variance / values.length);
  return { mean: centre, low: centre - margin, high: centre + margin };
}

function taskMeans(family: readonly Difference[]): number[] {
  const tasks = [...groupBy(family, ({ task }) => task).values()];
  return tasks.map((task) => mean(task.map(({ difference }) => difference)));
}

/** Cuts an interval to what is possible, and keeps the estimate inside it. */
export function within(limit: number, estimate: number, low: number, high: number): Omit<Interval, "mean"> {
  return { low: Math.min(estimate, Math.max(low, -limit)), high: Math.max(estimate, Math.min(high, limit)) };
}

/** Student's t at 97.5% for 1 to 4 degrees of freedom, where the series below is too coarse. */
const FEW = [12.706, 4.303, 3.182, 2.776];
export const Z = 1.959964;

/** How many standard errors a two-sided 95% interval spans on each side. Rounds few degrees of freedom down. */
export function criticalT(degrees: number): number {
  if (degrees < 1) return Number.POSITIVE_INFINITY;
  // Fisher's expansion around the normal quantile.
  const terms = [
    (Z ** 3 + Z) / 4,
    (5 * Z ** 5 + 16 * Z ** 3 + 3 * Z) / 96,
    (3 * Z ** 7 + 19 * Z ** 5 + 17 * Z ** 3 - 15 * Z) / 384,
  ];
  return FEW[Math.floor(degrees) - 1] ?? terms.reduce((t, term, power) => t + term / degrees ** (power + 1), Z);
}
