import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { InputError, messageOf } from "../support/errors.ts";
import { readConfig } from "./config.ts";
import { listTaskFiles } from "./files.ts";
import { type FolderEntry, hashEntries } from "./folder.ts";
import { environmentOf, stageOf } from "./stages.ts";
import type { Stage, Task } from "./task.ts";

const CONFIG_FILE = "task.toml";
const ENTRY_SCRIPT = /^(steps\/[^/]+\/)?(tests\/test|solution\/solve|workdir\/setup)\.sh$/;

export interface FoundTasks {
  tasks: Task[];
  problems: { path: string; reason: string }[];
}

/** Reads one task folder. Throws an `InputError` that names the file at fault. A task may lack tests. */
export function readTask(path: string): Task {
  const dir = resolve(path);
  if (!existsSync(join(dir, CONFIG_FILE))) throw new InputError(`${dir}: not a task, as it has no ${CONFIG_FILE}.`);
  const entries = listTaskFiles(dir);
  const config = readConfig(join(dir, CONFIG_FILE));
  const [first, ...later] = config.steps;
  const stages: Task["stages"] = [stageOf(dir, config, first), ...later.map((step) => stageOf(dir, config, step))];
  const windowsScripts = entries.filter(isWindowsScript);
  refuseBuiltIn(windowsScripts, stages);
  const name = config.task?.name ?? basename(dir);
  return {
    name,
    dir,
    hash: hashEntries(entries),
    family: declaredFamily(config.metadata) ?? name,
    instruction: stages.map((stage) => stage.instruction).join("\n"),
    skillsDir: config.environment.skills_dir,
    hasSolution: stages.every((stage) => stage.solutionDir),
    hasTests: stages.every(hasTests),
    hasWindowsScripts: windowsScripts.length > 0,
    metadata: config.metadata,
    environment: environmentOf(join(dir, "environment"), config.environment),
    stages,
    rewardStrategy: config.multi_step_reward_strategy,
    solutionEnv: config.solution.env,
  };
}

/** `[metadata].family`, which may be written as a number. */
export function declaredFamily({ family }: Task["metadata"]): string | undefined {
  return (["string", "number", "bigint"].includes(typeof family) && `${family}`.trim()) || undefined;
}

/** Reads one task or a tree of them, in the order of their paths. Of tasks that share a name, the first is kept. */
export function findTasks(path: string): FoundTasks {
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) {
    throw new InputError(`${path}: no such folder. Give a task's folder, or a folder that holds tasks.`);
  }
  const tasks = new Map<string, Task>();
  const problems: FoundTasks["problems"] = [];
  for (const dir of taskDirs(resolve(path), new Set())) {
    try {
      const task = readTask(dir);
      const twin = tasks.get(task.name);
      if (twin) throw new InputError(`The name "${task.name}" is taken by ${twin.dir}. Rename one of them.`);
      tasks.set(task.name, task);
    } catch (error) {
      problems.push({ path: dir, reason: messageOf(error) });
    }
  }
  return { tasks: [...tasks.values()], problems };
}

/** A folder with only an instruction counts, so that a task that lost its `task.toml` is reported and not skipped. */
function taskDirs(dir: string, seen: Set<string>): string[] {
  if (existsSync(join(dir, CONFIG_FILE))) return [dir];
  const real = realpathSync(dir);
  if (seen.has(real)) return [];
  seen.add(real);
  const below = readdirSync(dir)
    .filter((name) => !name.startsWith(".") && name !== "node_modules")
    .sort()
    .map((name) => join(dir, name))
    .filter((child) => existsSync(child) && statSync(child).isDirectory())
    .flatMap((child) => taskDirs(child, seen));
  return below.length === 0 && existsSync(join(dir, "instruction.md")) ? [dir] : below;
}

function hasTests({ verifier: { testDirs, environment } }: Stage): boolean {
  if (environment && testDirs.length === 0) return basename(environment.dir) === "tests";
  return testDirs.some((dir) => existsSync(join(dir, "test.sh")));
}

/** Bash cannot run a script with CRLF line ends or a byte-order mark. */
function isWindowsScript({ path, hostPath }: FolderEntry): boolean {
  return ENTRY_SCRIPT.test(path) && /^(\uFEFF|[^\n]*\r\n)/.test(readFileSync(hostPath, "utf8"));
}

/** A script that the engine builds into the verifier's image never passes through Lorimer, so it cannot be mended. */
function refuseBuiltIn(scripts: readonly FolderEntry[], stages: readonly Stage[]): void {
  const built = stages.flatMap(({ verifier: { environment } }) =>
    environment ? join(environment.dir, "test.sh") : [],
  );
  const script = scripts.find(({ hostPath }) => built.includes(hostPath));
  if (!script) return;
  throw new InputError(
    `${script.hostPath}: bash cannot run a script with CRLF line ends or a byte-order mark. Save it as plain UTF-8 with LF.`,
  );
}
