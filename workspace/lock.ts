import { join } from "node:path";
import { explainFullDisk, InputError } from "../kernel/support/errors.ts";
import { holderOf, tryLock } from "../kernel/support/lock.ts";
import type { Workspace } from "./workspace.ts";

/** Runs `work` as the workspace's only writer, after clearing up what a killed one left. */
export async function withLock<T>(workspace: Omit<Workspace, "config">, work: () => Promise<T>): Promise<T> {
  const { dir, stateDir, repository } = workspace;
  const locks = locksIn(stateDir);
  try {
    const lock = tryLock(locks);
    if ("holder" in lock) {
      throw new InputError(
        `Process ${lock.holder} is working in ${dir}. Wait for it, or delete ${locks} if it is not Lorimer.`,
      );
    }
    return await repository.recover().then(work).finally(lock.release);
  } catch (error) {
    throw explainFullDisk(error, (error as NodeJS.ErrnoException).path ?? dir);
  }
}

/** Whether a command is writing to the workspace now. */
export function isBusy({ stateDir }: Workspace): boolean {
  return holderOf(locksIn(stateDir)) !== undefined;
}

function locksIn(stateDir: string): string {
  return join(stateDir, "locks");
}
