import { z } from "zod";

const ids = z.array(z.string());

const entrySchema = z.object({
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

const resultSchema = z.object({
  /** Left out if the trial is unscored. */
  passed: z.boolean().optional(),
  /** Dollars, or tokens where the model has no price. */
  cost: z.number(),
  /** The arm's edits that made a difference to the rollout. */
  acted: ids,
});
export type Result = z.infer<typeof resultSchema>;

/** Two fresh rollouts of one task. */
const pairSchema = z.object({
  task: z.string(),
  /** Each arm's edits, in the order in which they apply. */
  arms: z.tuple([ids, ids]),
  /** Left out while it is under way. */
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
export function reachOf({ reach }: Entry): number {
  return (reach.reached + 0.5) / (reach.trials + 0.5);
}

/** Whether the edit can be taken out of a harness, which it cannot while another builds on it. */
export function isSwitchable({ entries }: Pool, { id }: Entry): boolean {
  return !entries.some(({ state, needs }) => state !== "closed" && needs.includes(id));
}

/** The finished pairs that had the edit in one arm alone, on tasks that its author did not read. */
export function comparisonsOf({ pairs }: Pool, { id, tasksRead }: Entry): { pair: Pair; own: Result; other: Result }[] {
  return pairs.flatMap((pair) => {
    const [inFirst, inSecond] = pair.arms.map((edits) => edits.includes(id));
    if (!pair.results || inFirst === inSecond || tasksRead.includes(pair.task)) return [];
    const [own, other] = inFirst ? pair.results : [pair.results[1], pair.results[0]];
    return { pair, own, other };
  });
}
