import { spawn } from "node:child_process";
import { once } from "node:events";
import {
  chmodSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  realpathSync,
  rmSync,
  symlinkSync,
  unlinkSync,
} from "node:fs";
import { homedir, tmpdir } from "node:os";
import { dirname, join, relative } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { InputError } from "../../kernel/support/errors.ts";
import { KIB } from "../../kernel/support/files.ts";
import { type Access, isWithin, type View, viewFor } from "./access.ts";
import { type Answerer, withHatch } from "./hatch.ts";
import { CONFINER } from "./sandboxes.ts";

export interface Exit {
  /** `null` if a signal ended it. */
  status: number | null;
  timedOut: boolean;
  /** The last line of its standard error. */
  lastWords: string;
}

/** A command's working folder, and the way to run it there. */
export interface Enclosure {
  dir: string;
  /** Afterwards `dir` holds only plain files and folders, so nothing that is read from it lies outside. */
  run(input: string, timeoutMinutes: number, answer?: Answerer): Promise<Exit>;
}

/** The program by which a command reaches `answer`, from its working folder. */
export const ASK = "../hatch/ask";

/** Descriptor 3 is a pipe from Lorimer. It closes however Lorimer ends, and the whole process group is then killed. */
const TETHER = `(read -r _ <&3; kill -s KILL 0) > /dev/null 2>&1 & exec "$@" 3<&-`;

/** Runs `work` with a new folder to which `command` is confined. Throws an `InputError` if it cannot be confined. */
export async function withEnclosure<T>(
  command: string,
  access: Access,
  work: (enclosure: Enclosure) => Promise<T>,
): Promise<T> {
  const [view, variables] = [viewFor(command, access), variablesOf(access)];
  refuseOpenEngine();
  const scratch = realpathSync(mkdtempSync(join(tmpdir(), "lorimer-proposal-")));
  const places = { PWD: join(scratch, "work"), HOME: join(scratch, "home"), TMPDIR: join(scratch, "tmp") };
  const env = { PATH: process.env.PATH, ...variables, ...places };
  // The outer shell stays, since a namespace's first process must reap orphans and ignores signals.
  const shell = ["/bin/sh", "-c", `/bin/sh -c "$0"; exit $?`];
  const start = (text: string, input: string, minutes: number): Promise<Exit> =>
    runTethered([...CONFINER.words(view, scratch), ...shell, text], env, input, minutes);
  try {
    for (const place of Object.values(places)) mkdirSync(place);
    linkHome(view, places.HOME);
    const { status, lastWords } = await start("true", "", 1);
    if (status !== 0) throw new InputError(`--proposer-command cannot be confined: ${lastWords}\n${CONFINER.fix}`);
    return await work({
      dir: places.PWD,
      async run(input, minutes, answer = () => "") {
        const exit = await withHatch(join(scratch, "hatch"), answer, () => start(command, input, minutes));
        // From above the working folder, which may itself have been swapped for a link.
        keepPlainFiles(scratch);
        return exit;
      },
    });
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

/** Throws what `withEnclosure` would, so that it can be known before anything is spent. */
export function checkEnclosure(command: string, access: Access): Promise<void> {
  return withEnclosure(command, access, async () => {});
}

function variablesOf({ variables }: Access): NodeJS.ProcessEnv {
  const unset = variables.find((name) => process.env[name] === undefined);
  // Only the name is shown, since NAME=VALUE is an easy slip.
  if (unset !== undefined) throw new InputError(`--proposer-env: export ${unset.split("=")[0]}, and give its name.`);
  return Object.fromEntries(variables.map((name) => [name, process.env[name]]));
}

/** The command shares the host's network, and whoever can talk to a container engine can mount any folder. */
function refuseOpenEngine(): void {
  const name = ["DOCKER_HOST", "CONTAINER_HOST"].find((one) => process.env[one]?.startsWith("tcp:"));
  if (!name || process.env.DOCKER_TLS_VERIFY) return;
  throw new InputError(
    `--proposer-command could reach the container engine at ${name}. Serve it on a Unix socket, over SSH or with TLS.`,
  );
}

/** What it may see of the user's home is at the same place in its own. */
function linkHome({ names }: View, home: string): void {
  for (const name of names.filter((path) => isWithin(path, homedir())).sort()) {
    const link = join(home, relative(homedir(), name));
    if (existsSync(link)) continue;
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(name, link);
  }
}

async function runTethered(words: string[], env: NodeJS.ProcessEnv, input: string, minutes: number): Promise<Exit> {
  const child = spawn("/bin/sh", ["-c", TETHER, "sh", ...words], {
    cwd: env.PWD,
    env,
    detached: true,
    stdio: ["pipe", "ignore", "pipe", "pipe"],
  });
  let stderr = "";
  child.stderr?.setEncoding("utf8").on("data", (text: string) => {
    stderr = (stderr + text).slice(-16 * KIB);
  });
  child.stdin?.on("error", () => {}).end(input);
  const letGo = (): void => void child.stdio[3]?.destroy();
  const deadline = AbortSignal.timeout(minutes * 60_000);
  deadline.addEventListener("abort", letGo);
  const [status] = await once(child.on("exit", letGo), "close");
  const lastWords = stripVTControlCharacters(stderr).trim().split("\n").at(-1)?.slice(0, 300) ?? "";
  return { status, timedOut: deadline.aborted, lastWords };
}

function keepPlainFiles(dir: string): void {
  // Package caches make their folders read-only.
  chmodSync(dir, 0o700);
  for (const entry of readdirSync(dir, { withFileTypes: true })) {
    if (entry.isDirectory()) keepPlainFiles(join(dir, entry.name));
    else if (!entry.isFile()) unlinkSync(join(dir, entry.name));
  }
}
