import { checkEnclosure } from "../../adapters/confine/run.ts";
import { harnessOf } from "../../kernel/harness/harness.ts";
import { describeHarness } from "../../kernel/harness/load.ts";
import { BudgetError } from "../../measure/budget.ts";
import type { ModuleName } from "../../modules/contract.ts";
import { affordableRollouts, holdingBack, type Setting } from "../../workspace/setting.ts";
import { accessIn, allTasks } from "../../workspace/tasks.ts";
import { checkSetting } from "./proposers.ts";
import { playRound, rollOut } from "./round.ts";
import { batchFrom, type Ending, endingOf, leastRollouts, planLastRound, planRound } from "./schedule.ts";
import {
  type Candidate,
  editsTried,
  latestRound,
  openSearch,
  type RoundPlan,
  roundsPlayed,
  type Search,
  saveSearch,
  searchesFor,
} from "./state.ts";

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
  const { search: _, ...end } = await runSearch(setting, module, [module]);
  return { ...summarize(setting, module), ...end };
}

/** Plays a search's rounds to the end, within the budget that is not held back. */
export async function runSearch(
  setting: Setting,
  name: Search["name"],
  modules: readonly ModuleName[],
): Promise<{ search: Search } & Pick<EvolveResult, "ending" | "shortfall">> {
  await checkSetting(setting);
  return holdingBack(setting, async () => {
    let { search, ending } = await advance(setting, await openSearch(setting.workspace, name, modules));
    // A last round may spend less than was kept for it, and then there is room to propose again.
    while (!ending || !search.settled) {
      ({ search, ending } = await advance(setting, ending ? await settle(setting, search) : search));
    }
    const shortfall = { left: affordableRollouts(setting), needed: leastRollouts(search, setting.splits) };
    return { search, ending, ...(ending === "budget" && { shortfall }) };
  });
}

/** Plays the next round that proposes, within `share` of the budget that is left, or says why there is none. */
export async function advance(
  setting: Setting,
  search: Search,
  share = 1,
): Promise<{ search: Search; ending?: Ending }> {
  const { workspace, splits } = setting;
  const command = workspace.config.evolve.proposer_command;
  if (command) await checkEnclosure(command, accessIn(workspace, allTasks(splits)));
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

/** What all the workspace's searches have done for a module. */
export function summarize({ workspace, lab }: Setting, module: ModuleName): Omit<EvolveResult, "ending"> {
  const candidates = editsTried(workspace, module);
  const count = (wanted: Candidate["verdict"]): number => candidates.filter(({ verdict }) => verdict === wanted).length;
  return {
    module,
    rounds: roundsPlayed(workspace, module),
    accepted: count("accepted"),
    rejected: count("rejected"),
    undecided: count("undecided"),
    pruned: count("pruned"),
    simulated: lab.solver.simulated,
    edits: candidates.map(({ id, title, verdict }) => ({ id, title, verdict })),
  };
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
  await rollOut(setting, harness, {
    batch: batchFrom(setting.splits.train, 0, 2, setting.workspace.config.seed),
    attempts: 1,
  });
}
