import { InputError } from "../support/errors.ts";
import { GIB, MIB, readText, requireSmallFile, sizeName } from "../support/files.ts";
import { type FolderEntry, strayLinkAt, walkFolder } from "./folder.ts";

/** What is copied into a running sandbox passes through memory. */
export const MAX_UPLOAD_BYTES: number = GIB;
const MAX_BYTES = 16 * GIB;
const MAX_ENTRIES = 200_000;
const MAX_TEXT_BYTES = MIB;

const TEXT_FILE = /^(task\.toml|(steps\/[^/]+\/)?(instruction\.md|(environment|tests)\/Dockerfile))$/;
const LFS_POINTER = "version https://git-lfs.github.com/spec/";

/** Lists a task's folder. Throws an `InputError` at the first entry that is unfit or passes a limit. */
export function listTaskFiles(dir: string): FolderEntry[] {
  const entries: FolderEntry[] = [];
  let [bytes, uploaded] = [0, 0];
  const refuse = (excess: string, fix: string): never => {
    throw new InputError(`${dir}: over the limit of ${excess}. ${fix}`);
  };
  for (const entry of walkFolder(dir, "keep")) {
    const isBuiltIn = entry.path.startsWith("environment/");
    checkEntry(dir, entry, isBuiltIn);
    bytes += entry.stats.size;
    uploaded += isBuiltIn ? 0 : entry.stats.size;
    if (entries.push(entry) > MAX_ENTRIES)
      refuse(`${MAX_ENTRIES.toLocaleString("en")} files`, "Pack them in an archive.");
    if (bytes > MAX_BYTES) refuse(sizeName(MAX_BYTES), "Put the data in an image, and name it in docker_image.");
    if (uploaded > MAX_UPLOAD_BYTES)
      refuse(`${sizeName(MAX_UPLOAD_BYTES)} outside environment/`, "Move the data there.");
  }
  return entries;
}

function checkEntry(dir: string, { path, hostPath, stats }: FolderEntry, isBuiltIn: boolean): void {
  // The engine keeps links in a build context as links. Any other link is followed, and could hand over a host file.
  const stray = stats.isSymbolicLink() && !isBuiltIn && strayLinkAt(hostPath, dir);
  if (stray) throw new InputError(`${stray}: a link must lead to another part of the task. Put a copy in its place.`);
  if (TEXT_FILE.test(path)) requireSmallFile(hostPath, MAX_TEXT_BYTES);
  if (stats.isFile() && stats.size > 120 && stats.size < 150 && readText(hostPath).startsWith(LFS_POINTER)) {
    throw new InputError(
      `${hostPath}: this is a Git LFS pointer, not the file. Install git-lfs and fetch the task again.`,
    );
  }
}
