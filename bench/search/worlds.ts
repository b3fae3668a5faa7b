import { z } from "zod";

const share = z.number().min(0).max(1);

export const worldSchema = z
  .strictObject({
    tasks: z.int().min(1).default(60),
    /** The search's rollouts. */
    budget: z.int().min(1).default(240),
    /** The shares of the proposer's edits that help and that harm. */
    good: share.default(0.2),
    bad: share.default(0.3),
    /** The mean effect of such an edit, on a task that passes half of the time. */
    size: z.number().min(0).default(0.03),
    /** The shares of edits that act in every rollout, and whose effect is all or nothing by task. */
    global: share.default(0.4),
    lumpy: share.default(0.5),
    /** How far the solver's log odds of a pass lie under the leaderboard's. */
    weak: z.number().default(0),
    /** How many edits the proposer can write, and how many the catalog has. */
    edits: z.int().min(0).default(60),
    known: z.int().min(0).default(0),
  })
  .refine(({ good, bad }) => good + bad <= 1, "good and bad add up to more than 1");
export type World = z.infer<typeof worldSchema>;

/** Each world, as its changes to the defaults. */
export const WORLDS: Record<string, Partial<World>> = {
  evening: { tasks: 24, budget: 80 },
  weekend: {},
  "good-proposer": { good: 0.35, bad: 0.15 },
  "bad-proposer": { good: 0.08, bad: 0.6 },
  "weak-solver": { weak: 3, good: 0.3, bad: 0.2 },
  "known-mechanisms": { known: 12 },
  team: { tasks: 120, budget: 1000 },
  lab: { tasks: 240, budget: 5400, size: 0.015, edits: 150 },
};
