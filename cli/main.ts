#!/usr/bin/env node
import { setTimeout as sleep } from "node:timers/promises";
import { CommanderError } from "commander";
import { codeOf, InputError, messageOf, StoppedError } from "../kernel/support/errors.ts";
import { counted } from "../kernel/support/format.ts";
import { interrupt, isInterrupted } from "../kernel/support/interrupt.ts";
import { buildProgram } from "./program.ts";
import { addressed } from "./terminal/hints.ts";
import { say } from "./terminal/output.ts";

const REPLY_WAIT_SECONDS = 30;
/** A wrapper such as npx or timeout passes a signal on, so one Ctrl-C can arrive twice. */
const SAME_SIGNAL_MS = 200;

let interruptedAt: number | undefined;
// Every file is safe to leave at any moment. Only replies that are being paid for are worth a wait.
process.on("SIGINT", async () => {
  if (interruptedAt === undefined) {
    interruptedAt = performance.now();
    const calls = interrupt();
    if (calls.length > 0) {
      const wait = `Waiting up to ${REPLY_WAIT_SECONDS} s for ${counted(calls.length, "model call")}`;
      say(`\n${wait}, so as not to pay twice. Ctrl-C again leaves at once.`);
      await Promise.race([Promise.all(calls), sleep(1000 * REPLY_WAIT_SECONDS)]);
      // The last reply is on its way to its journal.
      await sleep(100);
    }
  } else if (performance.now() - interruptedAt < SAME_SIGNAL_MS) return;
  say("\nInterrupted. Run the same command to resume.");
  process.exit(130);
});
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  // The reader has gone, as in `lorimer log | head`.
  if (error.code === "EPIPE") process.exit();
  say(`lorimer: The result could not be written: ${error.message}`);
  process.exit(3);
});
// Progress that nobody reads is no reason to stop paid work.
process.stderr.on("error", () => {});

const program = buildProgram();
try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : 2;
  else if (!isInterrupted()) {
    process.exitCode = exitStatusOf(error);
    const stack = process.env.LORIMER_DEBUG && error instanceof Error && error.stack;
    say(stack || `lorimer: ${addressed(program, messageOf(error))}`);
  }
}

/** Whatever is not known to be the input's fault, such as a full disk, can be resumed once it is put right. */
function exitStatusOf(error: unknown): number {
  if (error instanceof StoppedError) return 3;
  const isBadPath = /^E(NOENT|ISDIR|NOTDIR|ACCES|EXIST)$/.test(codeOf(error) ?? "");
  return error instanceof InputError || isBadPath ? 2 : 3;
}
