import { z } from "zod";

/** Of pairs of trials, how many were unscored in the base's arm, in the other arm, and in both at once. */
export const unscoredSchema = z.object({ base: z.number(), other: z.number(), both: z.number() });
export type Unscored = z.infer<typeof unscoredSchema>;

export const ALL_SCORED: Unscored = { base: 0, other: 0, both: 0 };

const CHANCE = 0.05;

export function withPair(counts: Unscored, isBaseUnscored: boolean, isOtherUnscored: boolean): Unscored {
  return {
    base: counts.base + Number(isBaseUnscored),
    other: counts.other + Number(isOtherUnscored),
    both: counts.both + Number(isBaseUnscored && isOtherUnscored),
  };
}

/**
 * Whether the arms' unscored counts differ by more than chance, by McNemar's exact test. The pairs that are left are then
 * no fair sample, since one harness has had a part in which those are.
 */
export function isLopsided({ base, other, both }: Unscored, chance: number = CHANCE): boolean {
  const [fewer, discordant] = [Math.min(base, other) - both, base + other - 2 * both];
  let logTerm = -discordant * Math.LN2;
  let tail = Math.exp(logTerm);
  for (let count = 1; count <= fewer; count++) {
    logTerm += Math.log((discordant - count + 1) / count);
    tail += Math.exp(logTerm);
  }
  return 2 * tail < chance;
}
