import { StoppedError } from "./errors.ts";

const awaited = new Set<Promise<unknown>>();
let hasBeenInterrupted = false;

/** Marks work that is paid for whether or not it ends, so that an interrupt waits for it. */
export function awaitOnInterrupt(work: Promise<unknown>): void {
  const ended: Promise<unknown> = Promise.allSettled([work]).then(() => awaited.delete(ended));
  awaited.add(ended);
}

/** Makes `checkInterrupt` throw from now on, and gives the marked work that is still under way. */
export function interrupt(): Promise<unknown>[] {
  hasBeenInterrupted = true;
  return [...awaited];
}

export function isInterrupted(): boolean {
  return hasBeenInterrupted;
}

/** Ctrl-C also kills child processes, so nothing that they seem to show after it may be stored. */
export function checkInterrupt(): void {
  if (hasBeenInterrupted) throw new StoppedError("Interrupted. Run the same command to resume.");
}
