#!/usr/bin/env node
import { CommanderError } from "commander";
import { InputError, messageOf, StoppedError } from "../kernel/support/errors.ts";
import { say } from "./output.ts";
import { buildProgram } from "./program.ts";

// Every file is safe to leave at any moment, so there is nothing to wind down.
process.on("SIGINT", () => {
  say("\nInterrupted. Run the same command to resume.");
  process.exit(130);
});
// The reader has gone, as in `lorimer log | head`.
process.stdout.on("error", () => process.exit());

try {
  await buildProgram().parseAsync();
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : 2;
  else {
    process.exitCode = exitStatusOf(error);
    say(process.env.LORIMER_DEBUG && error instanceof Error ? `${error.stack}` : `lorimer: ${messageOf(error)}`);
  }
}

/** Whatever is not known to be the input's fault, such as a full disk, can be resumed once it is put right. */
function exitStatusOf(error: unknown): number {
  if (error instanceof StoppedError) return 3;
  const isBadPath = /^E(NOENT|ISDIR|NOTDIR|ACCES|EXIST)$/.test((error as NodeJS.ErrnoException).code ?? "");
  return error instanceof InputError || isBadPath ? 2 : 3;
}
