import { harnessOf } from "../../kernel/harness/harness.ts";
import { describeHarness } from "../../kernel/harness/load.ts";
import { unlessOverBudget } from "../../measure/budget.ts";
import { affordableRollouts, type Setting } from "../../workspace/setting.ts";
import { rollOutFirst } from "./batch.ts";
import { playRound } from "./round.ts";
import { LEAST_ROLLOUTS, nextPlan, type Terms } from "./schedule.ts";
import { latestRound, type RoundPlan, type Search, saveSearch, searchesFor } from "./state.ts";

const PILOT_TASKS = 2;

export interface Played {
  search: Search;
  /** A cap stopped a round, or has no room for a first edit. */
  isCutShort: boolean;
}

/** Plays rounds up to a last one, which decides every edit. A search that can do no more costs nothing. */
export async function playOn(setting: Setting, opened: Search, termsFor: (search: Search) => Terms): Promise<Played> {
  if (opened.pool.pairs.length === 0 && !opened.plan && !(await coversAnEdit(setting, opened, termsFor)))
    return { search: opened, isCutShort: true };
  for (let search = opened; ; ) {
    const plan = search.plan ?? nextPlan(setting, search, termsFor(search));
    const isOpen = search.plan || !search.settled || search.pool.pairs.some(({ results }) => !results);
    if (plan.isLast && plan.pairs === 0 && !isOpen) return { search, isCutShort: false };
    const played = await play(setting, search, plan);
    // A resumed last round was planned under the old caps, which may have been raised since.
    if (played.isCutShort || (plan.isLast && !search.plan)) return played;
    search = played.search;
  }
}

export async function play(setting: Setting, before: Search, plan: RoundPlan): Promise<Played> {
  const { workspace } = setting;
  // A round's number names its edits and experiments, so two searches never use one number for one module.
  const others = searchesFor(workspace, before.modules).filter(({ name }) => name !== before.name);
  const search = before.plan ? before : { ...before, round: Math.max(before.round, ...others.map(latestRound)) };
  saveSearch(workspace, { ...search, plan });
  const played = await playRound(setting, search, plan);
  saveSearch(workspace, played.search);
  return played;
}

/** The pilot: the first rollouts of the search, so that the plan rests on a measured cost. */
export async function pilot(setting: Setting, search: Search): Promise<void> {
  if (search.pool.pairs.length > 0) return;
  const harness = harnessOf(search.harness);
  await describeHarness(harness);
  await unlessOverBudget(rollOutFirst(setting, harness, PILOT_TASKS));
}

async function coversAnEdit(setting: Setting, search: Search, termsFor: (search: Search) => Terms): Promise<boolean> {
  await pilot(setting, search);
  return Math.min(termsFor(search).most, affordableRollouts(setting) + PILOT_TASKS) >= LEAST_ROLLOUTS;
}
