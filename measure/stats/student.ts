/** Student's t at 97.5% for 1 to 4 degrees of freedom, where the series below is too coarse. */
const FEW = [12.706, 4.303, 3.182, 2.776];
const Z = 1.959964;

/** How many standard errors a two-sided 95% interval spans on each side. Rounds few degrees of freedom down. */
export function criticalT(degrees: number): number {
  if (degrees < 1) return Number.POSITIVE_INFINITY;
  // Fisher's expansion around the normal quantile.
  const terms = [
    (Z ** 3 + Z) / 4,
    (5 * Z ** 5 + 16 * Z ** 3 + 3 * Z) / 96,
    (3 * Z ** 7 + 19 * Z ** 5 + 17 * Z ** 3 - 15 * Z) / 384,
  ];
  return FEW[Math.floor(degrees) - 1] ?? terms.reduce((t, term, power) => t + term / degrees ** (power + 1), Z);
}
