import { z } from "zod";

const share = z.number().min(0).max(1);
const positiveShare = z.number().gt(0).max(1);

export const worldSchema = z
  .strictObject({
    tasks: z.int().min(1).default(120),
    /** In whole rollouts. */
    budget: z.number().positive().default(5400),
    /** The shares of edits that help, that harm, and that act on every trial from its start. */
    good: share.default(0.15),
    bad: share.default(0.3),
    global: share.default(0.3),
    /** The mean size of an effect. */
    size: z.number().min(0).default(0.015),
    /** The ranges of the other edits' reach, and of the share of a trial that follows their fork. */
    reach: z.tuple([positiveShare, positiveShare]).default([0.05, 0.6]),
    rest: z.tuple([share, share]).default([0.1, 0.9]),
    scalesWithReach: z.boolean().default(false),
    onlyGlobalHelps: z.boolean().default(false),
    /** The share of the tasks that were never seen to pass which no edit can rescue. None in the listed worlds. */
    hopeless: share.default(0),
  })
  .refine(({ good, bad }) => good + bad <= 1, "good and bad add up to more than 1");
export type World = z.infer<typeof worldSchema>;

/** Each world, as its changes to the base. */
export const WORLDS: Record<string, Partial<World>> = {
  narrow: {},
  broad: { reach: [0.43, 0.65], rest: [0.46, 0.99] },
  "good-proposer": { good: 0.3, bad: 0.2 },
  "prompt-heavy": { global: 0.8 },
  "large-effects": { size: 0.04 },
  "reach-matters": { scalesWithReach: true },
  "only-prompts-help": { good: 0.3, onlyGlobalHelps: true },
  small: { tasks: 60, budget: 1000, size: 0.03 },
};

/** How many (agent, task) pairs of the Terminal-Bench leaderboard passed 0, 1, ... 5 of 5 runs: 8 agents, 80 tasks. */
const PASS_COUNTS = [286, 41, 29, 33, 61, 190];

export const PASS_RATES = PASS_COUNTS.flatMap((count, passes) => Array<number>(count).fill((passes + 0.15) / 5.3));
