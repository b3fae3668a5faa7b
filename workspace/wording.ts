import type { Interval } from "../measure/stats/paired.ts";

export const WITHHELD = "There is no verdict: the two harnesses' unscored trials differ in number by more than chance";

/** A difference of rates, such as "+4.2 points (-1.0 to +9.4)". */
export function points({ mean, low, high }: Interval): string {
  return `${signed(mean)} points (${signed(low)} to ${signed(high)})`;
}

/** A ratio, such as "0.85x (0.70 to 1.03)". */
export function times({ mean, low, high }: Interval): string {
  return `${mean.toFixed(2)}x (${low.toFixed(2)} to ${high.toFixed(2)})`;
}

export function signed(share: number): string {
  return `${share < -0.0005 ? "-" : "+"}${Math.abs(100 * share).toFixed(1)}`;
}

/** What must stand beside a score, such as " (simulated)". */
export function labels({ simulated, synthesizedTests }: { simulated: boolean; synthesizedTests: boolean }): string {
  const all = [simulated && "simulated", synthesizedTests && "scored by synthesized tests"].filter(Boolean);
  return all.length > 0 ? ` (${all.join("; ")})` : "";
}
