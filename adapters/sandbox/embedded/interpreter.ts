import { setTimeout } from "node:timers/promises";
import {
  Bash,
  type BashExecResult,
  type BashOptions,
  type FsEntry,
  InMemoryFs,
  parse,
  type StatementNode,
} from "just-bash";
import { messageOf } from "../../../kernel/support/errors.ts";
import { capped } from "../output.ts";
import { type Files, MAX_FILES_BYTES } from "./files.ts";
import type { Invocation, Outcome, Shell } from "./invocation.ts";
import { MENDED } from "./mended.ts";

/** The private parts of just-bash that make it act as a terminal. The conformance tests fail if they change. */
interface Internals {
  fs: {
    data: Map<string, FsEntry>;
    setEntry(path: string, entry: FsEntry): void;
    resolvePathWithSymlinks(path: string): string;
  };
  state: { exportedVars: Set<string>; lastExitCode: number; functions: Shell["functions"] };
  limits: { maxCommandCount: number };
}

/** `/bin`, `/dev` and the like. Making them takes most of a new shell's time, so it is done once. */
const systemFiles = (new Bash({ cwd: "/" }) as unknown as Internals).fs.data;
const [merging] = parse("{ :; } 2>&1").statements as [StatementNode];

export async function interpret({ command, files, shell, waitSeconds, limitMs }: Invocation): Promise<Outcome> {
  const deadline = performance.now() + limitMs;
  let secondsLeft = waitSeconds;
  const bash = shellWith(files, {
    cwd: shell.cwd,
    env: shell.exported,
    executionLimits: { maxExecutionTimeMs: limitMs },
    async sleep(ms) {
      secondsLeft -= ms / 1000;
      // Unlike an abort, a limit keeps what was printed so far.
      if (secondsLeft < 0) limits.maxCommandCount = 0;
      // Files written on either side of a sleep must differ in their dates.
      else await setTimeout(Math.min(ms, 2));
    },
  });
  const { fs, state, limits } = bash as unknown as Internals;
  const functions = new Map(shell.functions);
  state.lastExitCode = shell.lastStatus;
  state.functions = shell.functions;
  actAsTerminal(bash, functions);

  const { stdout, stderr, exitCode, env } = await bash
    .exec(command, { env: shell.unexported, rawScript: true })
    .catch((error): BashExecResult => {
      const env = { ...shell.exported, ...shell.unexported };
      return { stdout: "", stderr: `bash: ${messageOf(error)}\n`, exitCode: 1, env };
    });
  const isCut = secondsLeft < 0 || (exitCode === 124 && performance.now() >= deadline);
  const next: Shell = { cwd: env.PWD ?? shell.cwd, exported: {}, unexported: {}, lastStatus: exitCode, functions };
  for (const [name, value] of Object.entries(env)) {
    (state.exportedVars.has(name) ? next.exported : next.unexported)[name] = value;
  }
  return {
    output: capped(isCut ? stdout : stdout + stderr),
    exitCode: isCut ? undefined : exitCode,
    files: ownFiles(fs.data),
    shell: next,
  };
}

/** A new shell for each invocation, because one that is used again keeps some of its last user's state. */
function shellWith(files: Files, options: BashOptions): Bash {
  const memory = new InMemoryFs(undefined, { maxTotalBytes: MAX_FILES_BYTES });
  const { writeFileSync } = memory;
  memory.writeFileSync = () => {};
  const bash = new Bash({ ...options, fs: memory, customCommands: MENDED, processInfo: { uid: 0, gid: 0 } });
  const { fs } = bash as unknown as Internals;
  // just-bash would put a new file in the place of a link, and drop an old file's mode.
  memory.writeFileSync = (path, content, options, metadata) => {
    const real = fs.data.get(path)?.type === "symlink" ? fs.resolvePathWithSymlinks(path) : path;
    writeFileSync.call(memory, real, content, options, { mode: fs.data.get(real)?.mode, ...metadata });
  };
  const setEntry = fs.setEntry.bind(fs);
  for (const [path, entry] of systemFiles) fs.data.set(path, { ...entry });
  for (const [path, entry] of files) setEntry(path, entry);
  fs.setEntry = (path, entry) => path !== "/dev/null" && setEntry(path, entry);
  return bash;
}

/** just-bash forgets functions and keeps errors apart from output. This notes the first and joins the second. */
function actAsTerminal(bash: Bash, functions: Shell["functions"]): void {
  let isNested = false;
  bash.registerTransformPlugin({
    name: "terminal",
    transform({ ast }) {
      if (isNested) return { ast };
      isNested = true;
      for (const node of ast.statements.flatMap(({ pipelines }) => pipelines[0]?.commands ?? [])) {
        if (node.type === "FunctionDef") functions.set(node.name, node);
      }
      return { ast: { ...ast, statements: ast.statements.map(withErrorsMerged) } };
    },
  });
}

function withErrorsMerged(statement: StatementNode): StatementNode {
  const pipelines = merging.pipelines.map((pipeline) => ({
    ...pipeline,
    commands: pipeline.commands.map((group) => (group.type === "Group" ? { ...group, body: [statement] } : group)),
  }));
  return { ...merging, pipelines };
}

function ownFiles(all: Map<string, FsEntry>): Files {
  const own: Files = new Map();
  for (const [path, entry] of all) {
    if (!("lazy" in entry) && (entry.type === "directory" || !systemFiles.has(path))) own.set(path, entry);
  }
  return own;
}
