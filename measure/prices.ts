/** For each plan, what doubling the cost of a rollout must earn, as a share of the pass rate. Halving it is worth as much. */
export const PRICES = { cost: 0.25, balance: 0.1, performance: 0.02 } as const;
export type PlanName = keyof typeof PRICES;

/** A harness against the base: a difference in pass rate, and a ratio of costs. */
export interface Point {
  gain: number;
  cost: number;
}

/** The gain, less what the plan charges for the cost. */
export function worthOf({ gain, cost }: Point, plan: PlanName, passRate: number): number {
  return gain - PRICES[plan] * passRate * Math.log2(cost);
}
