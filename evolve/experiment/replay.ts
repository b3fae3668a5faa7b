import type { Task } from "../../kernel/task/task.ts";
import type { Outcome, Trial } from "../../kernel/trial/trial.ts";
import type { Lab } from "../../measure/lab.ts";
import { ownTrace } from "../../mining/store/store.ts";
import { agentSteps } from "../../mining/trace/trace.ts";

/** What a trial did to its sandbox, which can be done again with no model. */
export interface Recording {
  task: Task;
  trial: Trial;
  steps: RecordedStep[];
}

export interface RecordedStep {
  /** The ATIF `step_id`, as findings cite it. */
  step: number;
  commands: string[];
}

export interface Rerun {
  outcome: Outcome;
  failedTests: string[];
  /** True if it ended as the recorded trial did, with the same rewards and the same failed tests. */
  same: boolean;
  /** Why it is unscored. */
  fault?: string;
}

/** Keeps the steps that ran shell commands. Keys typed to a running program are not replayed. */
export function recordingOf(lab: Lab, task: Task, trial: Trial): Recording {
  const steps = agentSteps(ownTrace(lab.dirOf(trial))).map(({ id, calls }) => ({
    step: id,
    commands: calls.filter((call) => call.kind === "command").map((call) => call.text),
  }));
  return { task, trial, steps: steps.filter(({ commands }) => commands.length > 0) };
}

/** Runs the steps' commands in a fresh sandbox, then the task's tests. */
export async function replay(lab: Lab, { task, trial, steps }: Recording): Promise<Rerun> {
  const again = await lab.trial({ commands: steps.flatMap(({ commands }) => commands) }, task, "replay");
  return rerunOf(trial, again);
}

export function rerunOf(trial: Trial, again: Trial): Rerun {
  const { outcome, failedTests, fault } = again;
  return { outcome, failedTests, same: signatureOf(again) === signatureOf(trial), fault: fault?.message };
}

function signatureOf({ outcome, failedTests, rewards }: Trial): string {
  return JSON.stringify([outcome, failedTests.toSorted(), Object.entries(rewards ?? {}).sort()]);
}
