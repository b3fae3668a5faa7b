import { join } from "node:path";
import { writeManifest } from "../../../corpus/manifest.ts";
import { splitTasks } from "../../../corpus/split/split.ts";
import { type Edit, moduleOf } from "../../../kernel/harness/harness.ts";
import type { Overrides } from "../../../workspace/config.ts";
import { withLab } from "../../../workspace/lab.ts";
import { branchOf } from "../../../workspace/repository.ts";
import type { Setting } from "../../../workspace/setting.ts";
import { allTasks, splitsOf } from "../../../workspace/tasks.ts";
import { ensureWorkspace, type Workspace } from "../../../workspace/workspace.ts";
import { scratchDir, starterTasks } from "../../support/lab.ts";
import { baselineWith, inserting } from "../../support/mechanisms.ts";

const EASY =
  "clear-scratch move-reports unique-tags count-level change-setting release-checksums upper-case join-parts";
export const tasks = starterTasks({ families: EASY.split(" "), perFamily: 2 });

/** A base that gives up before its first command unless `goesOn`, an expression over the `system` prompt, holds. */
export function quitter(goesOn: string) {
  const hook = `afterModel(_, { messages, task }) {
    const system = messages[0]?.text ?? "";
    return task && (${goesOn}) ? undefined : { type: "stop", reason: "planted" };
  }`;
  return baselineWith(inserting("loop", "quit", `order: -9, hooks: { ${hook} }`));
}

export function inPrompt(id: string, text: string) {
  return inserting(
    "context",
    id,
    `order: 9, hooks: { taskStart: (prompt) => ({ ...prompt, system: prompt.system + ${text} }) }`,
  );
}

export function inGuide(id: string, text: string) {
  return inserting("tools", id, `order: 999, hooks: { toolList: (set) => ({ ...set, guide: set.guide + ${text} }) }`);
}

/** A workspace with `sim` and easy tasks, in which each edit is already on its module's branch. */
export async function planted(base: ReturnType<typeof quitter>, edits: Edit[], settings: Overrides = {}) {
  const dir = join(scratchDir(), "my répo");
  const workspace = await ensureWorkspace(
    dir,
    { solver: { name: "sim" }, max_steps: 30, evolve: { batch_tasks: 2 }, ...settings },
    base,
  );
  writeManifest(workspace.stateDir, splitTasks(tasks, { baseDir: workspace.stateDir }));
  for (const edit of edits)
    await workspace.repository.commit(branchOf(moduleOf(Object.keys(edit)[0] ?? "") ?? "loop"), edit, "Plant");
  return workspace;
}

export async function inSetting<T>(workspace: Workspace, work: (setting: Setting) => Promise<T>) {
  const splits = await splitsOf(workspace);
  return withLab(workspace, { tasks: allTasks(splits) }, (lab) => work({ workspace, lab, splits }));
}
