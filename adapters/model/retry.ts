import { setTimeout as sleep } from "node:timers/promises";
import type { Endpoint } from "./endpoint.ts";
import { classify, type Fault, outage } from "./faults.ts";

export type Attempted<T> = { type: "answer"; value: T; seconds: number } | Fault;

const FIRST_WAIT_MS = 500;
const LONGEST_BACK_OFF_MS = 60_000;
/** A server that asks for more has a daily limit or the like, and the run is better stopped and resumed. */
const LONGEST_WAIT_MS = 900_000;
/** An attempt that timed out may still be billed, so it is repeated only once. */
const MOST_TIMEOUTS = 2;
const STALLED = "ApiResponseStalledError";

/** Tries until there is an answer or a fault that waiting will not mend. Rejects when `signal` aborts, or at a cap. */
export async function withRetries<T>(
  tryOnce: () => Promise<Attempted<T>>,
  maxRetries: number,
  signal?: AbortSignal,
): Promise<Attempted<T>> {
  for (let retries = 0, timeouts = 0; ; retries++) {
    signal?.throwIfAborted();
    const result = await tryOnce();
    if (result.type !== "outage" || !result.retryable) return result;
    if (result.kind === STALLED) timeouts++;
    if (retries >= maxRetries || timeouts >= MOST_TIMEOUTS) return result;
    const asked = result.waitMs ?? 0;
    if (asked > LONGEST_WAIT_MS) {
      return outage(result.kind, `Try again in ${Math.ceil(asked / 60_000)} minutes: ${result.message}`, false);
    }
    // Jitter keeps parallel rollouts from coming back together.
    const wait = (asked || Math.min(LONGEST_BACK_OFF_MS, FIRST_WAIT_MS * 2 ** retries)) * (1 + Math.random() / 4);
    await sleep(wait, undefined, { signal }).catch(() => signal?.throwIfAborted());
  }
}

/** One attempt, within `timeoutSeconds`. Rejects only when `signal` aborts. */
export async function attempt<T>(
  send: (signal: AbortSignal) => Promise<T>,
  endpoint: Endpoint,
  timeoutSeconds: number,
  signal?: AbortSignal,
): Promise<Attempted<T>> {
  // On Node 20, AbortSignal.any leaks, and lets a timeout signal be collected before it fires.
  const controller = new AbortController();
  const abort = (): void => controller.abort();
  const timer = setTimeout(abort, timeoutSeconds * 1000);
  signal?.addEventListener("abort", abort);
  const started = performance.now();
  try {
    return { type: "answer", value: await send(controller.signal), seconds: (performance.now() - started) / 1000 };
  } catch (error) {
    signal?.throwIfAborted();
    if (!controller.signal.aborted) return classify(error, endpoint);
    const message = `No reply from ${endpoint.url} in ${timeoutSeconds} s. Raise timeout_seconds.`;
    return { ...outage(STALLED, message, true), mayBeBilled: true };
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", abort);
  }
}
