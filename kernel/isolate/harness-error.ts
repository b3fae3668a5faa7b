import { InputError } from "../support/errors.ts";

/** The harness's own code is at fault. On loading that is bad input; in a rollout it fails the trial. */
export class HarnessError extends InputError {}
