import { existsSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { findManifest } from "../corpus/manifest.ts";
import { describesTask } from "../corpus/screen/duplicates.ts";
import { minedTest } from "../corpus/split/split.ts";
import { readJson } from "../kernel/support/files.ts";
import { hashOf } from "../kernel/support/hash.ts";
import type { Task } from "../kernel/task/task.ts";
import { readTrials } from "../kernel/trial/read.ts";
import { minedTasks } from "../mining/store/mined.ts";
import { readLog } from "./log.ts";
import type { Workspace } from "./workspace.ts";

/** Of an exported release. */
export const MANIFEST = "manifest.json";

/** A task that shaped a harness. A release travels, so it holds hashes and no task's text. */
const ancestorSchema = z.object({ name: z.string(), hash: z.string().optional(), instruction: z.string().optional() });
const lineageSchema = z.object({
  format: z.literal(1, "this release is from a newer Lorimer; upgrade"),
  evolvedOn: z.array(ancestorSchema),
});
export type Ancestor = z.infer<typeof ancestorSchema>;

/**
 * The names of tasks that can no longer be sealed: those that were mined and, once the log shows a search, the training
 * and validation tasks that a model has run. If the split is gone, any task that a model has run may be one of those.
 */
export function seenTasks(workspace: Workspace): Set<string> {
  const { stateDir, trialsDir, config } = workspace;
  const splits = findManifest(stateDir)?.tasks;
  const unsealed = splits && new Set(splits.filter(({ split }) => split !== "test").map(({ name }) => name));
  const hasSearched = readLog(workspace).some(({ type }) => type !== "eval");
  const trials = hasSearched ? readTrials(trialsDir, config.reward) : [];
  const used = trials.filter(({ task, model }) => model && (unsealed?.has(task) ?? true));
  return new Set([...minedTasks(stateDir), ...used.map(({ task }) => task)]);
}

/** The same, with those of `tasks` that shaped the workspace's base under another name. */
export function unsealable(workspace: Workspace, tasks: readonly Task[]): Set<string> {
  const inherited = tasks.filter(ancestorTest(lineageIn(inheritedDir(workspace))));
  return new Set([...seenTasks(workspace), ...inherited.map(({ name }) => name)]);
}

/** Gives a function that tells whether a task is one of `lineage`: by its name, its files or its instruction. */
export function ancestorTest(lineage: readonly Ancestor[]): (task: Task) => boolean {
  const hasKnownName = minedTest(new Set(lineage.map(({ name }) => name)));
  const hashes = new Set(lineage.flatMap(({ hash, instruction }) => [hash, instruction]));
  return (task) =>
    hasKnownName(task) ||
    hashes.has(task.hash) ||
    (describesTask(task.instruction) && hashes.has(ancestorOf(task).instruction));
}

export function ancestorOf({ name, hash, instruction }: Task): Required<Ancestor> {
  return { name, hash, instruction: hashOf(instruction.toLowerCase().replace(/\s+/g, " ").trim()) };
}

/** What the release in a folder was evolved on. Any other folder has no record. */
export function lineageIn(dir: string): Ancestor[] {
  const path = join(dir, MANIFEST);
  return existsSync(path) ? readJson(path, lineageSchema).evolvedOn : [];
}

/** Where a workspace keeps the lineage of the release that it started from. */
export function inheritedDir({ stateDir }: Workspace): string {
  return join(stateDir, "inherited");
}
