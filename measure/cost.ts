import { type Cost, tokensOf, type Usage } from "../kernel/model/model.ts";
import { sum } from "../kernel/support/collections.ts";

export const UNITS = ["usd", "tokens"] as const;
export const NO_COST: Cost = { usd: 0, tokens: 0 };

/** Applies one formula to dollars and to tokens. */
export function costIn(amount: (unit: keyof Cost) => number): Cost {
  return { usd: amount("usd"), tokens: amount("tokens") };
}

export function totalCost(costs: Iterable<Cost>): Cost {
  const all = [...costs];
  return costIn((unit) => sum(all.map((cost) => cost[unit])));
}

export function costOfUsage(usage: Usage): Cost {
  return { usd: usage.usd, tokens: tokensOf(usage) };
}

/** The unit in which `cost` is more than `limit`, if there is one. */
export function unitOver(cost: Cost, limit: Cost): keyof Cost | undefined {
  return UNITS.find((unit) => cost[unit] > limit[unit]);
}
