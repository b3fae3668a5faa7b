import { once } from "node:events";
import { availableParallelism } from "node:os";
import { Worker } from "node:worker_threads";
import { InfrastructureError, messageOf } from "../../../kernel/support/errors.ts";
import { packagePath } from "../../../kernel/support/package.ts";
import type { Invocation, Outcome } from "./invocation.ts";

/** Each worker pays for its own start and warm-up, and the main thread has work of its own. */
const WORKERS = Math.min(4, Math.max(1, availableParallelism() - 1));
/** An invocation that has run this long gives up its place, so that others do not wait behind it. */
const SLOW_MS = 1000;
/** How long past its limit a command has to stop by itself. */
const GRACE_MS = 1000;

const idle: Worker[] = [];
const waiting: (() => void)[] = [];
let freePlaces = WORKERS;

/** Runs an invocation alone in a worker. If the worker must be killed, the files are as they were before. */
export async function runInWorker(invocation: Invocation): Promise<Outcome> {
  const leave = await takePlace();
  const timers: NodeJS.Timeout[] = [];
  try {
    const worker = idle.pop() ?? (await startWorker());
    const hung = new AbortController();
    timers.push(
      setTimeout(leave, SLOW_MS),
      setTimeout(() => setImmediate(() => hung.abort()), invocation.limitMs + GRACE_MS),
    );
    worker.postMessage(invocation);
    try {
      const [outcome] = await once(worker, "message", { signal: hung.signal });
      if (idle.length < WORKERS) idle.push(worker);
      else void worker.terminate();
      return outcome;
    } catch (error) {
      void worker.terminate();
      const { files, shell } = invocation;
      return hung.signal.aborted
        ? { output: "", files, shell }
        : { output: `bash: killed: ${messageOf(error)}\n`, exitCode: 137, files, shell };
    }
  } finally {
    timers.forEach(clearTimeout);
    leave();
  }
}

async function takePlace(): Promise<() => void> {
  if (freePlaces > 0) freePlaces--;
  else await new Promise<void>((resolve) => waiting.push(resolve));
  let hasLeft = false;
  return () => {
    if (hasLeft) return;
    hasLeft = true;
    const next = waiting.shift();
    if (next) next();
    else freePlaces++;
  };
}

async function startWorker(): Promise<Worker> {
  const worker = new Worker(packagePath("dist/adapters/sandbox/embedded/worker.js"), {
    env: { TZ: "UTC" },
    execArgv: [],
    resourceLimits: { maxOldGenerationSizeMb: 1024 },
  });
  // A worker that fails between invocations is not used again.
  worker.on("error", () => idle.includes(worker) && idle.splice(idle.indexOf(worker), 1));
  await once(worker, "message").catch((error) => {
    throw new InfrastructureError("SandboxBuildFailedError", `The embedded shell did not start: ${messageOf(error)}`);
  });
  worker.unref();
  return worker;
}
