import { harnessOf } from "../../kernel/harness/harness.ts";
import { describeHarness } from "../../kernel/harness/load.ts";
import { BudgetError } from "../../measure/budget.ts";
import { affordableRollouts, type Setting } from "../../workspace/setting.ts";
import { batchFrom, rollOutBatch } from "./batch.ts";
import { playRound } from "./round.ts";
import { type Ending, endingOf, planLastRound, planRound } from "./schedule.ts";
import { latestRound, type RoundPlan, type Search, saveSearch, searchesFor } from "./state.ts";

/** Plays the next round that proposes, within `share` of the budget that is left, or says why there is none. */
export async function advance(
  setting: Setting,
  search: Search,
  share = 1,
): Promise<{ search: Search; ending?: Ending }> {
  const { workspace, splits } = setting;
  try {
    if (search.plan) return { search: await play(setting, search, search.plan) };
    await pilot(setting, search);
    const left = share * affordableRollouts(setting);
    const ending = endingOf(search, workspace.config, splits, left);
    return ending
      ? { search, ending }
      : { search: await play(setting, search, planRound(search, workspace.config, splits, left)) };
  } catch (error) {
    if (!(error instanceof BudgetError)) throw error;
    return { search, ending: "budget" };
  }
}

/** Decides the edits that still wait, within `share` of the budget that is left. */
export async function settle(setting: Setting, search: Search, share = 1): Promise<Search> {
  return search.settled ? search : play(setting, search, planLastRound(search, share * affordableRollouts(setting)));
}

async function play(setting: Setting, before: Search, plan: RoundPlan): Promise<Search> {
  const { workspace } = setting;
  // A round's number names its edits and experiments, so two searches never use one number for one module.
  const others = searchesFor(workspace, before.modules).filter(({ name }) => name !== before.name);
  const search = before.plan ? before : { ...before, round: Math.max(before.round, ...others.map(latestRound)) };
  saveSearch(workspace, { ...search, plan });
  const next = await playRound(setting, search, plan);
  saveSearch(workspace, next);
  return next;
}

/** The first two rollouts of the first batch, so that the plan rests on a measured cost. */
async function pilot(setting: Setting, search: Search): Promise<void> {
  if (search.seen > 0) return;
  const harness = harnessOf(search.harness);
  await describeHarness(harness);
  await rollOutBatch(setting, harness, {
    batch: batchFrom(setting.splits.train, 0, 2, setting.workspace.config.seed),
    attempts: 1,
  });
}
