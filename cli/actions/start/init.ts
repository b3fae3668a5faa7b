import { join } from "node:path";
import type { Command } from "commander";
import { findManifest } from "../../../corpus/manifest.ts";
import { sharedRepositories } from "../../../corpus/split/repositories.ts";
import { InputError } from "../../../kernel/support/errors.ts";
import { counted } from "../../../kernel/support/format.ts";
import { findTasks } from "../../../kernel/task/read.ts";
import { inherit } from "../../../release/eval/lineage.ts";
import { CONFIG_FILE } from "../../../workspace/config.ts";
import { lineageIn } from "../../../workspace/seen.ts";
import { addTasks, BUNDLED, splitsOf, storedSplits } from "../../../workspace/tasks.ts";
import { ensureWorkspace, harnessIn, isWorkspace, openWorkspace } from "../../../workspace/workspace.ts";
import { typed } from "../../terminal/hints.ts";
import { flagsOf, overridesOf } from "../../terminal/options.ts";
import { say, show } from "../../terminal/output.ts";
import { withLiveLine } from "../../terminal/progress.ts";
import { describeSealing } from "../../terminal/splits.ts";
import { evolveWords } from "../../terminal/workspace.ts";

export async function init(command: Command, given?: string): Promise<void> {
  const flags = flagsOf<{ base?: string; sentenceModel?: string | false }>(command);
  const dir = given ?? flags.workspace;
  // Bad input must not leave half a workspace behind.
  if (flags.path && !BUNDLED.has(flags.path)) findTasks(flags.path);
  const base = flags.base ? await harnessIn(flags.base) : undefined;
  const lineage = flags.base ? lineageIn(flags.base) : [];
  const existed = isWorkspace(dir);
  const workspace = await ensureWorkspace(dir, overridesOf(flags), base);
  if (existed && JSON.stringify((await openWorkspace(dir)).config) !== JSON.stringify(workspace.config)) {
    throw new InputError(`${dir} is already a workspace. Change its settings in ${join(dir, CONFIG_FILE)}.`);
  }
  inherit(workspace, lineage);
  const before = new Set(findManifest(workspace.stateDir)?.tasks.map(({ name }) => name));
  const hasTasks = flags.path || workspace.config.solver?.name === "sim";
  if (hasTasks) {
    await withLiveLine(async ({ progress }) => {
      const choice = { ...flags, progress, onNote: say };
      await addTasks(workspace, choice);
      await splitsOf(workspace, choice);
    });
  }
  const splits = hasTasks ? storedSplits(workspace) : undefined;
  const manifest = splits && findManifest(workspace.stateDir);
  const repositories = splits ? sharedRepositories(splits) : [];
  const { tasks = [], joined = [], excluded = [], byMeaning } = manifest ?? {};
  const added = tasks.filter(({ name }) => !before.has(name)).length;
  const hasGrown = added > 0 && added < tasks.length;
  const sizes = splits && {
    train: splits.train.length,
    validation: splits.validation.length,
    test: splits.test.length,
  };
  const choices =
    sizes && workspace.config.solver ? ["doctor"] : ["import JOBS", evolveWords(workspace, "observation")];
  show(command, { workspace: workspace.dir, splits: sizes, added, excluded, joined, byMeaning, repositories }, [
    `The workspace is ${workspace.dir}: settings in ${CONFIG_FILE}, the harness in harness/.`,
    ...(sizes ? [`Tasks: ${sizes.train} train, ${sizes.validation} validation, ${sizes.test} test.`] : []),
    ...(hasGrown ? [`Added ${counted(added, "task")}. The others keep their split.`] : []),
    ...excluded.flatMap(({ name, stage, reason }) => (stage === "screen" ? `Left out ${name}: ${reason}.` : [])),
    ...(manifest ? describeSealing(manifest, repositories) : []),
    `Next: ${choices.map((choice) => typed(command, choice, dir)).join(", or ")}`,
  ]);
}
