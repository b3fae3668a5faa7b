import { existsSync, mkdirSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { setTimeout } from "node:timers/promises";
import { type SimpleGit, simpleGit } from "simple-git";
import { globSync } from "tinyglobby";
import { messageOf, StoppedError } from "../kernel/support/errors.ts";

/** Lies in the working tree while one of Lorimer's git commands may hold a lock. */
const BUSY_FILE = ".lorimer-busy";
/** A lock that was made later than this after the command began is somebody else's. */
const COMMAND_MS = 10_000;
/** A git command that outlived Lorimer gets this long to finish with its lock. */
const ORPHAN_MS = 2000;
const KILLED = "git was killed.";

/** For commands that take no lock. By default simple-git takes a silent non-zero exit for success. */
export function gitIn(dir: string, input?: string): SimpleGit {
  return simpleGit({
    baseDir: dir,
    binary: ["git", "--no-optional-locks"],
    // By default git flushes neither loose objects nor refs, and a power cut can leave them empty.
    config: ["core.fsync=all"],
    allowConfig: ["core.fsync"],
    input: () => input,
    errors(error, { exitCode, stdErr }) {
      if (exitCode === null) return Buffer.from(KILLED);
      return error ?? (exitCode === 0 ? undefined : Buffer.concat(stdErr));
    },
  });
}

/** Makes `dir` a repository if it is none. Git would pass over half of one, and work on any that lies above it. */
export async function initGit(dir: string, branch: string): Promise<void> {
  const draft = join(dir, ".git.new");
  rmSync(draft, { recursive: true, force: true });
  if (existsSync(join(dir, ".git"))) return;
  mkdirSync(draft, { recursive: true });
  await gitIn(draft).raw("init", "--initial-branch", branch);
  renameSync(join(draft, ".git"), join(dir, ".git"));
  rmSync(draft, { recursive: true });
}

/** Runs a command that changes the index or a ref, so that `clearStaleLocks` can undo a kill. One at a time. */
export async function changeGit(dir: string, args: readonly string[], input?: string): Promise<void> {
  await clearStaleLocks(dir);
  writeFileSync(join(dir, BUSY_FILE), "");
  try {
    await gitIn(dir, input).raw([...args]);
  } catch (error) {
    if (messageOf(error) !== KILLED) rmSync(join(dir, BUSY_FILE));
    const [, lock] = /'(.*\.lock)': File exists/.exec(messageOf(error)) ?? [];
    if (!lock) throw error;
    throw new StoppedError(`Another git command holds ${lock}.\nLet it end, or delete that file, and run this again.`);
  }
  rmSync(join(dir, BUSY_FILE));
}

/** Removes the locks that a killed `changeGit` left. The user's own git commands keep theirs. */
export async function clearStaleLocks(dir: string): Promise<void> {
  const began = modifiedAt(join(dir, BUSY_FILE));
  if (began === undefined) return;
  const gitDir = resolve(dir, await gitIn(dir).revparse("--git-common-dir"));
  const isLeft = (path: string): boolean => {
    const made = modifiedAt(path);
    return made !== undefined && made >= began && made <= began + COMMAND_MS;
  };
  for (const path of globSync("**/*.lock", { cwd: gitDir, absolute: true, ignore: "objects/**" })) {
    const patience = Math.min(Date.now(), modifiedAt(path) ?? 0) + ORPHAN_MS;
    while (isLeft(path) && Date.now() < patience) await setTimeout(50);
    if (isLeft(path)) rmSync(path, { force: true });
  }
  rmSync(join(dir, BUSY_FILE));
}

function modifiedAt(path: string): number | undefined {
  return statSync(path, { throwIfNoEntry: false })?.mtimeMs;
}
