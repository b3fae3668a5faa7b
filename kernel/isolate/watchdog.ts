import { createContext, Script } from "node:vm";
import { HarnessError } from "../support/errors.ts";

const TIMEOUT_MS = 15_000;
const scope = createContext({ work: undefined });
const script = new Script("work()");

/**
 * Stops `work` if it blocks for too long. The isolate counts a mechanism's own instructions, but some built-ins,
 * such as `indexOf` on a huge sparse array, never check that count. `node:vm` is used for its timer alone.
 */
export function watched<T>(work: () => T): T {
  scope.work = work;
  try {
    return script.runInContext(scope, { timeout: TIMEOUT_MS });
  } catch (error) {
    if ((error as { code?: string }).code !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw error;
    throw new HarnessError(`ran past the time limit of ${TIMEOUT_MS / 1000} s`);
  }
}
