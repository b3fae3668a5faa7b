import type { Interval } from "../../measure/stats/paired.ts";
import type { LogEvent } from "../workspace/log.ts";
import type { Change, Score } from "../workspace/outcomes.ts";
import { costOf, passRateOf, type Row } from "./rows.ts";

export type Unit = "usd" | "tokens";

/** One harness as it was measured when the workspace had spent `spent`. */
export interface Point {
  stage: "training batch" | "validation" | "held-out";
  name: string;
  /** True for the harness that the others of its stage are compared with. It has no interval of its own. */
  isBase: boolean;
  spent: number;
  passRate?: Interval;
  /** Of one rollout. */
  cost?: Interval;
}

const NO_CHANGE: Change = { passRate: { mean: 0, low: 0, high: 0 }, cost: { mean: 1, low: 1, high: 1 } };

/** Every round's batch, and the base and releases at each merge and evaluation. */
export function progressOf(events: readonly LogEvent[], rows: readonly Row[], unit: Unit): Point[] {
  const byName = new Map(rows.map((row) => [row.summary.name, row]));
  return events.flatMap((event): Point[] => {
    const spent = event.spent[unit];
    if (event.type === "edit") return [];
    if (event.type === "round") {
      const batch = event.trials.flatMap((name) => byName.get(name) ?? []);
      const name = `${event.module}, round ${event.round}`;
      return [
        { stage: "training batch", name, isBase: false, spent, passRate: passRateOf(batch), cost: costOf(batch, unit) },
      ];
    }
    const base = event.base.score;
    const point = (name: string, score: Score, change: Change): Point => ({
      ...{ stage: event.type === "merge" ? "validation" : "held-out", name, isBase: change === NO_CHANGE, spent },
      passRate: {
        mean: score.passRate,
        low: Math.max(0, base.passRate + change.passRate.low),
        high: Math.min(1, base.passRate + change.passRate.high),
      },
      cost: { mean: score[unit], low: base[unit] * change.cost.low, high: base[unit] * change.cost.high },
    });
    const releases =
      event.type === "merge"
        ? event.releases.map(({ tag, score, change }) => point(tag, score, change))
        : [point(event.release.name, event.release.score, event.change)];
    return [point("base", base, NO_CHANGE), ...releases];
  });
}
