import { isUtf8 } from "node:buffer";
import type { CommandResult, Image, Powers } from "../../modules/contract.ts";
import { MIB, sizeName } from "../support/files.ts";
import { type AgentSandbox, MAX_OUTPUT_BYTES, SCRATCH_DIR } from "./sandbox.ts";

export type FileResult = Awaited<ReturnType<Powers["read"]>>;

const MAX_FILE_BYTES = 4 * MIB;
/** Anthropic takes an image of up to 5 MB in base64. */
const MAX_IMAGE_BYTES = 3 * MIB;
const PIECE_BYTES = MAX_OUTPUT_BYTES - 1024;
/** How `split` names its first 26 pieces, which hold the largest file in base64. */
const PIECE_LETTERS = "abcdefghijklmnopqrstuvwxyz";
const MOST_SECONDS = 120;
/** A file passes through this one, since a command's text and its output are both limited. */
const TRANSFER = `${SCRATCH_DIR}/.transfer`;
const SIGNATURES: [Image["mediaType"], RegExp][] = [
  ["image/png", /^89504e470d0a1a0a/],
  ["image/jpeg", /^ffd8ff/],
  ["image/gif", /^474946383[79]61/],
  ["image/webp", /^52494646.{8}57454250/],
];

/** A whole file, or why not: never a part of one. Like all here it needs only commands, so every sandbox has it. */
export async function readFile(sandbox: AgentSandbox, path: string): Promise<FileResult> {
  const file = wordFor(path);
  const encoded = await asAgent(
    sandbox,
    `if [ ! -e ${file} ]; then echo 'there is no such file'; false
    elif [ ! -f ${file} ]; then echo 'it is not a file'; false
    elif [ ! -r ${file} ]; then echo 'permission denied'; false
    elif [ $(wc -c <${file}) -gt ${MAX_FILE_BYTES} ]; then echo '${overLimit(MAX_FILE_BYTES)}'; false
    else mkdir -p ${SCRATCH_DIR} && base64 ${file} >${TRANSFER} &&
      split -b ${PIECE_BYTES} ${TRANSFER} ${TRANSFER}. && wc -c <${TRANSFER}; fi`,
  );
  if (encoded.exitCode !== 0) return failure("read", path, encoded.output);
  const size = Number(encoded.output.trim().split("\n").at(-1));
  let base64 = "";
  for (const letter of PIECE_LETTERS.slice(0, Math.ceil(size / PIECE_BYTES))) {
    const command = `cat ${TRANSFER}.a${letter}`;
    base64 += (await sandbox.exec(command, { timeoutSeconds: MOST_SECONDS })).output;
  }
  if (base64.length !== size) return failure("read", path, "it did not arrive whole");
  return contentOf(Buffer.from(base64, "base64"), path);
}

/** Writes into the file that is there, so that its mode, its owner and links to it stay. */
export async function writeFile(sandbox: AgentSandbox, path: string, text: string): Promise<FileResult> {
  if (Buffer.byteLength(text) > MAX_FILE_BYTES) return failure("write", path, overLimit(MAX_FILE_BYTES));
  const file = wordFor(path);
  await sandbox.write(TRANSFER, text);
  const { exitCode, output } = await asAgent(
    sandbox,
    `if [ -e ${file} ] && [ ! -f ${file} ]; then echo 'it is not a file'; false
    else mkdir -p "$(dirname ${file})" && cat ${TRANSFER} >${file}; fi`,
  );
  return exitCode === 0 ? {} : failure("write", path, output);
}

export interface Checkpoint {
  id: number;
  /** Left out, the task's working directory. */
  folders?: readonly string[];
}

/** Copies the folders aside. One that holds the copies, or the system's own files, is refused. */
export function keepFolders(sandbox: AgentSandbox, checkpoint: Checkpoint, seconds: number): Promise<CommandResult> {
  const script = forEachFolder(
    checkpoint,
    (folder, copy) => `rm -rf ${copy} ${copy}.from && cd ${folder} &&
      case "$(pwd -P)/" in //|/tmp/|${SCRATCH_DIR}/*|/proc/*|/sys/*|/dev/*) false;; *) true;; esac &&
      mkdir -p ${SCRATCH_DIR} && cp -a "$(pwd -P)" ${copy} && pwd -P >${copy}.from`,
  );
  return sandbox.exec(script, { timeoutSeconds: seconds });
}

/** Nothing is removed unless every copy is there. Subfolders that stay are not made anew, since a shell may be in one. */
export function restoreFolders(sandbox: AgentSandbox, checkpoint: Checkpoint, seconds: number): Promise<CommandResult> {
  const check = forEachFolder(
    checkpoint,
    (_, copy) =>
      `[ -d ${copy} ] && from=$(cat ${copy}.from) && mkdir -p "$from" && cd "$from" && [ "$(pwd -P)" = "$from" ]`,
  );
  const restore = forEachFolder(
    checkpoint,
    (_, copy) => `cd "$(cat ${copy}.from)" && { chmod -R u+w . 2>/dev/null; true; } &&
      find . ! -type d -delete &&
      { find . -depth -type d | while IFS= read -r dir; do
        if [ -L ${copy}/"$dir" ] || [ ! -d ${copy}/"$dir" ]; then rm -rf "$dir"; fi
      done; } && cp -a ${copy}/. .`,
  );
  return sandbox.exec(`${check} && ${restore}`, { timeoutSeconds: seconds });
}

function forEachFolder({ id, folders = ["."] }: Checkpoint, script: (folder: string, copy: string) => string): string {
  return folders
    .map((folder, index) => `(${script(wordFor(folder), `${SCRATCH_DIR}/.checkpoint-${id}-${index}`)})`)
    .join(" && ");
}

/** The agent may have broken its own `PATH`. */
function asAgent(sandbox: AgentSandbox, script: string): Promise<CommandResult> {
  return sandbox.exec(`PATH=/usr/bin:/bin:$PATH; ${script}`, { timeoutSeconds: MOST_SECONDS, likeAgent: true });
}

function contentOf(bytes: Buffer, path: string): FileResult {
  const [mediaType] = SIGNATURES.find(([, signature]) => signature.test(bytes.toString("hex", 0, 12))) ?? [];
  if (!mediaType) {
    return isUtf8(bytes) ? { text: bytes.toString() } : failure("read", path, "it is neither UTF-8 text nor an image");
  }
  if (bytes.length > MAX_IMAGE_BYTES) return failure("read", path, `${overLimit(MAX_IMAGE_BYTES)} for an image`);
  return { image: { mediaType, base64: bytes.toString("base64") } };
}

/** A path as one word of the shell that no command takes for an option. Only a leading `~/` is expanded. */
function wordFor(path: string): string {
  const quoted = (text: string): string => `'${text.replaceAll("'", `'"'"'`)}'`;
  if (path.startsWith("~/")) return `"$HOME"${quoted(path.slice(1))}`;
  return quoted(path.startsWith("/") ? path : `./${path}`);
}

function overLimit(bytes: number): string {
  return `it is over the limit of ${sizeName(bytes)}`;
}

function failure(verb: string, path: string, why: string): FileResult {
  return { error: `Could not ${verb} ${path}: ${why.trim().slice(-300) || "it took too long"}.` };
}
