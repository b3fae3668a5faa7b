import { compact, counted, dollars } from "../../kernel/support/format.ts";
import type { Spend } from "../../measure/account.ts";
import type { Caps } from "../../measure/budget.ts";

// Words that the terminal and the page share.

export const SIMULATED = "Simulated: the solver was sim, not a real model.";
export const STARTING_HARNESS = "the starting harness";
export const STANDINGS = {
  front: "the best for its cost",
  dominated: "outdone at its cost",
  "below-base": "below the base",
  lopsided: "no verdict: unscored trials differ by more than chance",
};

export function describeSpend(spent: Pick<Spend, "usd" | "tokens" | "rollouts"> & Partial<Spend>): string {
  const lost = spent.unanswered?.tokens ? `, and up to ${describeCost(spent.unanswered)} on calls with no answer` : "";
  return `${describeCost(spent)}, ${counted(spent.rollouts, "rollout")}${lost}`;
}

export function describeCost({ usd, tokens }: Pick<Spend, "usd" | "tokens">): string {
  return `${usd > 0 ? `${dollars(usd)}, ` : ""}${compact(tokens)} tokens`;
}

export function describeCaps({ usd, tokens, rollouts, deadline }: Caps): string {
  const caps = [
    usd !== undefined && dollars(usd),
    tokens !== undefined && `${compact(tokens)} tokens`,
    rollouts !== undefined && counted(rollouts, "rollout"),
    deadline !== undefined && `until ${new Date(deadline).toLocaleString()}`,
  ];
  return caps.filter(Boolean).join(", ") || "none";
}
