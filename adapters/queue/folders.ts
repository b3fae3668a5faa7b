import {
  chmodSync,
  closeSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  openSync,
  readlinkSync,
  readSync,
  rmSync,
  symlinkSync,
} from "node:fs";
import { appendFile, rename, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join, relative, sep } from "node:path";
import { create, extract } from "tar";
import { z } from "zod";
import { InputError } from "../../kernel/support/errors.ts";
import { hashEntries, isInside, listFolder, strayLinkAt } from "../../kernel/task/folder.ts";
import { readTask } from "../../kernel/task/read.ts";
import type { Environment, Task } from "../../kernel/task/task.ts";
import { type Assignment, innerPath } from "./protocol.ts";

const PIECE_BYTES = 2 << 20;

/** Unpacking would rewrite absolute links and mask modes, so both travel beside a folder's archive. */
const detailsSchema = z.object({
  modes: z.array(z.tuple([innerPath, z.int()])),
  links: z.array(z.tuple([innerPath, z.string()])),
});
const pieceSchema = z.object({ bytes: z.string(), details: detailsSchema.optional() });
type Details = z.infer<typeof detailsSchema>;
type Piece = z.infer<typeof pieceSchema>;

export type PackedTask = Pick<Assignment, "task" | "folders">;

/** The coordinator's side: names a task's folders by hash, and serves them. */
export class FolderSource {
  private readonly packed = new WeakMap<Task, PackedTask & { dirs: string[] }>();
  private readonly archives = new Map<string, Promise<Details>>();

  constructor(private readonly scratchDir: string) {}

  /** The task's own folder comes first. A task that was derived from another may have parts outside it. */
  pack(task: Task): PackedTask {
    const { dirs: _, ...packed } = this.packed.get(task) ?? this.packNow(task);
    return packed;
  }

  /** The last piece has the details. */
  async piece(task: Task, hash: string, offset: number): Promise<Piece> {
    const { dirs = [], folders = [] } = this.packed.get(task) ?? {};
    const dir = dirs[folders.indexOf(hash)];
    if (dir === undefined) throw new Error(`${task.name} has no folder ${hash}.`);
    const path = join(this.scratchDir, hash);
    const archive = this.archives.get(hash) ?? writeArchive(dir, path);
    this.archives.set(hash, archive);
    const details = await archive;
    const [file, buffer] = [openSync(path, "r"), Buffer.allocUnsafe(PIECE_BYTES)];
    const size = readSync(file, buffer, 0, PIECE_BYTES, offset);
    closeSync(file);
    return { bytes: buffer.toString("base64", 0, size), details: size < PIECE_BYTES ? details : undefined };
  }

  private packNow(task: Task): PackedTask & { dirs: string[] } {
    const [dirs, folders] = [[task.dir], [hashOfFolder(task.dir)]];
    const packed = withPaths(task, (path) => {
      let index = dirs.findIndex((dir) => `${path}${sep}`.startsWith(`${dir}${sep}`));
      if (index < 0) {
        index = dirs.push(path) - 1;
        folders.push(hashOfFolder(path));
      }
      return join(folders[index] ?? "", relative(dirs[index] ?? "", path));
    });
    this.packed.set(task, { task: packed, folders, dirs });
    return { task: packed, folders, dirs };
  }
}

/** The worker's side: fetches each folder once, and checks it against its hash. */
export class FolderCache {
  private readonly turns = new Map<string, Promise<void>>();

  constructor(private readonly dir: string) {}

  async unpack(
    { task, folders }: PackedTask,
    fetch: (hash: string, offset: number) => Promise<unknown>,
  ): Promise<Task> {
    for (const [index, hash] of folders.entries()) {
      // One job's lease may end while it fetches, and then the next takes over.
      const download = (): Promise<void> => this.download(hash, index === 0, (offset) => fetch(hash, offset));
      const turn = this.turns.get(hash)?.catch(download) ?? download();
      this.turns.set(hash, turn);
      await turn;
    }
    return withPaths(task, (packed) => {
      const path = join(this.dir, innerPath.parse(packed));
      const root = join(this.dir, folders.find((hash) => packed.startsWith(hash)) ?? "none");
      if (existsSync(path) && !isInside(path, root))
        throw new InputError(`${task.name}: ${packed} is outside the task.`);
      return path;
    });
  }

  private async download(hash: string, isTask: boolean, fetch: (offset: number) => Promise<unknown>): Promise<void> {
    const [file, dir] = [join(this.dir, `${hash}.tar`), join(this.dir, `${hash}.part`)];
    mkdirSync(dir, { recursive: true });
    try {
      let details: Details | undefined;
      for (let offset = 0; !details; offset += PIECE_BYTES) {
        const piece = pieceSchema.parse(await fetch(offset));
        await appendFile(file, piece.bytes, "base64");
        ({ details } = piece);
      }
      const filter = (_: string, entry: object): boolean => "type" in entry && entry.type !== "SymbolicLink";
      await extract({ file, cwd: dir, filter, strict: true, preserveOwner: false });
      for (const [path, mode] of details.modes) chmodSync(join(dir, path), mode & 0o777);
      for (const [path, target] of details.links)
        if (isInside(dirname(join(dir, path)), dir)) symlinkSync(target, join(dir, path));
      // Reading a task refuses the links that would hand this machine's files to a sandbox.
      if (!isTask && strayLinkAt(dir, dir)) throw new InputError(`The folder ${hash} has a link that leaves it.`);
      if ((isTask ? readTask(dir).hash : hashOfFolder(dir)) !== hash) {
        throw new InputError("A task changed on its way to the worker. Leave its files alone while a command runs.");
      }
      await rename(dir, join(this.dir, hash));
    } finally {
      for (const path of [file, dir]) await rm(path, { recursive: true, force: true });
    }
  }
}

async function writeArchive(dir: string, file: string): Promise<Details> {
  const entries = listFolder(dir, "keep");
  const plain = entries.filter(({ stats }) => stats.isFile() || stats.isDirectory());
  const links = entries.filter(({ stats }) => stats.isSymbolicLink());
  await create({ file, cwd: dir, noDirRecurse: true }, ["./.", ...plain.map(({ path }) => `./${path}`)]);
  return {
    // A folder that its owner cannot write to could not be removed.
    modes: plain.map(({ path, stats }) => [path, stats.isDirectory() ? stats.mode | 0o700 : stats.mode]),
    links: links.map(({ path, hostPath }) => [path, readlinkSync(hostPath)]),
  };
}

function hashOfFolder(dir: string): string {
  return hashEntries(listFolder(dir, "keep"));
}

/** The task with each of its host paths changed. */
function withPaths(task: Task, change: (path: string) => string): Task {
  const moved = (environment: Environment): Environment => ({ ...environment, dir: change(environment.dir) });
  const stages = task.stages.map(({ solutionDir, filesDir, verifier, ...stage }) => ({
    ...stage,
    solutionDir: solutionDir && change(solutionDir),
    filesDir: filesDir && change(filesDir),
    verifier: {
      ...verifier,
      testDirs: verifier.testDirs.map(change),
      environment: verifier.environment && moved(verifier.environment),
    },
  }));
  return { ...task, dir: change(task.dir), environment: moved(task.environment), stages: stages as Task["stages"] };
}

/** A private folder that goes when this process exits, if not before. */
export function scratchFolder(): { dir: string; remove(): void } {
  const dir = mkdtempSync(join(tmpdir(), "lorimer-queue-"));
  const remove = (): void => {
    process.off("exit", remove);
    rmSync(dir, { recursive: true, force: true });
  };
  process.on("exit", remove);
  return { dir, remove };
}
