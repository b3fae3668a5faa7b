import { closeSync, existsSync, fsyncSync, openSync, rmSync } from "node:fs";
import { type FolderEntry, hashEntries, listFolder } from "../../kernel/task/folder.ts";

/**
 * The files of a table, by path. LanceDB keeps no checksums, and answers from a damaged file as readily as from a sound
 * one. It never changes a file that it has written, so an inventory also names one version of the table.
 */
export type Inventory = Map<string, { stamp: string; hash: string }>;

/** The one file that LanceDB does change. It does without. */
const VERSION_HINT = "_versions/latest_version_hint.json";

/** A file that has not been touched since `earlier` is not read again. */
export function inventoryOf(dir: string, earlier?: Inventory): Inventory {
  const files = filesIn(dir).filter(({ path }) => path !== VERSION_HINT);
  return new Map(
    files.map((file) => {
      const stamp = `${file.stats.size} ${file.stats.mtimeMs} ${file.stats.ctimeMs}`;
      const known = earlier?.get(file.path);
      return [file.path, known?.stamp === stamp ? known : { stamp, hash: durableHashOf(file) }];
    }),
  );
}

/** Removes what was written since, as by a command that was killed. Gives `undefined` if any file is lost or changed. */
export function returnTo(dir: string, inventory: Inventory): Inventory | undefined {
  for (const { path, hostPath } of filesIn(dir)) if (!inventory.has(path)) rmSync(hostPath);
  const present = inventoryOf(dir, inventory);
  return [...inventory].every(([path, { hash }]) => present.get(path)?.hash === hash) ? present : undefined;
}

function filesIn(dir: string): FolderEntry[] {
  return existsSync(dir) ? listFolder(dir, "keep").filter(({ stats }) => !stats.isDirectory()) : [];
}

/** Until a file is on the disk, a power cut can empty it and leave its stamp. */
function durableHashOf(file: FolderEntry): string {
  const handle = openSync(file.hostPath, "r");
  fsyncSync(handle);
  closeSync(handle);
  return hashEntries([file]);
}
