import { applyEdits, type Harness } from "../../kernel/harness/harness.ts";
import type { Trial } from "../../kernel/trial/trial.ts";
import type { Lab } from "../../measure/lab.ts";
import { loadProblem } from "./branches.ts";
import { fits, type Idea } from "./idea.ts";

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
  lab: Lab,
  merged: Harness,
  removals: readonly Idea[],
  witnesses: readonly Witness[],
): Promise<Map<Idea, number>> {
  const silent = new Map<Idea, number>();
  for (const removal of removals) {
    const without = (harness: Harness): Harness =>
      applyEdits(
        harness,
        ...[...silent.keys(), removal].flatMap((idea) => (fits(idea, merged, harness) ? [idea.edit] : [])),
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
