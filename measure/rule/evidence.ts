import { z } from "zod";
import { groupBy, mean, sum } from "../../kernel/support/collections.ts";
import { intervalSchema, meanInterval, pairedEffect } from "../stats/paired.ts";
import { ALL_SCORED, type Unscored, unscoredSchema, withPair } from "../stats/unscored.ts";
import type { Belief } from "./beliefs.ts";
import { comparisonsOf, type Pool } from "./pool.ts";

/** With fewer families, an interval on cost is too wide to say anything. */
const FEWEST_FOR_COST = 3;

export const evidenceSchema = z.object({
  /** `step` is the mean step of the first difference. */
  reach: z.object({ reached: z.number(), trials: z.number(), step: z.number() }),
  /** `multiplexed` pairs tested other edits too. Only earlier releases have `forks`. */
  method: z.enum(["replay", "forks", "multiplexed", "whole"]),
  pairs: z.number(),
  unscoredPairs: z.number(),
  /** The base is the arm without the edit. */
  unscored: unscoredSchema.optional(),
  /** The change in pass rate. Left out if no pair was run. */
  passRate: intervalSchema.optional(),
  /** The typical change in a task's cost, as a share of the parent's. Left out if too few families were run. */
  cost: intervalSchema.optional(),
  /** The rule's belief that the edit is a gain, all evidence and its author's record considered. */
  chanceOfGain: z.number(),
  /** What it is expected to gain in pass rate, less the price of its cost. */
  worth: z.number().optional(),
  /** Names validation tasks, so it is not for a proposer. */
  flipped: z.object({ fixed: z.array(z.string()), broken: z.array(z.string()) }),
  /** Its share of the rollouts that tested it. */
  rollouts: z.number(),
  /** The share of its forks that fell back to whole rollouts. */
  fellBack: z.number(),
});
export type Evidence = z.infer<typeof evidenceSchema>;

type Comparisons = ReturnType<typeof comparisonsOf>;

/** The intervals use no prior and no model of the tasks: only the differences between arms. */
export function evidenceOf(pool: Pool, { entry, chance, worth }: Belief): Evidence {
  const all = comparisonsOf(pool, entry);
  const families = new Map(pool.tasks.map(({ name, family }) => [name, family]));
  const scored = all
    .filter(({ own, other }) => own.passed !== undefined && other.passed !== undefined)
    .map(({ pair: { task }, own, other }) => ({
      task,
      family: families.get(task) ?? task,
      difference: Number(own.passed) - Number(other.passed),
      logCost: own.cost > 0 && other.cost > 0 ? Math.log(own.cost / other.cost) : 0,
    }));
  const shares = all.map(
    ({
      pair: {
        arms: [first, second],
      },
    }) => 1 / (first.length + second.length - 2 * first.filter((id) => second.includes(id)).length),
  );
  const isShared = shares.some((share) => share < 1);
  // One pair that other edits shared says nothing of this one.
  const flipped = (sign: number): string[] =>
    [...groupBy(scored, ({ task }) => task)]
      .flatMap(([task, own]) => {
        const net = sign * sum(own.map(({ difference }) => difference));
        return net > own.length / 2 && net >= (isShared ? 2 : 1) ? task : [];
      })
      .sort();
  const logs = [...groupBy(scored, ({ family }) => family).values()].map((own) =>
    mean(own.map(({ logCost }) => logCost)),
  );
  const [{ mean: change, low, high }, cost] = [pairedEffect(scored), meanInterval(logs)];
  return {
    reach: entry.reach,
    method: scored.length === 0 ? "replay" : isShared ? "multiplexed" : "whole",
    pairs: scored.length,
    unscoredPairs: all.length - scored.length,
    unscored: unscoredIn(all),
    passRate: scored.length > 0 ? { mean: change, low, high } : undefined,
    cost:
      logs.length < FEWEST_FOR_COST
        ? undefined
        : { mean: Math.expm1(cost.mean), low: Math.expm1(cost.low), high: Math.expm1(cost.high) },
    chanceOfGain: chance,
    worth: worth.balance,
    flipped: { fixed: flipped(1), broken: flipped(-1) },
    rollouts: 2 * sum(shares),
    fellBack: 0,
  };
}

export function unscoredIn(comparisons: Comparisons): Unscored {
  return comparisons.reduce(
    (counts, { own, other }) => withPair(counts, other.passed === undefined, own.passed === undefined),
    ALL_SCORED,
  );
}
