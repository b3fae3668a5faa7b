import { relative, resolve } from "node:path";
import type { Candidates } from "../../corpus/split/candidates.ts";
import {
  type Exclusion,
  findManifest,
  type Manifest,
  rebaseManifest,
  writeManifest,
} from "../../corpus/split/manifest.ts";
import { chooseMix, difficultyOf } from "../../corpus/split/mix.ts";
import { minedTest, splitTasks } from "../../corpus/split/split.ts";
import { groupBy, mean } from "../../kernel/support/collections.ts";
import { StoppedError } from "../../kernel/support/errors.ts";
import type { Task } from "../../kernel/task/task.ts";
import type { Lab } from "../../measure/lab.ts";
import { runTasks } from "../run.ts";
import { seenTasks } from "../workspace/seen.ts";
import { findHarness, type Workspace } from "../workspace/workspace.ts";

export interface Measurement {
  /** By task name. A task with no scored trial has none. */
  passRates: Map<string, number>;
  difficulty: NonNullable<Manifest["difficulty"]>;
}

export interface CorpusSplitOptions {
  /** Its mined tasks stay out of test, and it takes the new split unless it has other tasks. */
  workspace?: Workspace;
  measurement?: Measurement;
  size?: number;
  /** A seed other than the earlier split's deals every family anew. */
  seed?: number;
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

/** Chooses the mix, splits it, and writes the manifest into the corpus. `adopted` says that the workspace took it. */
export function splitCorpus(
  corpus: string,
  candidates: Candidates,
  { workspace, measurement, size, seed: givenSeed }: CorpusSplitOptions,
): { manifest: Manifest; adopted: boolean } {
  const held = workspace && findManifest(workspace.stateDir);
  const holdsThis = workspace && held?.tasks.every(({ dir }) => isInside(corpus, resolve(workspace.stateDir, dir)));
  const earlier = holdsThis ? held : findManifest(corpus);
  const seed = givenSeed ?? earlier?.seed ?? 0;
  const passRates = measurement?.passRates;
  const scored = candidates.tasks.filter(({ name }) => passRates?.has(name) ?? true);
  const chosen = new Set(chooseMix(scored, { passRates, size, seed }));
  const leftOut = candidates.tasks.filter((task) => !chosen.has(task)).map(({ name }) => notInMix(name, passRates));
  // The mix may leave out the very task that was mined, and its family is no less seen for that.
  const mined = minedTest(workspace ? seenTasks(workspace) : new Set());
  const alreadyMined = new Set(candidates.tasks.filter(mined).map(({ family }) => family));
  const manifest: Manifest = {
    ...splitTasks([...chosen], {
      baseDir: corpus,
      seed,
      passRates,
      alreadyMined,
      earlier: seed === earlier?.seed ? earlier : undefined,
    }),
    screenedAgainst: candidates.screenedAgainst,
    difficulty: measurement?.difficulty,
    excluded: [...candidates.excluded, ...leftOut],
    unvalidated: candidates.unvalidated,
  };
  writeManifest(corpus, manifest);
  const adopter = holdsThis || !held ? workspace : undefined;
  if (adopter) writeManifest(adopter.stateDir, rebaseManifest(manifest, corpus, adopter.stateDir));
  return { manifest, adopted: adopter !== undefined };
}

function notInMix(name: string, passRates?: ReadonlyMap<string, number>): Exclusion {
  const rate = passRates?.get(name);
  if (passRates && rate === undefined) return { name, stage: "mix", reason: "no rollout could be scored" };
  const kind = rate === undefined ? "" : `${difficultyOf(rate)} `;
  return { name, stage: "mix", reason: `the mix has enough ${kind}tasks` };
}

function isInside(folder: string, path: string): boolean {
  return !relative(folder, path).startsWith("..");
}
