import { z } from "zod";
import { groupBy, mean, sum, unique } from "../../kernel/support/collections.ts";
import { type Interval, intervalSchema, meanInterval, pairedEffect } from "../stats/paired.ts";
import { unscoredSchema } from "../stats/unscored.ts";
import type { Belief } from "./belief.ts";
import { type Entry, type Ledger, type Tally, talliesOf, taskAt } from "./ledger.ts";

/** With fewer families, an interval on cost is too wide to say anything. */
const FEWEST_FOR_COST = 3;

export const evidenceSchema = z.object({
  /** `step` is the mean step of the first difference. */
  reach: z.object({ reached: z.number(), trials: z.number(), step: z.number() }),
  /** Where the estimates come from. If an edit was both forked and pooled, the more precise. */
  method: z.enum(["replay", "forks", "multiplexed", "whole"]),
  pairs: z.number(),
  unscoredPairs: z.number(),
  /** The base is the arm without the edit. */
  unscored: unscoredSchema.optional(),
  /** The change in pass rate. Left out if no pair was run. */
  passRate: intervalSchema.optional(),
  /** The typical change in a task's cost, as a share of the parent's. Left out if too few families were run. */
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
  lopsided: "undecided",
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
export function evidenceOf(ledger: Ledger, { entry, gain }: Pick<Belief, "entry" | "gain">): Evidence {
  const [forks, wholes] = [pairsIn(entry.forked), pairsIn(entry.pooled)];
  const estimates = [
    ...(forks > 0 ? [forkedEstimate(ledger, entry)] : []),
    ...(wholes > 0 ? [pooledEstimate(ledger, entry)] : []),
  ].sort((a, b) => a.passRate.high - a.passRate.low - (b.passRate.high - b.passRate.low));
  return {
    reach: { reached: entry.reached.length, trials: entry.recorded, step: mean(entry.reached.map(({ step }) => step)) },
    ...(estimates[0] ?? { method: "replay" }),
    pairs: forks + wholes,
    unscoredPairs: entry.unscored,
    unscored: entry.unscoredByArm,
    chanceOfGain: gain,
    flipped: flippedTasks(ledger, entry),
    rollouts: entry.spent,
    fellBack: forks > 0 ? entry.fellBack / forks : 0,
  };
}

type Estimate = Pick<Evidence, "method" | "cost"> & { passRate: Interval };

function pooledEstimate(ledger: Ledger, { pooled, shared }: Entry): Estimate {
  return { method: shared > 0 ? "multiplexed" : "whole", ...effectsOf(ledger, pooled) };
}

/** Forks see only reached trials. The others are ties, so the effect is the reached share times the difference. */
function forkedEstimate(ledger: Ledger, { forked, reached, recorded }: Entry): Estimate {
  const share = Math.max(1, reached.length) / Math.max(1, recorded);
  // The share is an estimate too, and tasks of one family tend to be reached together.
  const families = unique(ledger.recordings.map(({ task }) => taskAt(ledger, task).family)).length;
  const shareMargin = 1.96 * Math.sqrt((share * (1 - share)) / families);
  const diluted = ({ mean, low, high }: Interval): Interval => ({
    mean: share * mean,
    low: Math.max(-1, share * mean - Math.hypot(share * (mean - low), shareMargin * mean)),
    high: share * mean + Math.hypot(share * (high - mean), shareMargin * mean),
  });
  const { passRate, cost } = effectsOf(ledger, forked);
  return { method: "forks", passRate: diluted(passRate), ...(cost && { cost: diluted(cost) }) };
}

function effectsOf(ledger: Ledger, byTask: Entry["pooled"]): Omit<Estimate, "method"> {
  const tallies = talliesOf(byTask).map((tally) => ({ ...tally, family: `${taskAt(ledger, tally.task).family}` }));
  const passRate = pairedEffect(
    tallies.map(({ task, family, pairs, passes, parentPasses }) => ({
      task: `${task}`,
      family,
      difference: (passes - parentPasses) / pairs,
    })),
  );
  const families = [...groupBy(tallies, ({ family }) => family).values()];
  const estimate = { passRate: { mean: passRate.mean, low: passRate.low, high: passRate.high } };
  if (families.length < FEWEST_FOR_COST) return estimate;
  const logs = meanInterval(families.map((tasks) => mean(tasks.map(({ logCost, pairs }) => logCost / pairs))));
  return { ...estimate, cost: { mean: Math.expm1(logs.mean), low: Math.expm1(logs.low), high: Math.expm1(logs.high) } };
}

/** Tasks on which most pairs went one way. A pair that other edits shared is not enough alone. The guard has the last word. */
function flippedTasks(ledger: Ledger, entry: Entry): Evidence["flipped"] {
  const flipped: Evidence["flipped"] = { fixed: [], broken: [] };
  const netOf = (tally?: Tally): number => (tally ? tally.passes - tally.parentPasses : 0);
  ledger.tasks.forEach(({ name }, task) => {
    const [forked, pooled, check] = [entry.forked[task], entry.pooled[task], entry.checks[task]];
    const net = netOf(forked) + netOf(pooled);
    const least = entry.shared > 0 && netOf(forked) === 0 ? 2 : 1;
    const isClear = Math.abs(net) >= least && Math.abs(net) > ((forked?.pairs ?? 0) + (pooled?.pairs ?? 0)) / 2;
    if (check ? !check.cleared : isClear && net < 0) flipped.broken.push(name);
    else if (isClear && net > 0) flipped.fixed.push(name);
  });
  return flipped;
}

function pairsIn(tallies: Entry["pooled"]): number {
  return sum(Object.values(tallies).map(({ pairs }) => pairs));
}
