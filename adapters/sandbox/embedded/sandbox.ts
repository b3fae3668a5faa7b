import { posix } from "node:path";
import pLimit from "p-limit";
import {
  type ExecOptions,
  MAX_READ_BYTES,
  type Sandbox,
  type SandboxState,
  tooLarge,
} from "../../../kernel/sandbox/sandbox.ts";
import { listUpload } from "../../../kernel/task/folder.ts";
import type { Variables } from "../../../kernel/task/task.ts";
import type { CommandResult, TerminalAction } from "../../../modules/contract.ts";
import { digestOf, fingerprintOf } from "../fingerprint.ts";
import { resolveVariables } from "../variables.ts";
import { changesBetween, contentAt, type Files, putEntries, putFile } from "./files.ts";
import type { Outcome, Shell } from "./invocation.ts";
import { EmbeddedTerminal, resultOf, type Work } from "./terminal.ts";
import { runInWorker } from "./threads.ts";

/** Real time given to a command. The floor keeps a busy host from cutting one that asked for a short wait. */
const MIN_LIMIT_MS = 3000;
const MAX_LIMIT_MS = 600_000;

export class EmbeddedSandbox implements Sandbox {
  private files: Files;
  /** By name. The agent's own is "". */
  private readonly terminals = new Map<string, EmbeddedTerminal>();
  /** An invocation replaces all the files, so two at once would lose one's work. */
  private readonly inTurn = pLimit(1);
  private readonly openedAt = Date.now();

  constructor(
    private readonly initialFiles: Files,
    private readonly freshShell: Shell,
    private readonly allowed: Variables,
  ) {
    this.files = new Map(initialFiles);
  }

  terminal(action: TerminalAction, name = ""): Promise<CommandResult> {
    const terminal =
      this.terminals.get(name) ??
      new EmbeddedTerminal(this.freshShell, { files: () => this.files, run: (work) => this.run(work) });
    this.terminals.set(name, terminal);
    return this.inTurn(() => terminal.act(action));
  }

  exec(command: string, { timeoutSeconds, env = {}, likeAgent }: ExecOptions): Promise<CommandResult> {
    return this.inTurn(async () => {
      const like = (likeAgent && this.terminals.get("")?.shell) || this.freshShell;
      const exported = { ...like.exported, ...resolveVariables(env, this.allowed) };
      const shell = { ...this.freshShell, cwd: like.cwd, exported };
      return resultOf(await this.run({ command, files: this.files, shell, waitSeconds: timeoutSeconds }));
    });
  }

  write(path: string, text: string): Promise<void> {
    return this.change((files) => putFile(files, this.absolute(path), Buffer.from(text)));
  }

  upload(hostDir: string, path: string): Promise<void> {
    return this.change((files) => putEntries(files, this.absolute(path), listUpload(hostDir)));
  }

  async read(path: string, maxBytes: number = MAX_READ_BYTES): Promise<string | undefined> {
    const content = contentAt(this.files, this.absolute(path));
    if (content && content.length > maxBytes) throw tooLarge(path, maxBytes);
    return content?.toString();
  }

  async state(): Promise<SandboxState> {
    const lifetime = { from: this.openedAt, to: Date.now() };
    const digests = changesBetween(this.initialFiles, this.files).map((change) => digestOf(change, lifetime));
    return { files: fingerprintOf(digests), liveProcesses: this.waitingFiles.length > 0 };
  }

  stopAgent(): Promise<void> {
    return this.inTurn(async () => {
      for (const terminal of this.terminals.values()) terminal.interrupt();
    });
  }

  /** An unfinished command cannot outlast its phase: to run it again would undo what the next one did to the files. */
  enter(): Promise<void> {
    return this.stopAgent();
  }

  async close(): Promise<void> {}

  /** What each unfinished command will start from when it runs again. Every change of others must reach these too. */
  private get waitingFiles(): Files[] {
    return [...this.terminals.values()].flatMap(({ unfinished }) => unfinished?.invocation.files ?? []);
  }

  private async run(invocation: Work): Promise<Outcome> {
    const limitMs = Math.min(MAX_LIMIT_MS, Math.max(MIN_LIMIT_MS, Math.ceil(invocation.waitSeconds * 1000)));
    const outcome = await runInWorker({ ...invocation, limitMs });
    for (const files of this.waitingFiles) {
      for (const { path } of changesBetween(this.files, outcome.files)) {
        const entry = outcome.files.get(path);
        if (entry) files.set(path, entry);
        else files.delete(path);
      }
    }
    this.files = outcome.files;
    return outcome;
  }

  private change(apply: (files: Files) => void): Promise<void> {
    return this.inTurn(async () => {
      for (const files of [this.files, ...this.waitingFiles]) apply(files);
    });
  }

  private absolute(path: string): string {
    return posix.resolve(this.freshShell.cwd, path);
  }
}
