import { harnessOf } from "../../kernel/harness/harness.ts";
import { describeHarness } from "../../kernel/harness/load.ts";
import { BudgetError } from "../../measure/budget.ts";
import type { ModuleName } from "../../modules/contract.ts";
import { playRound, rollOut } from "./round.ts";
import { batchFrom, type Ending, endingOf, leastRollouts, planLastRound, planRound } from "./schedule.ts";
import { affordableRollouts, checkSetting, chooseProposer, holdingBack, type Setting } from "./setting.ts";
import { type Candidate, openSearch, type RoundPlan, type Search, saveSearch } from "./state.ts";

export interface EvolveResult extends Record<Exclude<Candidate["verdict"], "pending">, number> {
  module: ModuleName;
  rounds: number;
  ending: Ending;
  simulated: boolean;
  edits: Pick<Candidate, "id" | "title" | "verdict">[];
  /** Set when the budget ended it: how many rollouts are left, and how many the smallest round takes. */
  shortfall?: { left: number; needed: number };
}

/** Evolves one module on its branch until the epochs, the ideas or the budget run out. */
export async function evolveModule(setting: Setting, module: ModuleName): Promise<EvolveResult> {
  await checkSetting(setting);
  return holdingBack(setting, async () => {
    let { search, ending } = await advance(setting, await openSearch(setting.workspace, module));
    // A last round may spend less than was kept for it, and then there is room to propose again.
    while (!ending || !search.settled) {
      ({ search, ending } = await advance(setting, ending ? await settle(setting, search) : search));
    }
    const shortfall = { left: affordableRollouts(setting), needed: leastRollouts(search, setting.splits) };
    return { ...summarize(setting, search), ending, ...(ending === "budget" && { shortfall }) };
  });
}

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

export function summarize({ lab }: Setting, { module, round, candidates }: Search): Omit<EvolveResult, "ending"> {
  const count = (wanted: Candidate["verdict"]): number => candidates.filter(({ verdict }) => verdict === wanted).length;
  return {
    module,
    rounds: round,
    accepted: count("accepted"),
    rejected: count("rejected"),
    undecided: count("undecided"),
    pruned: count("pruned"),
    simulated: lab.solver.simulated,
    edits: candidates.map(({ id, title, verdict }) => ({ id, title, verdict })),
  };
}

async function play(setting: Setting, search: Search, plan: RoundPlan): Promise<Search> {
  saveSearch(setting.workspace, { ...search, plan });
  const next = await playRound(setting, search, plan, await chooseProposer(setting));
  saveSearch(setting.workspace, next);
  return next;
}

/** The first two rollouts of the first batch, so that the plan rests on a measured cost. */
async function pilot(setting: Setting, search: Search): Promise<void> {
  if (search.seen > 0) return;
  const harness = harnessOf(search.harness);
  await describeHarness(harness);
  await rollOut(setting, harness, {
    batch: batchFrom(setting.splits.train, 0, 2, setting.workspace.config.seed),
    attempts: 1,
  });
}
