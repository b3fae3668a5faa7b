import type { Spend } from "../../measure/account.ts";
import type { Interval } from "../../measure/stats/paired.ts";
import type { LogEvent } from "../../workspace/log.ts";
import type { Change, Score } from "../../workspace/outcomes.ts";
import { shortPath } from "./evaluations.ts";
import { batchesOf } from "./names.ts";
import { costOf, passRateOf, type Row } from "./rows.ts";

export type Unit = "usd" | "tokens";

/** Dollars, or tokens where nothing was charged. The two differ when a paid proposer works for a local solver. */
export type Units = Record<"spend" | "rollout", Unit>;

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

export function unitsOf({ usd, byRole }: Spend): Units {
  return { spend: usd > 0 ? "usd" : "tokens", rollout: byRole.solver?.usd ? "usd" : "tokens" };
}

/** Every round's batch, and the base and releases at each merge and evaluation. */
export function progressOf(
  events: readonly LogEvent[],
  rows: readonly Row[],
  { spend, rollout: unit }: Units,
): Point[] {
  const byName = new Map(rows.map((row) => [row.summary.name, row]));
  const batchNames = batchesOf(events);
  return events.flatMap((event): Point[] => {
    const spent = event.spent[spend];
    if (event.type === "edit") return [];
    if (event.type === "round") {
      const name = batchNames.get(event);
      if (!name) return [];
      const batch = event.trials.flatMap((trial) => byName.get(trial) ?? []);
      return [
        { stage: "training batch", name, isBase: false, spent, passRate: passRateOf(batch), cost: costOf(batch, unit) },
      ];
    }
    const base = event.base.score;
    if (!base) return [];
    const point = (name: string, score: Score, change: Change): Point => ({
      stage: event.type === "merge" ? "validation" : "held-out",
      name,
      isBase: change === NO_CHANGE,
      spent,
      passRate: {
        mean: score.passRate,
        low: Math.max(0, base.passRate + change.passRate.low),
        high: Math.min(1, base.passRate + change.passRate.high),
      },
      cost: { mean: score[unit], low: base[unit] * change.cost.low, high: base[unit] * change.cost.high },
    });
    const releases =
      event.type === "merge"
        ? event.releases.flatMap(({ tag, score, change }) => (score && change ? point(tag, score, change) : []))
        : [point(shortPath(event.release.name), event.release.score, event.change)];
    return [point("base", base, NO_CHANGE), ...releases];
  });
}
