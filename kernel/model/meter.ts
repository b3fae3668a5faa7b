import {
  type Cost,
  type Model,
  type ModelInfo,
  type ModelRequest,
  NO_USAGE,
  type Paid,
  type Spender,
} from "./model.ts";
import { costOf } from "./prices.ts";
import { mostInput } from "./usage.ts";

/** What a provider may add to a request, such as its own instructions on tools. */
const FRAMING_TOKENS = 1000;

/** A model whose every attempt goes through `spend`. */
export function metered(model: Model, spend: Spender): Model {
  const { info } = model;
  return {
    info,
    complete(asked) {
      const request = { ...asked, spend: asked.spend ? chained(asked.spend, spend) : spend };
      if (info.paysEachAttempt) return model.complete(request);
      return paidFor((request.helper && info.helper) || info, request, async () => {
        const result = await model.complete(request);
        return { result, usage: result.type === "reply" ? result.usage : NO_USAGE };
      });
    },
  };
}

/** Makes one attempt at `request`, once its spender has room for the most that the attempt can cost. */
export async function paidFor<T>(info: ModelInfo, request: ModelRequest, attempt: () => Promise<Paid<T>>): Promise<T> {
  const { spend = (_, call) => call(), signal, onHeld } = request;
  onHeld?.(true);
  const { result } = await spend<T | undefined>(worstCase(info, mostInput(request)), async () => {
    onHeld?.(false);
    return signal?.aborted ? { result: undefined, usage: NO_USAGE } : attempt();
  });
  if (result === undefined) throw signal?.reason;
  return result;
}

/** A call needs the leave of both, and counts for both. */
export function chained(first: Spender, second: Spender): Spender {
  return (worst, call) => first(worst, () => second(worst, call));
}

/** The most that a call can cost: nothing is read from the cache, and the reply is as long as it may be. */
export function worstCase({ price, contextTokens, maxOutputTokens: output }: ModelInfo, inputTokens: number): Cost {
  const input = Math.min(inputTokens + FRAMING_TOKENS, contextTokens);
  const costs = [0, input].map((cacheWrite) =>
    price ? costOf(price, { input, cacheRead: 0, cacheWrite, output }) : 0,
  );
  return { usd: Math.max(...costs), tokens: input + output };
}
