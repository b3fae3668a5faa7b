import { sum } from "../../kernel/support/collections.ts";
import { MODULES, type ModuleName } from "../../modules/contract.ts";
import type { Setting } from "../../workspace/setting.ts";
import { type EvolveResult, runSearch, summarize } from "./evolve.ts";
import type { Ending } from "./schedule.ts";
import { ALL, type Search } from "./state.ts";
import { byPromise, hasPlateaued, turnsOf } from "./turns.ts";

type ModuleEnding = Ending | "probed" | "unprobed";

export interface RaceResult {
  /** Most promising first. `probed` had no turn after its probe, and `unprobed` found no budget even for that. */
  modules: (Omit<EvolveResult, "ending"> & { ending: ModuleEnding })[];
  accepted: number;
  rejected: number;
  simulated: boolean;
}

/** Evolves the five modules in one search. They share its batches and its pool, and each keeps its own branch. */
export async function evolveAll(setting: Setting): Promise<RaceResult> {
  const { search, ending } = await runSearch(setting, ALL, MODULES);
  const modules = byPromise(search).map((module) => ({
    ...summarize(setting, module),
    ending: endingFor(search, module, ending),
  }));
  const total = (verdict: "accepted" | "rejected"): number => sum(modules.map((module) => module[verdict]));
  return { modules, accepted: total("accepted"), rejected: total("rejected"), simulated: setting.lab.solver.simulated };
}

function endingFor(search: Search, module: ModuleName, ending: Ending): ModuleEnding {
  const [probe, second] = turnsOf(search, module);
  if (probe === undefined) return "unprobed";
  if (second === undefined && search.turns.some(({ round }) => round > probe)) return "probed";
  return hasPlateaued(search, module) ? "plateau" : ending;
}
