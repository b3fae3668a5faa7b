import { parentPort } from "node:worker_threads";
import { Bash, type BashExecResult, type FsEntry, InMemoryFs, parse, type StatementNode } from "just-bash";
import { messageOf } from "../../support/errors.ts";
import { capped } from "../output.ts";
import type { Files } from "./files.ts";
import type { Job, Outcome, Shell } from "./job.ts";

const MAX_FILE_SYSTEM_BYTES = 256 * 1024 * 1024;

/** The private parts of just-bash that this file needs. The sandbox tests fail if they change. */
interface FsInternals {
  data: Map<string, FsEntry>;
  setEntry(path: string, entry: FsEntry): void;
}
interface BashInternals {
  state: { exportedVars: Set<string> };
}

/** `/bin`, `/dev` and the like. Making them takes most of a new shell's time, so it is done once. */
const systemFiles = (new Bash({ cwd: "/" }).fs as unknown as FsInternals).data;
const [merging] = parse("{ :; } 2>&1").statements as [StatementNode];

parentPort?.on("message", async (job: Job) => parentPort?.postMessage(await run(job)));
parentPort?.postMessage("ready");

async function run({ command, files, shell, waitSeconds, limitMs }: Job): Promise<Outcome> {
  const deadline = performance.now() + limitMs;
  const asleep = new AbortController();
  let sleptMs = 0;
  const fs = new InMemoryFs(undefined, { maxTotalBytes: MAX_FILE_SYSTEM_BYTES });
  const bash = withoutSetUp(fs, () => {
    const sleep = async (ms: number): Promise<void> => {
      sleptMs += ms;
      if (sleptMs > waitSeconds * 1000) asleep.abort();
    };
    const executionLimits = { maxExecutionTimeMs: limitMs };
    return new Bash({
      fs,
      cwd: shell.cwd,
      env: shell.exported,
      sleep,
      executionLimits,
      processInfo: { uid: 0, gid: 0 },
    });
  });
  const internals = fs as unknown as FsInternals;
  for (const [path, entry] of systemFiles) internals.data.set(path, { ...entry });
  for (const [path, entry] of files) internals.setEntry(path, entry);

  const functions = actAsTerminal(bash, shell.functions);
  const { stdout, stderr, exitCode, env } = await bash
    .exec(command, { env: shell.unexported, rawScript: true, signal: asleep.signal })
    .catch((error): BashExecResult => {
      return {
        stdout: "",
        stderr: `bash: ${messageOf(error)}\n`,
        exitCode: 1,
        env: { ...shell.exported, ...shell.unexported },
      };
    });
  const isCut = asleep.signal.aborted || (exitCode === 124 && performance.now() >= deadline);
  const { exportedVars } = (bash as unknown as BashInternals).state;
  const next: Shell = { cwd: env.PWD ?? shell.cwd, exported: {}, unexported: {}, functions };
  for (const [name, value] of Object.entries(env))
    (exportedVars.has(name) ? next.exported : next.unexported)[name] = value;
  return {
    output: capped(isCut ? stdout : stdout + stderr),
    exitCode: isCut ? undefined : exitCode,
    files: ownFiles(internals.data),
    shell: next,
  };
}

function withoutSetUp(fs: InMemoryFs, create: () => Bash): Bash {
  const { writeFileSync } = fs;
  fs.writeFileSync = () => {};
  const bash = create();
  fs.writeFileSync = writeFileSync;
  return bash;
}

/**
 * just-bash forgets functions between calls and keeps errors apart from output. This defines the earlier functions
 * again and joins the two streams statement by statement. It gives the functions, with those that the command adds.
 */
function actAsTerminal(bash: Bash, earlier: Shell["functions"]): Shell["functions"] {
  const functions = { ...earlier };
  let isNested = false;
  bash.registerTransformPlugin({
    name: "terminal",
    transform({ ast }) {
      if (isNested) return { ast };
      isNested = true;
      for (const statement of ast.statements) {
        const first = statement.pipelines[0]?.commands[0];
        if (first?.type === "FunctionDef" && statement.pipelines.length === 1) functions[first.name] = statement;
      }
      return { ast: { ...ast, statements: [...Object.values(earlier), ...ast.statements.map(merged)] } };
    },
  });
  return functions;
}

function merged(statement: StatementNode): StatementNode {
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
