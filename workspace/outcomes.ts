import { z } from "zod";
import { sharedRepositorySchema } from "../corpus/manifest.ts";
import { intervalSchema } from "../measure/stats/paired.ts";
import { MODULES } from "../modules/contract.ts";

/** What `merge` and `eval` find, as the log keeps it. Rates are from 0 to 1, and intervals are 95%, by task family. */

export const RELEASES = ["lite", "medium", "heavy"] as const;
export type ReleaseName = (typeof RELEASES)[number];

/** Means over tasks, for one rollout. */
const scoreSchema = z.object({
  trials: z.number(),
  unscored: z.number(),
  passRate: z.number(),
  /** The share of tasks that passed every attempt: pass^k. */
  passAll: z.number(),
  steps: z.number(),
  tokens: z.number(),
  usd: z.number(),
});

/** `passRate` is a difference. `cost` is a ratio, in dollars where the price is known and else in tokens. */
const changeSchema = z.object({ passRate: intervalSchema, cost: intervalSchema });

/** With one module it is a main effect. With two, it is how much the first's effect changes when the second is on. */
const effectSchema = changeSchema.extend({ modules: z.array(z.enum(MODULES)) });

const finalistSchema = z.object({
  harness: z.string(),
  /** The modules in which it differs from the base. */
  modules: z.array(z.enum(MODULES)),
  /** Set if it comes from that plan's own branch. */
  plan: z.string().optional(),
  /** From fresh validation rollouts. */
  score: scoreSchema,
  /** Against the base. */
  change: changeSchema,
  /** `front` is the Pareto front. The base can dominate too. `lopsided` is no verdict, for its unscored trials. */
  standing: z.enum(["front", "dominated", "below-base", "lopsided"]),
});

/** It has no score or change if the merge is `unmeasured`. */
const releaseSchema = finalistSchema
  .omit({ standing: true })
  .partial({ score: true, change: true })
  .extend({
    name: z.enum(RELEASES),
    /** Such as `v1-lite`. The tag `lite` moves on with each merge, and this one stays. */
    tag: z.string(),
    commit: z.string(),
  });

const sample = { model: z.string(), tasks: z.number(), families: z.number(), synthesizedTests: z.boolean() };

export const mergeSchema = z.object({
  ...sample,
  /** Covers the model's settings too. */
  modelHash: z.string().optional(),
  /** The budget had nothing to spare for `merge`, so the releases are what the search accepted. There are no finalists. */
  unmeasured: z.literal(true).optional(),
  base: z.object({ commit: z.string(), harness: z.string(), score: scoreSchema.optional() }),
  /** Each of `blocks` tasks met `cells` combinations of `modules`. Fewer cells than all of them is a fractional design, and no block is none. */
  design: z.object({ modules: z.array(z.enum(MODULES)), cells: z.number(), blocks: z.number() }),
  effects: z.array(effectSchema),
  interactions: z.array(effectSchema),
  conflicts: z.array(z.object({ paths: z.array(z.string()), resolution: z.string() })),
  /** What the branches changed and the merged harness leaves out. */
  dropped: z.array(z.object({ module: z.enum(MODULES), paths: z.array(z.string()), reason: z.string() })),
  /** The integration epoch's edits. Each has an `edit` event with this id. */
  integration: z.array(z.object({ id: z.string(), title: z.string(), accepted: z.boolean() })),
  finalists: z.array(finalistSchema),
  /** Empty if every finalist was stopped, or is likely worse than the base. */
  releases: z.array(releaseSchema),
});

/** It is `withheld` if the arms' unscored counts differ by more than chance. */
const verdict = z.enum(["better", "worse", "not shown", "withheld"]);

export const evalSchema = z.object({
  ...sample,
  release: z.object({ name: z.string(), harness: z.string(), score: scoreSchema }),
  base: z.object({ name: z.string(), harness: z.string(), score: scoreSchema }),
  /** Whether the tasks are of the sealed split, and not another benchmark. */
  sealed: z.boolean(),
  /** The repositories that sealed tasks share with train or validation, if any. The claim is about these. */
  repositories: z.array(sharedRepositorySchema).optional(),
  /** How many evaluations have used any of these tasks, this one included. */
  looks: z.number(),
  attempts: z.number(),
  /** `byMeaning` is false if no sentence model took part, so that rewordings were missed. */
  screening: z.object({ against: z.number(), byMeaning: z.boolean(), doubtful: z.array(z.string()) }),
  /** `passRate` and `passAll` are differences, the others ratios. */
  change: changeSchema.extend({ passAll: intervalSchema, steps: intervalSchema, tokens: intervalSchema }),
  /** The claim about new tasks like these, from `change.passRate`. If it is `withheld`, so is every other claim. */
  verdict,
  /** The change in pass rate on these very tasks. Older evaluations have neither it nor `cheaper`. */
  onTheseTasks: intervalSchema.optional(),
  /** A saving is shown, and no loss of pass rate is. */
  cheaper: z.boolean().optional(),
  /** The gain on validation, and the share of it that was found here. With no gain there, it is left out. */
  transfer: z.object({ expected: z.number(), share: z.number() }).optional(),
  /** The release on validation, by the same model. `gap` is the gain there less the gain here. */
  validation: z.object({ passRate: z.number(), gain: z.number(), gap: z.number() }).optional(),
  byFamily: z.array(z.object({ family: z.string(), tasks: z.number(), base: z.number(), release: z.number() })),
  /** The release against an imported job, on the tasks that both have. */
  imported: z
    .object({
      agent: z.string(),
      model: z.string(),
      tasks: z.number(),
      passRate: z.number(),
      change: intervalSchema,
      verdict,
    })
    .optional(),
});

export type Score = z.infer<typeof scoreSchema>;
export type Change = z.infer<typeof changeSchema>;
export type ModuleEffect = z.infer<typeof effectSchema>;
export type Finalist = z.infer<typeof finalistSchema>;
export type Release = z.infer<typeof releaseSchema>;
export type Merge = z.infer<typeof mergeSchema>;
export type Evaluation = z.infer<typeof evalSchema>;
