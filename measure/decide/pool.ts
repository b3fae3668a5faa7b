import { z } from "zod";

const ids = z.array(z.string());

export const entrySchema = z.object({
  id: z.string(),
  author: z.string(),
  /** A `closed` edit is never tried again, but still tells of its author. */
  state: z.enum(["waiting", "kept", "closed"]),
  /** Of the trials that it was first replayed on. `step` is the mean step of the first difference. */
  reach: z.object({ reached: z.number(), trials: z.number(), step: z.number() }),
  /** The tasks that its author read. They are no evidence on it. */
  tasksRead: ids,
  /** The edits that it cannot share an arm with. */
  excludes: ids,
  /** The kept edits that it builds on. They are never switched off. */
  needs: ids,
});
export type Entry = z.infer<typeof entrySchema>;

/** `passed` is left out if unscored. `cost` is dollars, or tokens if there is no price. `acted` made a difference. */
const resultSchema = z.object({ passed: z.boolean().optional(), cost: z.number(), acted: ids });
export type Result = z.infer<typeof resultSchema>;

/** Two fresh rollouts of one task. An arm lists its edits in the order in which they apply. `results` come at its end. */
const pairSchema = z.object({
  task: z.string(),
  arms: z.tuple([ids, ids]),
  results: z.tuple([resultSchema, resultSchema]).optional(),
});
export type Pair = z.infer<typeof pairSchema>;

export const poolSchema = z.object({
  tasks: z.array(z.object({ name: z.string(), family: z.string(), isTraining: z.boolean() })),
  entries: z.array(entrySchema),
  pairs: z.array(pairSchema),
});
/** The edits under test, and every pair that was run: all that the rule knows. Plain data, changed in place. */
export type Pool = z.infer<typeof poolSchema>;

export function idsIn({ entries }: Pool, state: Entry["state"]): string[] {
  return entries.filter((entry) => entry.state === state).map(({ id }) => id);
}

/** The share of rollouts in which an edit acts. Never 0, since it divides. */
export function reachOf(pool: Pool, entry: Entry): number {
  const scored = comparisonsOf(pool, entry).filter(isScored);
  const acted = scored.filter(({ own }) => own.acted.includes(entry.id)).length;
  return (entry.reach.reached + acted + 0.5) / (entry.reach.trials + scored.length + 0.5);
}

/** Whether the edit can be taken out of a harness, which it cannot while another builds on it. */
export function isSwitchable({ entries }: Pool, { id }: Entry): boolean {
  return !entries.some(({ state, needs }) => state !== "closed" && needs.includes(id));
}

/** A finished pair that had an edit in one arm alone, on a task that its author did not read. */
export type Comparison = { pair: Pair; own: Result; other: Result };

export function comparisonsOf({ pairs }: Pool, { id, tasksRead }: Entry): Comparison[] {
  const comparisons: Comparison[] = [];
  for (const pair of pairs) {
    const isInFirst = pair.arms[0].includes(id);
    if (!pair.results || isInFirst === pair.arms[1].includes(id) || tasksRead.includes(pair.task)) continue;
    comparisons.push({ pair, own: pair.results[isInFirst ? 0 : 1], other: pair.results[isInFirst ? 1 : 0] });
  }
  return comparisons;
}

export const isScored = ({ own, other }: Comparison): boolean => own.passed !== undefined && other.passed !== undefined;
