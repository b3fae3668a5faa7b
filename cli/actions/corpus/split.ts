import { join } from "node:path";
import type { Command } from "commander";
import { MANIFEST_FILE, type Manifest, SPLITS } from "../../../corpus/manifest.ts";
import { findCandidates } from "../../../corpus/split/candidates.ts";
import { corpusFunnel, type Funnel } from "../../../corpus/split/funnel.ts";
import { loadSplits } from "../../../corpus/split/load.ts";
import { chooseMix } from "../../../corpus/split/mix.ts";
import { sharedRepositories } from "../../../corpus/split/repositories.ts";
import { splitTasks } from "../../../corpus/split/split.ts";
import { counted } from "../../../kernel/support/format.ts";
import type { Task } from "../../../kernel/task/task.ts";
import { SIMULATED } from "../../../report/data/wording.ts";
import { type Measurement, measureDifficulty, splitCorpus } from "../../../workspace/corpus/split.ts";
import { withLock } from "../../../workspace/lock.ts";
import { ensureWorkspace, isWorkspace, type Workspace } from "../../../workspace/workspace.ts";
import { next, quoted, withSameFlags } from "../../terminal/hints.ts";
import { announceCost, inLab } from "../../terminal/lab.ts";
import { flagsOf, overridesOf } from "../../terminal/options.ts";
import { say, show, table } from "../../terminal/output.ts";
import { withLiveLine } from "../../terminal/progress.ts";
import { describeSealing } from "../../terminal/splits.ts";

export async function split(command: Command, corpus: string): Promise<void> {
  const flags = flagsOf<{
    attempts: number;
    measure: boolean;
    size?: number;
    seed?: number;
    sentenceModel?: string | false;
  }>(command);
  const screen = { sentenceModel: flags.sentenceModel, onNote: say };
  const candidates = await withLiveLine(({ progress }) => findCandidates(corpus, progress, screen));
  // A corpus that cannot be split is refused before anything is paid for.
  splitTasks(chooseMix(candidates.tasks, { size: flags.size, seed: 0 }), { baseDir: corpus, alike: [] });
  const hasWorkspace = isWorkspace(flags.workspace) || (flags.measure && flags.model);
  const workspace = hasWorkspace ? await ensureWorkspace(flags.workspace, overridesOf(flags)) : undefined;
  const measurement =
    flags.measure && workspace?.config.solver ? await measure(workspace, candidates.tasks, flags.attempts) : undefined;
  const write = async (): Promise<ReturnType<typeof splitCorpus>> =>
    splitCorpus(corpus, candidates, { workspace, measurement, size: flags.size, seed: flags.seed });
  const { manifest, adopted } = await (workspace ? withLock(workspace, write) : write());
  const funnel = corpusFunnel(manifest);
  const path = join(corpus, MANIFEST_FILE);
  const { excluded, screenedAgainst, difficulty, joined, byMeaning } = manifest;
  const repositories = sharedRepositories(loadSplits(manifest, corpus));
  const tasks = adopted ? "" : ` -p ${quoted(corpus)}`;
  show(command, { manifest: path, ...funnel, excluded, screenedAgainst, difficulty, joined, byMeaning, repositories }, [
    ...describeFunnel(funnel, difficulty !== undefined),
    ...caveats(manifest, funnel),
    ...describeSealing(manifest, repositories),
    `The split is locked in ${path}${excluded.length > 0 ? ", with the reason for each task left out" : ""}.`,
    next(
      command,
      withSameFlags(command, `evolve observation${tasks}${workspace?.config.solver || flags.model ? "" : " -m MODEL"}`),
    ),
  ]);
}

function measure(workspace: Workspace, tasks: readonly Task[], attempts: number): Promise<Measurement> {
  return inLab(workspace, tasks, (lab) => {
    announceCost(workspace, lab, tasks.length * attempts);
    return measureDifficulty(workspace, lab, tasks, attempts);
  });
}

function describeFunnel(funnel: Funnel, isMeasured: boolean): string[] {
  const { found, valid, screenedOut, reviewedOut, mixedOut, chosen, splits } = funnel;
  const columns = (["tasks", "families", "easy", "medium", "hard"] as const).slice(0, isMeasured ? undefined : 2);
  return [
    `${counted(found, "task")} found: ${found - valid} invalid, ${screenedOut} screened out, ` +
      `${reviewedOut} rejected in review, ${mixedOut} left out of the mix, ${chosen} chosen.`,
    ...table([["", ...columns], ...SPLITS.map((name) => [name, ...columns.map((key) => `${splits[name][key]}`)])]),
  ];
}

function caveats({ screenedAgainst, difficulty }: Manifest, { unvalidated }: Funnel): string[] {
  const names = screenedAgainst.map(({ name, semantic }) => (semantic ? name : `${name} (with no sentence model)`));
  return [
    names.length > 0 ? `Screened against ${names.join(", ")}.` : "Not screened against a benchmark: see corpus screen.",
    unvalidated > 0 && `${counted(unvalidated, "task")} not validated: see corpus validate.`,
    !difficulty && "Difficulty was not measured. With a solver (-m), it is.",
    difficulty?.simulated && SIMULATED,
  ].filter((line) => typeof line === "string");
}
