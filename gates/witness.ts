import { applyEdits, type Harness } from "../kernel/harness/harness.ts";
import { loadProblem } from "../kernel/harness/load.ts";
import { allFinished, mean } from "../kernel/support/collections.ts";
import type { Task } from "../kernel/task/task.ts";
import { isScored } from "../kernel/trial/trial.ts";
import type { Entry } from "../measure/decide/pool.ts";
import type { Lab } from "../measure/lab.ts";
import type { Reach, Witness } from "../measure/replay.ts";
import type { Proposal } from "./verdict.ts";

/** A trial, its harness with an edit, and where that departs from it, if it does. */
export interface Retrial extends Witness {
  reach?: Reach;
}

type Change = Pick<Proposal, "edit" | "duplicateOf">;

/** A mechanism that fires in one trial of ten slips through this many about once in seventy. */
export const MOST_WITNESSES = 40;

/** Whether an edit that was written for `parent` means the same in another harness. */
export function fits({ edit, duplicateOf }: Change, parent: Harness, other: Harness): boolean {
  return [...Object.keys(edit), ...(duplicateOf ? [duplicateOf] : [])].every(
    (path) => parent.files[path] === other.files[path],
  );
}

/** Replays an edit of `parent`, for free, on the latest scored trials whose harnesses can take it. */
export async function retry(
  lab: Lab,
  parent: Harness,
  change: Change,
  witnesses: readonly Witness[],
): Promise<Retrial[]> {
  const retrials: Retrial[] = [];
  const called = witnesses.filter(({ trial, harness }) => isScored(trial) && fits(change, parent, harness));
  for (const witness of called.slice(-MOST_WITNESSES)) {
    const harness = applyEdits(witness.harness, change.edit);
    if (await loadProblem(harness)) continue;
    retrials.push({ trial: witness.trial, harness, reach: await lab.reach(witness.trial, harness) });
  }
  return retrials;
}

export function reachIn(retrials: readonly Retrial[]): Entry["reach"] {
  const steps = retrials.flatMap(({ reach }) => reach?.step ?? []);
  return { reached: steps.length, trials: retrials.length, step: steps.length > 0 ? mean(steps) : 0 };
}

/** The first plain attempt of a harness at each task. */
export function witnessesOf(lab: Lab, harness: Harness, tasks: readonly Task[]): Promise<Witness[]> {
  return allFinished(tasks.map(async (task) => ({ trial: await lab.trial(harness, task, "1"), harness })));
}
