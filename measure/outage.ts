import { OVERDUE } from "../kernel/rollout/world.ts";
import { ENGINE_DOWN } from "../kernel/sandbox/sandbox.ts";
import { FullDiskError, StoppedError } from "../kernel/support/errors.ts";
import type { Trial } from "../kernel/trial/trial.ts";

/** When this many tasks in a row give no score, the fault is the machine's and not theirs. */
const MAX_UNSCORED_TASKS = 5;

/** Tells a fault that would hit every further rollout from one trial's bad luck. */
export class OutageWatch {
  private readonly unscoredTasks = new Set<string>();
  private outage?: StoppedError;

  /** Throws once an outage has been seen. */
  check(): void {
    if (this.outage) throw this.outage;
  }

  /** Throws if the trial shows an outage. */
  noteTrial(trial: Trial): void {
    const { fault, task, model } = trial;
    if (model && fault) this.unscoredTasks.add(task);
    else if (model) this.unscoredTasks.clear();
    const isOneTooMany = model && this.unscoredTasks.size >= MAX_UNSCORED_TASKS;
    if (!fault || !(isOutage(trial) || isOneTooMany)) return;
    this.outage ??= new StoppedError(
      `${fault.kind}: ${fault.message}\nThose trials are unscored. Run the same command to resume.`,
    );
    throw this.outage;
  }

  /** On a full disk, further rollouts would pay for replies that cannot be kept. */
  noteError(error: unknown): void {
    if (error instanceof FullDiskError) this.outage ??= error;
  }
}

/** The model's faults have had their retries already. */
export function isWorthRetryingNow(trial: Trial): boolean {
  return trial.fault?.source === "sandbox" && !isOutage(trial);
}

/** A verifier that gave no reward in several tries will give none tomorrow; the other faults may pass. */
export function isWorthRetryingLater({ fault }: Trial): boolean {
  return fault !== undefined && (fault.retryable || fault.source === "model");
}

/** A model's fault that is one request's own fails its trial, so the rest are the server's. Only a late reply may be either. */
function isOutage({ fault }: Trial): boolean {
  return fault?.source === "model" ? fault.kind !== OVERDUE : fault?.kind === ENGINE_DOWN;
}
