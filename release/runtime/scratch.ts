import { cpSync, existsSync, mkdirSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { extract } from "tar";
import { type Sandbox, SCRATCH_DIR } from "../../kernel/sandbox/sandbox.ts";
import { InfrastructureError, InputError } from "../../kernel/support/errors.ts";
import { writeText } from "../../kernel/support/files.ts";
import { readTask } from "../../kernel/task/read.ts";
import type { Task } from "../../kernel/task/task.ts";

export const DEFAULT_IMAGE = "debian:bookworm-slim";

export interface Chore {
  instruction: string;
  image: string;
  timeoutSeconds: number;
  /** A folder of the host that is copied to `/app`. */
  files?: string;
}

/** Writes one instruction as a task folder with no tests, so that a sandbox can be opened for it. */
export function taskFor({ instruction, image, timeoutSeconds, files }: Chore, dir: string): Task {
  if (!/^[\w][\w./:@-]*$/.test(image)) throw new InputError(`--image ${image} is not the name of an image.`);
  if (files && !statSync(files, { throwIfNoEntry: false })?.isDirectory())
    throw new InputError(`--files ${files} is not a folder.`);
  writeText(join(dir, "instruction.md"), instruction);
  writeText(join(dir, "task.toml"), `[metadata]\nembedded = true\n\n[agent]\ntimeout_sec = ${timeoutSeconds}\n`);
  writeText(join(dir, "environment/Dockerfile"), `FROM ${image}\nWORKDIR /app\n${files ? "COPY app/ /app/\n" : ""}`);
  if (files) cpSync(files, join(dir, "environment/app"), { recursive: true, verbatimSymlinks: true });
  return readTask(dir);
}

/** What the agent wrote must replace nothing of the user's. */
export function refuseFullFolder(dir: string): void {
  if (existsSync(dir) && readdirSync(dir).length > 0)
    throw new InputError(`--out ${dir} is not empty. Name a new folder.`);
}

/** Copies the working directory's files and folders to the host. Links stay behind, since they could point anywhere. */
export async function copyOut(sandbox: Sandbox, dir: string, scratch: string): Promise<void> {
  const packed = `${SCRATCH_DIR}/out`;
  const command = `mkdir -p ${SCRATCH_DIR} && tar -cf ${packed}.tar . && base64 ${packed}.tar > ${packed}.txt`;
  const { exitCode, output } = await sandbox.exec(command, { timeoutSeconds: 600 });
  const text = exitCode === 0 ? await sandbox.read(`${packed}.txt`) : undefined;
  if (text === undefined)
    throw new InfrastructureError("RuntimeError", `The files could not be packed: ${output.slice(-300)}`);
  const file = join(scratch, "out.tar");
  writeFileSync(file, Buffer.from(text, "base64"));
  mkdirSync(dir, { recursive: true });
  await extract({
    file,
    cwd: dir,
    preserveOwner: false,
    filter: (_, entry) => "type" in entry && /^(File|Directory)$/.test(entry.type),
  });
}
