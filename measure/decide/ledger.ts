import { z } from "zod";
import { ALL_SCORED, unscoredSchema } from "../stats/unscored.ts";

/** The pairs that compared an edit with its parent on one task. */
const tallySchema = z.object({
  pairs: z.number(),
  passes: z.number(),
  parentPasses: z.number(),
  /** The sum of the logarithms of its cost over its parent's. */
  logCost: z.number(),
});
export type Tally = z.infer<typeof tallySchema>;

/** Fresh pairs that the guard ran on one task. */
const checkSchema = z.object({ losses: z.number(), bothFailed: z.number(), cleared: z.boolean() });
export type Check = z.infer<typeof checkSchema>;

const reachSchema = z.object({ task: z.number(), step: z.number(), rest: z.number() });
export type Reach = z.infer<typeof reachSchema>;

/** Keyed by a task's or a family's number. */
function byNumber<T>(value: z.ZodType<T>): z.ZodType<Record<number, T>> {
  return z.record(z.string(), value);
}

const entrySchema = z.object({
  id: z.string(),
  /** It shrinks the code. */
  shrinks: z.boolean(),
  /** Later edits may rely on it, so once it is kept it is never switched off. */
  fixed: z.boolean(),
  /** The edits that it cannot share an arm with. */
  excludes: z.array(z.string()),
  /** The recorded trials that it reaches, out of `recorded`. */
  reached: z.array(reachSchema),
  recorded: z.number(),
  /** How well each hypothesis explains which arm won, in the pairs that disagreed, against no effect. */
  odds: z.array(z.number()),
  /** For each shape, how many pairs an effect of size 1 would have made disagree. */
  exposure: z.array(z.number()),
  /** Weighted sums over the logarithm of its cost against its parent's. */
  logCost: z.object({ pairs: z.number(), weight: z.number(), sum: z.number(), squares: z.number() }),
  /** The pairs that disagreed, and how many of them each family gave. */
  flips: z.number(),
  familyFlips: byNumber(z.number()),
  pooled: byNumber(tallySchema),
  forked: byNumber(tallySchema),
  /** Pairs of `pooled` that tested other edits too. */
  shared: z.number(),
  /** Pairs of `forked` that fell back to whole rollouts. */
  fellBack: z.number(),
  /** Pairs with an unscored arm. */
  unscored: z.number(),
  /** The base is the arm without it. */
  unscoredByArm: unscoredSchema.default(ALL_SCORED),
  checks: byNumber(checkSchema),
  /** Set once it has been compared with the anchor. */
  anchor: z.object({ pairs: z.number(), wins: z.number(), losses: z.number() }).optional(),
  /** Its share of the rollouts that tested it. */
  spent: z.number(),
});
/** An edit under test, with all the evidence on it. */
export type Entry = z.infer<typeof entrySchema>;

const taskSchema = z.object({
  name: z.string(),
  /** The number of its family's first task. */
  family: z.number(),
  /** Recent whole rollouts. Older ones fade, because the harness changes. */
  passes: z.number(),
  runs: z.number(),
  /** The task with the least is the next to be run. */
  wear: z.number(),
});
export type TaskRecord = z.infer<typeof taskSchema>;

const recordingSchema = z.object({
  task: z.number(),
  /** Counts up when a worn-out trial is replaced. */
  take: z.number(),
  forks: z.number(),
});
export type Recording = z.infer<typeof recordingSchema>;

export const ledgerSchema = z.object({
  tasks: z.array(taskSchema),
  /** In the order in which they were accepted. */
  kept: z.array(entrySchema),
  pending: z.array(entrySchema),
  /** What is believed of the proposer: the chance of each hypothesis for its next edit. */
  prior: z.array(z.number()),
  /** The likelihoods of the edits that are no longer tested. The prior learns from them. */
  closed: z.array(z.array(z.number())),
  /** One trial a task, to replay and to fork. */
  recordings: z.array(recordingSchema),
  /** The share of the recordings' tokens that changes to the harness have put out of date. */
  stale: z.number(),
  /** The tasks that the anchor passed when it was recorded. */
  anchorPassed: z.array(z.number()),
  /** Counts the pairs planned so far, so that each has a label of its own. */
  serial: z.number(),
  spent: z.number(),
});
/** All that the rule knows. Plain data, changed in place. */
export type Ledger = z.infer<typeof ledgerSchema>;

export function liveEntries(ledger: Ledger): Entry[] {
  return [...ledger.kept, ...ledger.pending];
}

export function idsOf(entries: readonly Entry[]): string[] {
  return entries.map(({ id }) => id);
}

export function taskAt(ledger: Ledger, task: number): TaskRecord {
  return ledger.tasks[task] as TaskRecord;
}

/** A kept edit can be switched off, and so tested and pruned, unless another edit builds on it. */
export function isSwitchable(ledger: Ledger, kept: Entry): boolean {
  const later = [...ledger.kept.slice(ledger.kept.indexOf(kept) + 1), ...ledger.pending];
  return !kept.fixed && !(kept.excludes.length > 0 && later.some(({ id }) => kept.excludes.includes(id)));
}

/** The share of trials that an edit reaches. Never 0, since it divides. */
export function reachOf({ reached, recorded }: Entry): number {
  return (reached.length + 0.5) / (recorded + 0.5);
}

/** The mean share of a reached trial's tokens that come after the fork. */
export function restOf({ reached }: Entry): number {
  return reached.reduce((total, { rest }) => total + rest / reached.length, 0);
}

export function talliesOf(tallies: Entry["pooled"]): (Tally & { task: number })[] {
  return Object.entries(tallies).map(([task, tally]) => ({ task: Number(task), ...tally }));
}
