import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { InputError } from "../../kernel/support/errors.ts";
import { readTask } from "../../kernel/task/read.ts";
import type { Task } from "../../kernel/task/task.ts";
import { IDENTITIES, type Manifest, type Split } from "../manifest.ts";

type Entry = Manifest["tasks"][number];

/** Reads the manifest's tasks, each with the family that it records. Refuses overlapping splits and changed tasks. */
export function loadSplits(manifest: Manifest, baseDir: string): Record<Split, Task[]> {
  checkDisjoint(manifest.tasks);
  const splits: Record<Split, Task[]> = { train: [], validation: [], test: [] };
  for (const entry of manifest.tasks) splits[entry.split].push(readLocked(entry, resolve(baseDir, entry.dir)));
  return splits;
}

function checkDisjoint(entries: readonly Entry[]): void {
  for (const key of IDENTITIES) {
    const seen = new Map<string, Entry>();
    for (const entry of entries) {
      const other = seen.get(entry[key]) ?? entry;
      seen.set(entry[key], other);
      if (other === entry || (other.split === entry.split && key !== "name")) continue;
      throw new InputError(
        `The splits overlap: ${other.name} in ${other.split} and ${entry.name} in ${entry.split} have the same ${key}.\n` +
          "Keep them in one split, or run `lorimer corpus split` again.",
      );
    }
  }
}

function readLocked({ name, hash, family }: Entry, dir: string): Task {
  const task = existsSync(dir) ? readTask(dir) : undefined;
  if (task?.hash === hash) return { ...task, family };
  throw new InputError(
    `The task ${name} ${task ? "has changed" : "is gone"} since the corpus was split (${dir}).\n` +
      "Restore it, or run `lorimer corpus split` again.",
  );
}
