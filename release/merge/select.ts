import { type Finalist, RELEASES, type ReleaseName } from "../../workspace/outcomes.ts";

/** A harness against the base: a difference in pass rate, and a ratio of costs. */
export interface Point {
  gain: number;
  cost: number;
}

const BASE: Point = { gain: 0, cost: 1 };
/** How much performance counts against cost. */
const WEIGHTS: Record<ReleaseName, number> = { lite: 1 / 2, medium: 1, heavy: 2 };
/** Means of the same outcomes in another order can differ in their last digits. */
const TIE = 1e-9;

export function standingOf(point: Point, all: readonly Point[]): Finalist["standing"] {
  if (point.gain < -TIE) return "below-base";
  const isBeaten = isAsGood(BASE, point) || all.some((other) => isAsGood(other, point) && !isAsGood(point, other));
  return isBeaten ? "dominated" : "front";
}

/**
 * For each release, the point of the Pareto front that is nearest to the best gain and the best cost, each scaled to
 * the front's range. They may coincide. There are none if nothing beats the base.
 */
export function selectReleases<P extends Point>(points: readonly P[]): { name: ReleaseName; point: P }[] {
  const front = points.filter((point) => standingOf(point, points) === "front").sort((a, b) => b.gain - a.gain);
  const shortfall = (point: P, goodness: (of: P) => number): number => {
    const [best, worst] = [Math.max(...front.map(goodness)), Math.min(...front.map(goodness))];
    return best - worst > TIE ? (best - goodness(point)) / (best - worst) : 0;
  };
  return RELEASES.flatMap((name) => {
    const distance = (point: P): number =>
      WEIGHTS[name] * shortfall(point, ({ gain }) => gain) ** 2 + shortfall(point, ({ cost }) => -cost) ** 2;
    const [point] = front.toSorted((a, b) => distance(a) - distance(b));
    return point ? { name, point } : [];
  });
}

function isAsGood(a: Point, b: Point): boolean {
  return a.gain >= b.gain - TIE && a.cost <= b.cost + TIE;
}
