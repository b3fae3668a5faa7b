import { type PlanName, type Point, worthOf } from "../../measure/prices.ts";
import { type Finalist, RELEASES, type ReleaseName } from "../../workspace/outcomes.ts";

export const PLAN_OF: Record<ReleaseName, PlanName> = { lite: "cost", medium: "balance", heavy: "performance" };

const BASE: Point = { gain: 0, cost: 1 };
/** Means of the same outcomes in another order can differ in their last digits. */
const TIE = 1e-9;

export function standingOf(point: Point, all: readonly Point[]): Finalist["standing"] {
  if (point.gain < -TIE) return "below-base";
  const isBeaten = isAsGood(BASE, point) || all.some((other) => isAsGood(other, point) && !isAsGood(point, other));
  return isBeaten ? "dominated" : "front";
}

/** For each release, the point that is worth the most at its plan's price for cost. They may coincide. */
export function selectReleases<P extends Point>(
  points: readonly P[],
  passRate: number,
): { name: ReleaseName; point: P }[] {
  return RELEASES.flatMap((name) => {
    const [point] = byWorth(points, PLAN_OF[name], passRate);
    return point ? { name, point } : [];
  });
}

/** Best first. */
export function byWorth<P extends Point>(points: readonly P[], plan: PlanName, passRate: number): P[] {
  return points.toSorted((a, b) => worthOf(b, plan, passRate) - worthOf(a, plan, passRate));
}

function isAsGood(a: Point, b: Point): boolean {
  return a.gain >= b.gain - TIE && a.cost <= b.cost + TIE;
}
