import { StoppedError } from "../kernel/support/errors.ts";

export type GateName = "static" | "review" | "live" | "benefit";

/** What one gate says of an edit. A gate that reaches no verdict does not pass it. */
export interface Verdict {
  gate: GateName;
  passed: boolean;
  /** Why not, or what was checked. */
  reasons: string[];
}

/** An outage or a cap kept a gate from its verdict. That is no pass, but it says nothing of the edit either. */
export class NoVerdictError extends StoppedError {
  constructor(
    readonly gate: GateName,
    cause: StoppedError,
  ) {
    super(`The ${gate} gate has no verdict. ${cause.message}`);
  }
}
