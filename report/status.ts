import { findManifest, type Split } from "../corpus/manifest.ts";
import { moduleOfCandidate, roundsPlayed, searchesFor } from "../evolve/search/state.ts";
import { readTrials } from "../kernel/trial/read.ts";
import { type Tally, tally } from "../kernel/trial/trial.ts";
import type { Spend } from "../measure/account.ts";
import { Budget, type Caps } from "../measure/budget.ts";
import { MODULES, type ModuleName } from "../modules/contract.ts";
import { capsOf, spendPath } from "../workspace/caps.ts";
import { type EditEvent, readLog } from "../workspace/log.ts";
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
  releases: string[];
}

export interface ModuleStatus extends Record<EditEvent["verdict"] | "pending", number> {
  module: ModuleName;
  rounds: number;
  /** Whether a round is under way, or was cut short and can be resumed. */
  unfinished: boolean;
}

/** Where the workspace stands. It only reads, so it works while another command runs. */
export async function statusOf(workspace: Workspace): Promise<Status> {
  const { config, stateDir, trialsDir, repository } = workspace;
  const trials = readTrials(trialsDir, config.reward);
  const tasks = findManifest(stateDir)?.tasks;
  const sizeOf = (wanted: Split): number => tasks?.filter(({ split }) => split === wanted).length ?? 0;
  const edits = readLog(workspace).filter((event) => event.type === "edit");
  return {
    solver: config.solver?.name,
    simulated: trials.some(({ simulated }) => simulated),
    splits: tasks && { train: sizeOf("train"), validation: sizeOf("validation"), test: sizeOf("test") },
    trials: tally(trials),
    spent: new Budget(spendPath(workspace)).spent,
    caps: capsOf(config),
    modules: MODULES.map((module) => moduleStatus(workspace, module, edits)),
    releases: (await repository.git().tags()).all.filter((tag) => RELEASES.some((name) => tag.endsWith(name))),
  };
}

function moduleStatus(workspace: Workspace, module: ModuleName, edits: readonly EditEvent[]): ModuleStatus {
  const searches = searchesFor(workspace, [module]);
  const own = searches.flatMap(({ candidates }) => candidates).filter((one) => moduleOfCandidate(one) === module);
  const latest = new Map(edits.filter((edit) => edit.module === module).map(({ id, verdict }) => [id, verdict]));
  const count = (wanted: EditEvent["verdict"]): number =>
    [...latest.values()].filter((verdict) => verdict === wanted).length;
  return {
    module,
    rounds: roundsPlayed(workspace, module),
    accepted: count("accepted"),
    rejected: count("rejected"),
    undecided: count("undecided"),
    pruned: count("pruned"),
    pending: own.filter(({ verdict }) => verdict === "pending").length,
    unfinished: searches.some(({ plan, settled }) => plan !== undefined || !settled),
  };
}
