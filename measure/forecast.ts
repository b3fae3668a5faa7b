import { worstCase } from "../kernel/model/meter.ts";
import { type Cost, type ModelInfo, tokensOf } from "../kernel/model/model.ts";
import { costOf } from "../kernel/model/prices.ts";
import { mean } from "../kernel/support/collections.ts";
import type { Trial } from "../kernel/trial/trial.ts";
import type { Budget } from "./budget.ts";

/** What one rollout takes on average. */
export interface RolloutCost {
  /** Left out if the price is not known. */
  usd?: number;
  tokens: number;
  seconds: number;
  /** How many trials it was measured on. With none, it is an assumption. */
  trials: number;
  /** What the budget holds back for a rollout's last call. That much of a cap cannot be planned with. */
  reserve: Cost;
}

/** A rollout of some 25 steps with a warm prompt cache. */
const ASSUMED = { steps: 25, input: 16_000, cacheWrite: 1500, output: 400, seconds: 12 };

/** From the model's whole, scored trials among `trials`. */
export function rolloutCost(model: ModelInfo, trials: readonly Trial[], maxSteps: number): RolloutCost {
  const { hash, price } = model;
  const known = trials.filter(({ modelHash, outcome, fork }) => modelHash === hash && outcome !== "unscored" && !fork);
  if (known.length === 0) return assumedCost(model, maxSteps);
  return {
    usd: price && mean(known.map(({ usage }) => usage.usd)),
    tokens: mean(known.map(({ usage }) => tokensOf(usage))),
    // A simulated model's seconds are not spent.
    seconds: mean(known.map(({ seconds, simulated }) => (simulated ? 0 : seconds))),
    trials: known.length,
    // A history grows steadily, so the last request is about twice the mean one.
    reserve: worstCase(model, 2 * mean(known.map(({ usage, steps }) => usage.inputTokens / Math.max(1, steps)))),
  };
}

/** How many more rollouts fit under the tightest cap. Infinite if none binds. */
export function rolloutsLeft(
  { caps, spent }: Pick<Budget, "caps" | "spent">,
  cost: RolloutCost,
  concurrency: number,
): number {
  const fits = (left: number, each: number | undefined): number => (each ? left / each : Number.POSITIVE_INFINITY);
  const { usd = Infinity, tokens = Infinity, rollouts = Infinity, deadline = Infinity } = caps;
  const counts = [
    fits(usd - spent.usd - spent.unanswered.usd - cost.reserve.usd, cost.usd),
    fits(tokens - spent.tokens - spent.unanswered.tokens - cost.reserve.tokens, cost.tokens),
    rollouts - spent.rollouts,
    fits(((deadline - Date.now()) / 1000) * concurrency, cost.seconds),
  ];
  return Math.max(0, Math.floor(Math.min(...counts)));
}

function assumedCost(model: ModelInfo, maxSteps: number): RolloutCost {
  const { price, contextTokens, maxOutputTokens } = model;
  const steps = Math.min(ASSUMED.steps, maxSteps);
  const input = Math.min(ASSUMED.input, contextTokens);
  const cacheWrite = Math.min(ASSUMED.cacheWrite, input);
  const step = { input, cacheWrite, cacheRead: input - cacheWrite, output: Math.min(ASSUMED.output, maxOutputTokens) };
  return {
    usd: price && steps * costOf(price, step),
    tokens: steps * (input + step.output),
    seconds: steps * ASSUMED.seconds,
    trials: 0,
    reserve: worstCase(model, input),
  };
}
