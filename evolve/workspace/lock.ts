import { existsSync, linkSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { InputError } from "../../kernel/support/errors.ts";
import type { Workspace } from "./workspace.ts";

/**
 * Runs `work` as the workspace's only writer. The lock names a process and not a time, so a killed command's lock
 * is taken over at once, and a busy one's never.
 */
export async function withLock<T>({ dir, stateDir }: Workspace, work: () => Promise<T>): Promise<T> {
  const path = join(stateDir, "lock");
  mkdirSync(stateDir, { recursive: true });
  while (!tryLock(path)) {
    const holder = Number(readFileSync(path, { encoding: "utf8", flag: "a+" }));
    if (isAlive(holder)) {
      throw new InputError(
        `Process ${holder} is working in ${dir}. Wait for it, or delete ${path} if it is not Lorimer.`,
      );
    }
    rmSync(path, { force: true });
  }
  const release = (): void => rmSync(path, { force: true });
  process.once("exit", release);
  try {
    return await work();
  } finally {
    process.off("exit", release);
    release();
  }
}

/** A link appears with its content or not at all. */
function tryLock(path: string): boolean {
  const draft = `${path}.${process.pid}`;
  writeFileSync(draft, `${process.pid}`);
  try {
    linkSync(draft, path);
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "EEXIST") return false;
    throw error;
  } finally {
    rmSync(draft);
  }
}

function isAlive(pid: number): boolean {
  try {
    return pid > 0 && process.kill(pid, 0) && !isZombie(pid);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}

/** A killed process keeps its id until it is reaped, which in a container with no init may be never. */
function isZombie(pid: number): boolean {
  const path = `/proc/${pid}/status`;
  return existsSync(path) && /^State:\s+Z/m.test(readFileSync(path, "utf8"));
}
