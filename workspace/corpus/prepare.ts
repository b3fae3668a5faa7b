import { join } from "node:path";
import { MANIFEST_FILE, type Manifest } from "../../corpus/manifest.ts";
import { findCandidates } from "../../corpus/split/candidates.ts";
import type { LikenessOptions } from "../../corpus/split/families.ts";
import { corpusFunnel, type Funnel } from "../../corpus/split/funnel.ts";
import { loadSplits } from "../../corpus/split/load.ts";
import { chooseMix } from "../../corpus/split/mix.ts";
import { sharedRepositories } from "../../corpus/split/repositories.ts";
import { splitTasks } from "../../corpus/split/split.ts";
import { groupBy, mean } from "../../kernel/support/collections.ts";
import { StoppedError } from "../../kernel/support/errors.ts";
import type { Task } from "../../kernel/task/task.ts";
import type { Lab } from "../../measure/lab.ts";
import { type Listeners, withTasks } from "../listeners.ts";
import { withLock } from "../lock.ts";
import { runTasks } from "../run.ts";
import type { Sealing } from "../tasks.ts";
import { ensureWorkspace, findHarness, isWorkspace, type Workspace } from "../workspace.ts";
import { type CorpusSplitOptions, type Measurement, splitCorpus } from "./split.ts";
import type { CorpusOptions } from "./validate.ts";

export interface PrepareOptions
  extends CorpusOptions,
    Pick<CorpusSplitOptions, "size" | "seed">,
    Pick<LikenessOptions, "sentenceModel"> {
  /** Whether to measure difficulty where there is a solver. Left out, yes. */
  measure?: boolean;
}

export interface PreparedCorpus extends Funnel, Sealing, Pick<Manifest, "excluded" | "screenedAgainst" | "difficulty"> {
  /** The path of `splits.json`. */
  manifest: string;
  /** Whether the workspace took the split. */
  adopted: boolean;
  hasSolver: boolean;
}

/** Finds the tasks that may be used, measures them, and locks a split. A solver to measure with starts a workspace. */
export async function prepareCorpus(corpus: string, options: PrepareOptions = {}): Promise<PreparedCorpus> {
  const { workspace: dir = ".", settings = {}, attempts = 3, measure = true, size, seed } = options;
  const candidates = await findCandidates(corpus, options.progress, options);
  // A corpus that cannot be split is refused before anything is paid for.
  splitTasks(chooseMix(candidates.tasks, { size, seed: 0 }), { baseDir: corpus, alike: [] });
  const hasWorkspace = isWorkspace(dir) || (measure && settings.solver?.name);
  const workspace = hasWorkspace ? await ensureWorkspace(dir, settings) : undefined;
  const measurement =
    measure && workspace?.config.solver ? await measureIn(workspace, candidates.tasks, attempts, options) : undefined;
  const write = async (): Promise<ReturnType<typeof splitCorpus>> =>
    splitCorpus(corpus, candidates, { workspace, measurement, size, seed });
  const { manifest, adopted } = await (workspace ? withLock(workspace, write) : write());
  const { excluded, screenedAgainst, difficulty, joined, byMeaning } = manifest;
  return {
    manifest: join(corpus, MANIFEST_FILE),
    ...corpusFunnel(manifest),
    excluded,
    screenedAgainst,
    difficulty,
    joined,
    byMeaning,
    repositories: sharedRepositories(loadSplits(manifest, corpus)),
    adopted,
    hasSolver: Boolean(workspace?.config.solver ?? settings.solver?.name),
  };
}

/** Rolls the base harness out on every task. A measurement that a cap or an outage cut short is never used. */
export async function measureDifficulty(
  workspace: Workspace,
  lab: Lab,
  tasks: readonly Task[],
  attempts: number,
): Promise<Measurement> {
  const { results, simulated, stopped } = await runTasks(lab, await findHarness(workspace, "base"), tasks, attempts);
  if (stopped) throw new StoppedError(stopped);
  const scored = results.filter(({ outcome }) => outcome !== "unscored");
  const passRates = [...groupBy(scored, ({ task }) => task)].map(([task, trials]): [string, number] => [
    task,
    mean(trials.map(({ outcome }) => Number(outcome === "passed"))),
  ]);
  return { passRates: new Map(passRates), difficulty: { model: lab.solver.name, attempts, simulated } };
}

function measureIn(
  workspace: Workspace,
  tasks: readonly Task[],
  attempts: number,
  listeners: Listeners,
): Promise<Measurement> {
  return withTasks(workspace, tasks, listeners, ({ lab, onPlan }) => {
    onPlan?.(tasks.length * attempts);
    return measureDifficulty(workspace, lab, tasks, attempts);
  });
}
