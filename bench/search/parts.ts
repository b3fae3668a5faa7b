import type { Rule } from "../../measure/rule/constants.ts";

/** Each part of the rule, as the constants that switch it off. */
export const PARTS: Record<string, Partial<Rule>> = {
  "learnt-authors": { authorWeight: 300 },
  "task-choice": { evenShare: 1000 },
  "all-against-none": { allAgainstNone: 0 },
  caution: { caution: 0 },
  cost: { prices: { cost: 0, balance: 0, performance: 0 } },
  "swap-guard": { swap: { share: 0, pairs: 0 } },
};
