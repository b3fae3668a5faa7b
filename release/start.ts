import { join } from "node:path";
import { type Exclusion, findManifest, type Split } from "../corpus/manifest.ts";
import type { LikenessOptions } from "../corpus/split/families.ts";
import { PILOT, type Plan, planWork } from "../evolve/search/plan.ts";
import { InputError } from "../kernel/support/errors.ts";
import { findTasks } from "../kernel/task/read.ts";
import type { Caps } from "../measure/budget.ts";
import { CONFIG_FILE, type Overrides } from "../workspace/config.ts";
import { type Listeners, withSetting } from "../workspace/listeners.ts";
import { findAgent } from "../workspace/run.ts";
import { lineageIn } from "../workspace/seen.ts";
import {
  addTasks,
  BUNDLED,
  type Sealing,
  sealingOf,
  splitsOf,
  storedSplits,
  type TaskChoice,
} from "../workspace/tasks.ts";
import { ensureWorkspace, harnessIn, isWorkspace, openWorkspace, type Workspace } from "../workspace/workspace.ts";
import { inherit } from "./eval/lineage.ts";

export interface InitOptions extends TaskChoice, LikenessOptions {
  /** The folder of a harness or an exported release. Left out, the baseline. */
  base?: string;
}

export interface Initialized extends Sealing {
  workspace: Workspace;
  /** Each split's size. Left out if no tasks were given. */
  splits?: Record<Split, number>;
  added: number;
  excluded: Exclusion[];
}

/** Makes a workspace and splits its tasks, or adds tasks to one. What a base was evolved on stays out of test. */
export async function initWorkspace(
  dir: string,
  settings: Overrides = {},
  options: InitOptions = {},
): Promise<Initialized> {
  // Bad input must not leave half a workspace behind.
  if (options.path && !BUNDLED.has(options.path)) findTasks(options.path);
  const base = options.base ? await harnessIn(options.base) : undefined;
  const lineage = options.base ? lineageIn(options.base) : [];
  const existed = isWorkspace(dir);
  const workspace = await ensureWorkspace(dir, settings, base);
  if (existed && JSON.stringify((await openWorkspace(dir)).config) !== JSON.stringify(workspace.config)) {
    throw new InputError(`${dir} is already a workspace. Change its settings in ${join(dir, CONFIG_FILE)}.`);
  }
  inherit(workspace, lineage);
  if (!options.path && workspace.config.solver?.name !== "sim")
    return { workspace, added: 0, excluded: [], joined: [], repositories: [] };

  const before = new Set(findManifest(workspace.stateDir)?.tasks.map(({ name }) => name));
  await addTasks(workspace, options);
  const chosen = await splitsOf(workspace, options);
  // The sizes are the whole workspace's, whatever `include` and `exclude` chose.
  const splits = storedSplits(workspace) ?? chosen;
  const { tasks = [], excluded = [] } = findManifest(workspace.stateDir) ?? {};
  return {
    workspace,
    splits: { train: splits.train.length, validation: splits.validation.length, test: splits.test.length },
    added: tasks.filter(({ name }) => !before.has(name)).length,
    excluded,
    ...sealingOf(workspace, splits),
  };
}

/** `planWork`, where `pilot` is its number of tasks. Caps that the workspace was opened with are a what-if, so they are not stored. */
export async function planWorkspace(
  workspace: Workspace,
  { pilot = PILOT.tasks, ...options }: TaskChoice & Listeners & { pilot?: number } = {},
): Promise<Plan & { caps: Caps }> {
  await findAgent(workspace, "base");
  return withSetting({ ...workspace, givenCaps: {} }, options, async (setting) => {
    if (pilot > 0) setting.onPlan?.(pilot * PILOT.attempts);
    return { ...(await planWork(setting, pilot)), caps: setting.lab.budget.caps };
  });
}
