import { existsSync, mkdirSync, readdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { codeOf } from "./errors.ts";
import { hashOf } from "./hash.ts";

export type Lock = { release(): void } | { holder: number };

/** In `/proc/PID/stat`, counting from the field after the command's name. */
const FIELDS = { state: 0, startTime: 19 };

/**
 * Takes the lock that the folder `dir` stands for, or names the process that has it. Each contender leaves an empty
 * file there and then looks for the others', so a dead holder is passed over at once, and never by two at a time.
 */
export function tryLock(dir: string): Lock {
  mkdirSync(dir, { recursive: true });
  const own = entryOf(dir, process.pid) as string;
  if (readdirSync(dir).includes(own)) return { holder: process.pid };
  writeFileSync(join(dir, own), "");
  const release = (): void => {
    process.off("exit", release);
    rmSync(join(dir, own), { force: true });
  };
  process.once("exit", release);
  for (const other of readdirSync(dir).filter((name) => name !== own)) {
    const holder = Number.parseInt(other, 10);
    if (other === entryOf(dir, holder)) {
      release();
      return { holder };
    }
    rmSync(join(dir, other), { force: true, recursive: true });
  }
  return { release };
}

/** The living process that has the lock, if any. It changes nothing. */
export function holderOf(dir: string): number | undefined {
  const names = existsSync(dir) ? readdirSync(dir) : [];
  return names.map((name) => Number.parseInt(name, 10)).find((pid, index) => names[index] === entryOf(dir, pid));
}

/** The file that a process would hold the lock by, if it lives. Its id may be used again, and the folder copied. */
function entryOf(dir: string, pid: number): string | undefined {
  if (!exists(pid)) return undefined;
  const fields = statusOf(pid);
  // A killed process keeps its id until it is reaped, which in a container with no init may be never.
  if (fields[FIELDS.state] === "Z") return undefined;
  return `${pid}-${hashOf(fields[FIELDS.startTime], realpathSync.native(dir))}`;
}

function exists(pid: number): boolean {
  try {
    return pid > 0 && process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) === "EPERM";
  }
}

/** Empty on a system with no `/proc`. */
function statusOf(pid: number): string[] {
  try {
    return readFileSync(`/proc/${pid}/stat`, "utf8")
      .replace(/^.*\) /s, "")
      .split(" ");
  } catch {
    return [];
  }
}
