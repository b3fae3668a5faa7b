/** Bad usage or input. The message names the file or setting and the fix. Exit status 2. */
export class InputError extends Error {}

/** A budget, an outage or an interrupt ended the work, and running the command again resumes it. Exit status 3. */
export class StoppedError extends Error {}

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
