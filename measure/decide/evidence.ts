import { z } from "zod";
import { mean, sum, unique } from "../../kernel/support/collections.ts";
import { type Difference, type Interval, intervalSchema, pairedEffect } from "../stats/paired.ts";
import type { Belief } from "./belief.ts";
import { type Entry, type Ledger, type Tally, talliesOf, taskAt } from "./ledger.ts";

export const evidenceSchema = z.object({
  /** `step` is the mean step of the first difference. */
  reach: z.object({ reached: z.number(), trials: z.number(), step: z.number() }),
  /** Where the estimates come from. If an edit was both forked and pooled, the more precise. */
  method: z.enum(["replay", "forks", "multiplexed", "whole"]),
  pairs: z.number(),
  unscoredPairs: z.number(),
  /** The change in pass rate. Left out if no pair was run. */
  passRate: intervalSchema.optional(),
  /** The change in cost, as a share of the parent's. */
  cost: intervalSchema.optional(),
  /** The rule's belief that the edit is a gain, all evidence and the proposer's record considered. */
  chanceOfGain: z.number(),
  /** Names validation tasks, so it is not for a proposer. */
  flipped: z.object({ fixed: z.array(z.string()), broken: z.array(z.string()) }),
  /** Its share of the rollouts that tested it. Recordings serve all edits and are not counted. */
  rollouts: z.number(),
  /** The share of its forks that fell back to whole rollouts. */
  fellBack: z.number(),
});
export type Evidence = z.infer<typeof evidenceSchema>;

/** What each reason means for the edit. */
export const VERDICTS = {
  helps: "accepted",
  cheaper: "accepted",
  simpler: "accepted",
  hurts: "rejected",
  costly: "rejected",
  useless: "rejected",
  breaks: "rejected",
  drifts: "rejected",
  unreached: "undecided",
  unproven: "undecided",
  unguarded: "undecided",
  superseded: "undecided",
  lapsed: "pruned",
} as const;
export type Reason = keyof typeof VERDICTS;

export const decisionSchema = z.object({
  id: z.string(),
  /** `undecided` is not enough evidence. It closes no direction. */
  verdict: z.enum(unique(Object.values(VERDICTS))),
  reason: z.enum(Object.keys(VERDICTS) as Reason[]),
  evidence: evidenceSchema,
});
export type Decision = z.infer<typeof decisionSchema>;

/** The estimates use no prior and no model of the tasks: only the differences between arms. */
export function evidenceOf(ledger: Ledger, { entry, gain }: Belief): Evidence {
  const [forked, pooled] = [talliesOf(entry.forked), talliesOf(entry.pooled)];
  const [forks, wholes] = [forked, pooled].map((tallies) => sum(tallies.map(({ pairs }) => pairs))) as [number, number];
  const candidates = [
    ...(forks > 0 ? [{ method: "forks" as const, ...estimate(ledger, forked, entry) }] : []),
    ...(wholes > 0
      ? [{ method: entry.shared > 0 ? ("multiplexed" as const) : ("whole" as const), ...estimate(ledger, pooled) }]
      : []),
  ].sort((a, b) => a.passRate.high - a.passRate.low - (b.passRate.high - b.passRate.low));
  return {
    reach: { reached: entry.reached.length, trials: entry.recorded, step: mean(entry.reached.map(({ step }) => step)) },
    ...(candidates[0] ?? { method: "replay" }),
    pairs: forks + wholes,
    unscoredPairs: entry.unscored,
    chanceOfGain: gain,
    flipped: flippedTasks(ledger, entry),
    rollouts: entry.spent,
    fellBack: forks > 0 ? entry.fellBack / forks : 0,
  };
}

/** Forks see only reached trials. The others are ties, so the effect is the reached share times the difference. */
function estimate(
  ledger: Ledger,
  tallies: readonly (Tally & { task: number })[],
  forkedEntry?: Entry,
): { passRate: Interval; cost: Interval } {
  const share = forkedEntry ? forkedEntry.reached.length / Math.max(1, forkedEntry.recorded) : 1;
  const differences = (of: (tally: Tally) => number): Difference[] =>
    tallies.map((tally) => ({
      task: `${tally.task}`,
      family: `${taskAt(ledger, tally.task).family}`,
      difference: of(tally) / tally.pairs,
    }));
  const scaled = ({ mean, low, high }: Interval): Interval => ({
    mean: share * mean,
    low: share * low,
    high: share * high,
  });
  const typical = mean(tallies.map(({ parentCost, pairs }) => parentCost / pairs)) || 1;
  const costs = differences(({ cost, parentCost }) => (cost - parentCost) / typical);
  return {
    passRate: scaled(pairedEffect(differences(({ passes, parentPasses }) => passes - parentPasses))),
    cost: scaled(pairedEffect(costs, Math.max(0.1, ...costs.map(({ difference }) => Math.abs(difference))))),
  };
}

/** Tasks on which at least half of the pairs went one way, or on which the guard's fresh pairs did. */
function flippedTasks(ledger: Ledger, entry: Entry): Evidence["flipped"] {
  const flipped: Evidence["flipped"] = { fixed: [], broken: [] };
  ledger.tasks.forEach(({ name }, task) => {
    const [forked, pooled, check] = [entry.forked[task], entry.pooled[task], entry.checks[task]];
    const pairs = (forked?.pairs ?? 0) + (pooled?.pairs ?? 0);
    const net = sum([forked, pooled].map((tally) => (tally ? tally.passes - tally.parentPasses : 0)));
    if (check ? !check.cleared : net < 0 && -net >= pairs / 2) flipped.broken.push(name);
    else if (net > 0 && net >= pairs / 2) flipped.fixed.push(name);
  });
  return flipped;
}
