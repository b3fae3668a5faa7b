import { checkEnclosure } from "../../adapters/confine/run.ts";
import { sum } from "../../kernel/support/collections.ts";
import { InputError } from "../../kernel/support/errors.ts";
import { counted } from "../../kernel/support/format.ts";
import { MODULES, type ModuleName } from "../../modules/contract.ts";
import { type ModuleRecord, moduleRecord, readLog } from "../../workspace/log.ts";
import { affordableRollouts, forSearch, type Setting } from "../../workspace/setting.ts";
import { capsForSearch } from "../../workspace/shares.ts";
import { accessIn, allTasks } from "../../workspace/tasks.ts";
import { pilot, playOn } from "./advance.ts";
import { moduleFor, tryIdea, withEvolve } from "./idea.ts";
import { openSearch } from "./open.ts";
import { checkSetting } from "./proposers.ts";
import { DEFAULT_ALLOWANCE, type Ending, endingOf, fullRollouts, LEAST_ROLLOUTS, usualTerms } from "./schedule.ts";
import { ALL, type Search } from "./state.ts";
import { byPromise, hasPlateaued, turnsOf } from "./turns.ts";
import { type WarmUpResult, warmUpIfSet } from "./warm-up.ts";

export interface EvolveResult extends ModuleRecord {
  ending: Ending | "idea";
  simulated: boolean;
  /** Set when the budget ended it: how many rollouts are left, and how many it takes to decide one more edit. */
  shortfall?: { left: number; needed: number };
  /** With `shortfall`: why it stopped, and how to go on. */
  stopped?: string;
  warmUp?: WarmUpResult;
}

type ModuleEnding = EvolveResult["ending"] | "probed" | "unprobed";

export interface RaceResult extends Pick<EvolveResult, "stopped" | "warmUp"> {
  /** Most promising first. `probed` had no turn after its probe, and `unprobed` found no budget even for that. */
  modules: (Omit<EvolveResult, "ending"> & { ending: ModuleEnding })[];
  accepted: number;
  rejected: number;
  simulated: boolean;
}

/** Evolves one module on its branch until the epochs, the ideas or the budget run out. */
export async function evolveModule(setting: Setting, module: ModuleName): Promise<EvolveResult> {
  const { search: _, ...end } = await runSearch(setting, module, [module]);
  return { ...moduleRecord(readLog(setting.workspace), module), simulated: setting.lab.solver.simulated, ...end };
}

/** Has the proposer write the user's idea as one edit, and gates it. Left out, the module is the proposer's choice. */
export async function evolveIdea(setting: Setting, text: string, module?: ModuleName): Promise<EvolveResult> {
  const idea = text.trim();
  if (!idea) throw new InputError("--idea: say in words what the harness should do.");
  const own = withEvolve(setting, { idea });
  await checkSetting(own);
  return evolveModule(own, module ?? (await moduleFor(own, idea)));
}

/** Evolves the five modules in one search. They share its batches and its pool, and each keeps its own branch. */
export async function evolveAll(setting: Setting): Promise<RaceResult> {
  const { search, ending, warmUp } = await runSearch(setting, ALL, MODULES);
  const log = readLog(setting.workspace);
  const { simulated } = setting.lab.solver;
  const modules = byPromise(search).map((module) => ({
    ...moduleRecord(log, module),
    simulated,
    ending: endingFor(search, module, ending),
  }));
  const total = (verdict: "accepted" | "rejected"): number => sum(modules.map((module) => module[verdict]));
  const isCutShort = modules.some((module) => module.ending === "unprobed");
  const stopped = isCutShort ? setting.lab.budget.shortOf("not every module has had a turn").message : undefined;
  return {
    modules,
    accepted: total("accepted"),
    rejected: total("rejected"),
    simulated,
    warmUp,
    stopped,
  };
}

/** Plays the warm-up, if one is set, and then a search's rounds to the end, within the budget that is not held back. */
async function runSearch(
  whole: Setting,
  name: Search["name"],
  modules: readonly ModuleName[],
): Promise<{ search: Search } & Pick<EvolveResult, "ending" | "shortfall" | "stopped" | "warmUp">> {
  await checkSetting(whole);
  const setting = forSearch(whole);
  const { workspace, lab, splits } = setting;
  const command = workspace.config.evolve.proposer_command;
  if (command) await checkEnclosure(command, accessIn(workspace, allTasks(splits)));
  const rollouts = fullRollouts(workspace.config, splits);
  const { idea } = workspace.config.evolve;
  if (!idea) setting.onPlan?.(rollouts, affordableRollouts(setting));

  const warmUp = idea ? undefined : await warmUpIfSet(setting, modules);
  const opened = await openSearch(setting, name, modules);
  await pilot(setting, opened);
  // The pilot has measured what `eval` will need.
  const measured = forSearch(whole);
  const { search, isCutShort } = await (idea
    ? tryIdea(measured, opened, idea)
    : playOn(measured, opened, (now) => usualTerms(now, workspace.config, splits)));
  const ending = isCutShort ? "budget" : idea ? "idea" : endingOf(search, workspace.config, splits);
  if (ending !== "budget") return { search, ending, warmUp };
  const shortfall = { left: affordableRollouts(measured), needed: LEAST_ROLLOUTS };
  return {
    search,
    ending,
    warmUp,
    shortfall,
    stopped: lab.budget.shortOf(whyStopped(whole, search, shortfall.left)).message,
  };
}

function whyStopped(setting: Setting, { pool }: Search, left: number): string {
  const covered = `beside what is held back for merge and eval, it covers ${counted(left, "more rollout")}`;
  if (pool.entries.length > 0 || left >= LEAST_ROLLOUTS)
    return left < LEAST_ROLLOUTS ? covered : "the next model call might pass the cap";
  const capFor = (more: number): string => {
    const { rollouts, usd } = capsForSearch(setting, more);
    return usd && setting.lab.budget.caps.usd ? `--max-usd ${usd}` : `--max-rollouts ${rollouts}`;
  };
  return `${covered}, which can decide nothing. One large gain takes ${capFor(LEAST_ROLLOUTS)} at the least, and a useful search ${capFor(DEFAULT_ALLOWANCE)}`;
}

function endingFor(search: Search, module: ModuleName, ending: EvolveResult["ending"]): ModuleEnding {
  const [probe, second] = turnsOf(search, module);
  if (probe === undefined) return "unprobed";
  if (second === undefined && search.turns.some(({ round }) => round > probe)) return "probed";
  return hasPlateaued(search, module) ? "plateau" : ending;
}
