import { findManifest, type Split } from "../corpus/manifest.ts";
import { type Waiting, waitingEdits } from "../evolve/search/standing.ts";
import { searchesFor } from "../evolve/search/state.ts";
import { readTrials } from "../kernel/trial/read.ts";
import { type Tally, tally } from "../kernel/trial/trial.ts";
import type { Spend } from "../measure/account.ts";
import { Budget, type Caps } from "../measure/budget.ts";
import { bundlePaths } from "../mining/store/store.ts";
import { MODULES, type ModuleName } from "../modules/contract.ts";
import { capsOf, spendPath } from "../workspace/caps.ts";
import { type LogEvent, type ModuleRecord, moduleRecord, readLog } from "../workspace/log.ts";
import { RELEASES } from "../workspace/outcomes.ts";
import type { Workspace } from "../workspace/workspace.ts";

export interface Status {
  solver?: string;
  simulated: boolean;
  splits?: Record<Split, number>;
  trials: Tally;
  spent: Spend;
  caps: Caps;
  modules: ModuleStatus[];
  waiting: Waiting[];
  releases: string[];
  imported: number;
}

export interface ModuleStatus extends Omit<ModuleRecord, "edits"> {
  pending: number;
  /** Whether a round is under way, or was cut short and can be resumed. */
  unfinished: boolean;
}

/** Where the workspace stands. It only reads, so it works while another command runs. */
export async function statusOf(workspace: Workspace): Promise<Status> {
  const { config, stateDir, trialsDir, repository } = workspace;
  const trials = readTrials(trialsDir, config.reward);
  const tasks = findManifest(stateDir)?.tasks;
  const sizeOf = (wanted: Split): number => tasks?.filter(({ split }) => split === wanted).length ?? 0;
  const log = readLog(workspace);
  return {
    solver: config.solver?.name,
    simulated: trials.some(({ simulated }) => simulated),
    splits: tasks && { train: sizeOf("train"), validation: sizeOf("validation"), test: sizeOf("test") },
    trials: tally(trials),
    spent: new Budget(spendPath(workspace)).spent,
    caps: capsOf(config),
    modules: MODULES.map((module) => moduleStatus(workspace, module, log)),
    waiting: waitingEdits(workspace),
    releases: (await repository.git().tags()).all.filter((tag) => RELEASES.some((name) => tag.endsWith(name))),
    imported: bundlePaths(stateDir).length,
  };
}

function moduleStatus(workspace: Workspace, module: ModuleName, log: readonly LogEvent[]): ModuleStatus {
  const searches = searchesFor(workspace, [module]);
  const own = searches.flatMap(({ verdicts }) => verdicts).filter((verdict) => verdict.module === module);
  const { edits: _, ...record } = moduleRecord(log, module);
  return {
    ...record,
    pending: own.filter(({ decision }) => decision === "pending").length,
    unfinished: searches.some(({ plan, settled }) => plan !== undefined || !settled),
  };
}
