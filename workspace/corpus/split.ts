import { dirname, resolve } from "node:path";
import { type Exclusion, findManifest, type Manifest, rebaseManifest, writeManifest } from "../../corpus/manifest.ts";
import type { Candidates } from "../../corpus/split/candidates.ts";
import { chooseMix, difficultyOf } from "../../corpus/split/mix.ts";
import { kinIn, minedTest, splitTasks } from "../../corpus/split/split.ts";
import { isInside } from "../../kernel/task/folder.ts";
import type { Task } from "../../kernel/task/task.ts";
import { taskKey } from "../../mining/store/summary.ts";
import { membershipsOf } from "../membership.ts";
import { unsealable } from "../seen.ts";
import type { Workspace } from "../workspace.ts";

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

/** Chooses the mix, splits it, and writes the manifest into the corpus. `adopted` says that the workspace took it. */
export function splitCorpus(
  corpus: string,
  candidates: Candidates,
  { workspace, measurement, size, seed: givenSeed }: CorpusSplitOptions,
): { manifest: Manifest; adopted: boolean } {
  const held = workspace && findManifest(workspace.stateDir);
  const holdsThis =
    workspace && held?.tasks.every(({ dir }) => isInside(dirname(resolve(workspace.stateDir, dir)), corpus));
  const earlier = holdsThis ? held : findManifest(corpus);
  const seed = givenSeed ?? earlier?.seed ?? 0;
  const passRates = measurement?.passRates;
  const scored = candidates.tasks.filter(({ name }) => passRates?.has(name) ?? true);
  const standing = seed === earlier?.seed ? earlier : undefined;
  // A mix that was chosen without pass rates gives way to the first that has them.
  const kept = new Set(standing?.difficulty || !measurement ? standing?.tasks.map(({ name }) => name) : []);
  const chosen = chooseMix(scored, { passRates, size, seed, kept });
  const alreadyMined = minedFamilies(candidates.tasks, earlier, workspace);
  const dealt = splitTasks(chosen, { baseDir: corpus, seed, passRates, alreadyMined, earlier: standing, alike: [] });
  const mixed = new Set(chosen.map(({ name }) => name));
  const families = new Set(dealt.tasks.map(({ family }) => family));
  const leftOut = candidates.tasks
    .filter(({ name }) => !mixed.has(name))
    .map(({ name, family }) => ({ ...notInMix(name, passRates), family: families.has(family) ? family : undefined }));
  const manifest: Manifest = {
    ...dealt,
    screenedAgainst: candidates.screenedAgainst,
    difficulty: measurement?.difficulty,
    excluded: [...candidates.excluded, ...dealt.excluded, ...leftOut],
    joined: candidates.joined,
    byMeaning: candidates.byMeaning,
    unvalidated: candidates.unvalidated,
  };
  writeManifest(corpus, manifest);
  const adopter = holdsThis || !held ? workspace : undefined;
  if (adopter) writeManifest(adopter.stateDir, rebaseManifest(manifest, corpus, adopter.stateDir));
  return { manifest, adopted: adopter !== undefined };
}

/** The very task that was mined may be left out of the mix, renamed or gone, and its family is no less seen for that. */
function minedFamilies(tasks: readonly Task[], earlier: Manifest | undefined, workspace?: Workspace): Set<string> {
  const seen = workspace ? unsealable(workspace, tasks) : new Set<string>();
  const [isMined, kinOf, before] = [minedTest(seen), kinIn(earlier), membershipsOf(earlier)];
  const seenBefore = new Set([...seen].map((name) => before.get(taskKey(name))?.family));
  const wasSeen = (task: Task): boolean =>
    [before.get(taskKey(task.name)), ...kinOf(task)].some((kin) => kin && seenBefore.has(kin.family));
  return new Set(tasks.filter((task) => isMined(task) || wasSeen(task)).map(({ family }) => family));
}

function notInMix(name: string, passRates?: ReadonlyMap<string, number>): Exclusion {
  const rate = passRates?.get(name);
  if (passRates && rate === undefined) return { name, stage: "mix", reason: "no rollout could be scored" };
  const kind = rate === undefined ? "" : `${difficultyOf(rate)} `;
  return { name, stage: "mix", reason: `the mix has enough ${kind}tasks` };
}
