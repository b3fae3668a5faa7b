import { applyEdits, type Harness } from "../kernel/harness/harness.ts";
import { loadProblem } from "../kernel/harness/load.ts";
import { isScored } from "../kernel/trial/trial.ts";
import type { Lab } from "../measure/lab.ts";
import type { Witness } from "../measure/replay.ts";
import type { Hearing } from "./judge.ts";
import type { Proposal } from "./verdict.ts";
import { fits, MOST_WITNESSES, witnessesOf } from "./witness.ts";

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
  const own = [...(await witnessesOf(lab, merged, validation)), ...(await batch({}))];
  const witnesses = [...own.filter(({ trial }) => isScored(trial)), ...others];
  for (const removal of removals) {
    const without = (harness: Harness): Harness =>
      applyEdits(
        harness,
        ...[...silent.keys(), removal].flatMap((one) => (fits(one, merged, harness) ? [one.edit] : [])),
      );
    const called = witnesses.filter(({ harness }) => fits(removal, merged, harness)).slice(0, MOST_WITNESSES);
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
