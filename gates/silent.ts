import { applyEdits, type Harness } from "../kernel/harness/harness.ts";
import { loadProblem } from "../kernel/harness/load.ts";
import { allFinished } from "../kernel/support/collections.ts";
import { isScored, type Trial } from "../kernel/trial/trial.ts";
import type { Lab } from "../measure/lab.ts";
import { recordingLabel } from "./benefit/testbed.ts";
import type { Hearing } from "./judge.ts";
import { fits } from "./merge-bar.ts";
import type { Proposal } from "./verdict.ts";

/** A scored trial, and the harness that ran it. */
export interface Witness {
  trial: Trial;
  harness: Harness;
}

/** A mechanism that fires in one trial of ten slips through this many about once in seventy. */
const WITNESSES = 40;

/**
 * The removals that change no trial, found by replay at no cost, each with the number of trials that say so. They
 * are taken one after another: of two mechanisms that cover for each other, one must stay.
 */
export async function silentRemovals(
  { lab, validation, batch, witnesses: others = [] }: Hearing,
  merged: Harness,
  proposals: readonly Proposal[],
): Promise<Map<Proposal, number>> {
  const silent = new Map<Proposal, number>();
  const removals = proposals.filter(({ restoresBase }) => restoresBase).reverse();
  if (removals.length === 0) return silent;
  const recordings = await allFinished(validation.map((task) => lab.trial(merged, task, recordingLabel(0))));
  const own = [...recordings, ...(await batch())].filter(isScored);
  const witnesses = [...own.map((trial) => ({ trial, harness: merged })), ...others];
  for (const removal of removals) {
    const without = (harness: Harness): Harness =>
      applyEdits(
        harness,
        ...[...silent.keys(), removal].flatMap((one) => (fits(one, merged, harness) ? [one.edit] : [])),
      );
    const called = witnesses.filter(({ harness }) => fits(removal, merged, harness)).slice(0, WITNESSES);
    if (called.length > 0 && !(await changesAny(lab, called, without))) silent.set(removal, called.length);
  }
  return silent;
}

async function changesAny(
  lab: Lab,
  witnesses: readonly Witness[],
  change: (harness: Harness) => Harness,
): Promise<boolean> {
  for (const { trial, harness } of witnesses) {
    const changed = change(harness);
    if ((await loadProblem(changed)) || (await lab.reach(trial, changed))) return true;
  }
  return false;
}
