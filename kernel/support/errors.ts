import { existsSync, statfsSync } from "node:fs";

/** Less room than this explains any failure to write. */
const FULL_BELOW_BYTES = 1 << 20;

/** Bad usage or input. The message names the file or setting and the fix. Exit status 2. */
export class InputError extends Error {}

/** The harness's own code is at fault. On loading that is bad input; in a rollout it fails the trial. */
export class HarnessError extends InputError {}

/** A budget, an outage or an interrupt ended the work, and running the command again resumes it. Exit status 3. */
export class StoppedError extends Error {}

/** A write found no room. Whatever was being written has left no trace. */
export class FullDiskError extends StoppedError {}

/** A fault outside the harness, such as a failed image build. It leaves a trial unscored. */
export class InfrastructureError extends Error {
  constructor(
    /** Harbor's name for the fault, such as `SandboxBuildFailedError`. */
    readonly kind: string,
    message: string,
    readonly retryable: boolean = true,
    readonly source: "sandbox" | "model" = "sandbox",
  ) {
    super(message);
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** A system error's code, such as `ENOENT`. */
export function codeOf(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}

/** A `FullDiskError` if that is what Node, git or a library ran into while writing to `place`. Else the error itself. */
export function explainFullDisk(error: unknown, place: string): unknown {
  if (error instanceof StoppedError || error instanceof InputError) return error;
  const [named] = /no space left on device|disk quota exceeded|file too large/i.exec(messageOf(error)) ?? [];
  // Git often leaves the cause out.
  if (!named && (codeOf(error) || !isFull(place))) return error;
  const cause = named?.toLowerCase() ?? "no space left on device";
  return new FullDiskError(`Could not write to ${place}: ${cause}.\nMake room and run the same command to resume.`);
}

function isFull(path: string): boolean {
  const disk = existsSync(path) && statfsSync(path);
  return disk && disk.blocks > 0 && disk.bavail * disk.bsize < FULL_BELOW_BYTES;
}
