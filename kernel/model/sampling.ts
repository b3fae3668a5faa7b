import { z } from "zod";
import type { Sampling } from "../../modules/contract.ts";

/** From least to most. */
export const EFFORTS = ["none", "minimal", "low", "medium", "high", "xhigh", "max"] as const;

const effort = z.enum(EFFORTS);

/** What a harness may ask of a model, around the user's `own` setting. What is left out may not be changed. */
export const rangesSchema = z.object({
  temperature: z.object({ own: z.number().optional(), low: z.number(), high: z.number() }).optional(),
  effort: z.object({ own: effort.optional(), low: effort, high: effort }).optional(),
});
export type Ranges = z.infer<typeof rangesSchema>;

/** What was asked for, within the ranges. What would change nothing is left out, so that replay finds a tie. */
export function within(asked: Sampling, { temperature, effort }: Ranges): Sampling {
  const sampling: Sampling = {};
  if (temperature && asked.temperature !== undefined) {
    const value = clamp(asked.temperature, temperature.low, temperature.high);
    if (value !== temperature.own) sampling.temperature = value;
  }
  if (effort && asked.effort) {
    const level =
      EFFORTS[clamp(EFFORTS.indexOf(asked.effort), EFFORTS.indexOf(effort.low), EFFORTS.indexOf(effort.high))];
    if (level !== effort.own) sampling.effort = level;
  }
  return sampling;
}

function clamp(value: number, low: number, high: number): number {
  return Math.min(Math.max(value, low), high);
}
