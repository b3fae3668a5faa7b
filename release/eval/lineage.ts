import { join } from "node:path";
import { groupBy, unique } from "../../kernel/support/collections.ts";
import { writeJson } from "../../kernel/support/files.ts";
import { hashOf } from "../../kernel/support/hash.ts";
import type { Task } from "../../kernel/task/task.ts";
import { markMined } from "../../mining/store/mined.ts";
import { taskKey } from "../../mining/store/summary.ts";
import { type Ancestor, ancestorOf, inheritedDir, lineageIn, MANIFEST, seenTasks } from "../../workspace/seen.ts";
import { storedSplits } from "../../workspace/tasks.ts";
import type { Workspace } from "../../workspace/workspace.ts";

/** Every task that may have shaped this workspace's harnesses: its own, those it mined or gated on, and its base's. */
export function lineageOf(workspace: Workspace, own: readonly Task[] = evolutionTasks(workspace)): Ancestor[] {
  const known = [...own.map(ancestorOf), ...lineageIn(inheritedDir(workspace))];
  const names = new Set(known.map(({ name }) => taskKey(name)));
  const mined = unique([...seenTasks(workspace)].map(taskKey)).flatMap((name) => (names.has(name) ? [] : { name }));
  return [...[...groupBy(known, (one) => hashOf(one)).values()].flatMap((same) => same.slice(0, 1)), ...mined];
}

/** Reads and hashes every task, so ask once. */
function evolutionTasks(workspace: Workspace): Task[] {
  const { train = [], validation = [] } = storedSplits(workspace) ?? {};
  return [...train, ...validation];
}

/** For a workspace that starts from an exported release: that release's tasks are never sealed or evaluated on here. */
export function inherit(workspace: Workspace, evolvedOn: readonly Ancestor[]): void {
  if (evolvedOn.length === 0) return;
  markMined(
    workspace.stateDir,
    evolvedOn.map(({ name }) => ({ task: taskKey(name) })),
  );
  writeJson(join(inheritedDir(workspace), MANIFEST), { format: 1, evolvedOn });
}
