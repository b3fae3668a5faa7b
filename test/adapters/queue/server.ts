import { afterAll, describe } from "vitest";
import { SERVER_PROGRAM, type Started } from "../../../bench/scale/cluster.ts";

if (!SERVER_PROGRAM && process.env.LORIMER_REQUIRE_QUEUE === "1")
  throw new Error("A queue server is required, but neither valkey-server nor redis-server is installed.");
if (!SERVER_PROGRAM) console.warn("The queue tests are skipped: neither valkey-server nor redis-server is installed.");

export const describeQueue = describe.skipIf(!SERVER_PROGRAM);

const running: Started[] = [];
afterAll(() => Promise.all(running.map((started) => started.kill())));

/** Has a process killed when the test file ends. */
export async function owned<T extends Started>(starting: Promise<T>) {
  running.push(await starting);
  return starting;
}
