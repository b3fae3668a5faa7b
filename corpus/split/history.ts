import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { basename, isAbsolute, join } from "node:path";
import { sum, unique } from "../../kernel/support/collections.ts";
import { readText } from "../../kernel/support/files.ts";
import { listFolder } from "../../kernel/task/folder.ts";
import type { Task } from "../../kernel/task/task.ts";
import { SOURCE_KEYS } from "../screen/repositories.ts";

/** One number for each task, higher for a later commit. A task that it says nothing of has NaN. */
type Clock = (tasks: readonly Task[]) => number[];

const COMMIT_KEYS = ["source_commit", "base_commit", "commit"];
const DATE_KEYS = ["source_date", "commit_date", "created_at", "date"];
/** Anything larger is data, not source code. */
const MOST_BYTES = 1_000_000;

/**
 * By name, how late each task of one repository lies in its history. The surest clock that covers all the tasks
 * decides. Gives `undefined` if none tells them apart.
 */
export function commitRanks(tasks: readonly Task[]): Map<string, number> | undefined {
  for (const clock of [byAncestry, byDate, byNumber, byFixesHeld] satisfies Clock[]) {
    const ranks = clock(tasks);
    if (unique(ranks).length > 1 && ranks.every(Number.isFinite)) {
      return new Map(tasks.map(({ name }, index) => [name, ranks[index] as number]));
    }
  }
  return undefined;
}

/** Asks the repository itself, if it is a folder on this machine. */
function byAncestry(tasks: readonly Task[]): number[] {
  const commits = tasks.map((task) => `${firstOf(task, COMMIT_KEYS)}`.toLowerCase());
  const dir = tasks.map((task) => `${firstOf(task, SOURCE_KEYS)}`).find((path) => isAbsolute(path) && existsSync(path));
  if (!dir || !commits.every((commit) => /^[\da-f]{7,64}$/.test(commit))) return [];
  const options = {
    input: commits.join("\n"),
    encoding: "utf8",
    maxBuffer: Infinity,
    env: { ...process.env, GIT_NO_LAZY_FETCH: "1" },
  } as const;
  const { stdout } = spawnSync("git", ["-C", dir, "rev-list", "--date-order", "--reverse", "--stdin"], options);
  const history = (stdout ?? "").split("\n");
  return commits.map((commit) => history.findIndex((id) => id.startsWith(commit)) + 1 || Number.NaN);
}

function byDate(tasks: readonly Task[]): number[] {
  return tasks.map((task) => new Date(firstOf(task, DATE_KEYS) as string | number | Date).getTime());
}

/** SWE-bench numbers a task by its pull request. */
function byNumber(tasks: readonly Task[]): number[] {
  return tasks.map(({ name }) => Number(/.__.+-(\d+)$/.exec(basename(name))?.[1]));
}

/** An image holds the fixes that came before its own. So: how many it holds, less how many images hold its own. */
function byFixesHeld(tasks: readonly Task[]): number[] {
  const fixes = tasks.map(({ dir, environment }) => {
    const lines = linesIn(
      join(dir, "solution"),
      (path) => path !== "solve.sh" || !existsSync(join(dir, "solution/files")),
    );
    const before = lines.size > 0 ? linesIn(environment.dir) : lines;
    return [...lines].filter((line) => !before.has(line));
  });
  const held = tasks.map(({ environment }) => {
    const image = linesIn(environment.dir);
    return fixes.map((fix) => Number(fix.filter((line) => image.has(line)).length > fix.length / 2));
  });
  return held.map((row, index) => sum(row) - sum(held.map((other) => other[index] ?? 0)));
}

/** The distinct lines of the files in a folder. Of a patch, the lines that it adds. */
function linesIn(dir: string, isWanted: (path: string) => boolean = () => true): Set<string> {
  const files = (existsSync(dir) ? listFolder(dir, "keep") : []).filter(
    ({ path, stats }) => stats.isFile() && stats.size <= MOST_BYTES && isWanted(path),
  );
  const lines = files.flatMap(({ hostPath }) => {
    const text = readText(hostPath);
    return /^@@ -\d/m.test(text) ? (text.match(/(?<=^\+)(?!\+\+ ).*/gm) ?? []) : text.split("\n");
  });
  return new Set(lines.map((line) => line.trim()).filter((line) => line !== ""));
}

function firstOf({ metadata }: Task, keys: readonly string[]): unknown {
  return keys.map((key) => metadata[key]).find((value) => value !== undefined);
}
