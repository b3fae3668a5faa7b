import { readFileSync, readlinkSync } from "node:fs";
import { posix } from "node:path";
import type { DirectoryEntry, FileEntry, SymlinkEntry } from "just-bash";
import { MIB } from "../../../kernel/support/files.ts";
import type { FolderEntry } from "../../../kernel/task/folder.ts";
import type { Change } from "../fingerprint.ts";

export type Entry = FileEntry | DirectoryEntry | SymlinkEntry;

/** A sandbox's files by absolute path, as just-bash keeps them. Entries are replaced, never changed. */
export type Files = Map<string, Entry>;

export const MAX_FILES_BYTES: number = 256 * MIB;
const MAX_LINKS = 40;

export function putFolder(files: Files, path: string): void {
  for (let dir = path; !files.has(dir); dir = posix.dirname(dir)) {
    files.set(dir, { type: "directory", mode: 0o755, mtime: new Date() });
  }
}

export function putFile(files: Files, path: string, content: Uint8Array, mode: number = 0o644): void {
  putFolder(files, posix.dirname(path));
  // A small Buffer is a view of a shared pool, and all of the pool would be copied to a worker.
  files.set(path, { type: "file", content: new Uint8Array(content), mode, mtime: new Date() });
}

/** Copies entries of a host folder to below `target`. */
export function putEntries(files: Files, target: string, entries: readonly FolderEntry[]): void {
  putFolder(files, target);
  for (const { path: relative, hostPath, stats } of entries) {
    const path = posix.join(target, relative);
    if (stats.isDirectory()) putFolder(files, path);
    if (stats.isFile()) putFile(files, path, readFileSync(hostPath), stats.mode & 0o777);
    if (stats.isSymbolicLink()) {
      files.set(path, { type: "symlink", target: readlinkSync(hostPath), mode: 0o777, mtime: new Date() });
    }
  }
}

export function contentAt(files: Files, path: string): Buffer | undefined {
  const entry = files.get(realPath(files, path));
  return entry?.type === "file" ? bytesOf(entry) : undefined;
}

export function changesBetween(before: Files, after: Files): Change[] {
  const removed = [...before.keys()].filter((path) => !after.has(path));
  const changed = [...after].filter(([path, entry]) => {
    const old = before.get(path);
    return !old || kindOf(old) !== kindOf(entry) || !bytesOf(old).equals(bytesOf(entry));
  });
  return [
    ...removed.map((path): Change => ({ path, kind: "removed" })),
    ...changed.map(([path, entry]) => ({ path, kind: kindOf(entry), content: bytesOf(entry) })),
  ];
}

function realPath(files: Files, path: string, budget: { links: number } = { links: MAX_LINKS }): string {
  if (path === "/") return path;
  const parent = realPath(files, posix.dirname(path), budget);
  const real = posix.join(parent, posix.basename(path));
  const entry = files.get(real);
  if (entry?.type !== "symlink" || budget.links-- <= 0) return real;
  return realPath(files, posix.resolve(parent, entry.target), budget);
}

function kindOf(entry: Entry): Change["kind"] {
  if (entry.type === "file") return entry.mode & 0o100 ? "executable" : "file";
  return entry.type === "symlink" ? "link" : "folder";
}

function bytesOf(entry: Entry): Buffer {
  if (entry.type === "directory") return Buffer.alloc(0);
  return Buffer.from(entry.type === "file" ? entry.content : entry.target);
}
