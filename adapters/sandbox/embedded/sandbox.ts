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
import { TypedAhead } from "../typed-ahead.ts";
import { resolveVariables } from "../variables.ts";
import { changesBetween, contentAt, type Files, putEntries, putFile } from "./files.ts";
import type { Invocation, Outcome, Shell } from "./invocation.ts";
import { runInWorker } from "./threads.ts";

/** Real time given to a command. The floor keeps a busy host from cutting one that asked for a short wait. */
const MIN_LIMIT_MS = 3000;
const MAX_LIMIT_MS = 600_000;
const CTRL_C = "\x03";
const INTERRUPTED: CommandResult = { output: "", exitCode: 130 };

/** A command that outlasted its wait. Nothing runs between calls: waiting on runs it again from its start, for longer. */
interface Unfinished {
  invocation: Omit<Invocation, "limitMs">;
  shown: number;
}

export class EmbeddedSandbox implements Sandbox {
  private files: Files;
  private shell: Shell;
  private unfinished?: Unfinished;
  private readonly ahead = new TypedAhead();
  /** What was typed at the prompt and not yet entered. */
  private halfLine = "";
  /** An invocation replaces all the files, so two at once would lose one's work. */
  private readonly inTurn = pLimit(1);
  private readonly openedAt = Date.now();

  constructor(
    private readonly initialFiles: Files,
    private readonly freshShell: Shell,
    private readonly allowed: Variables,
  ) {
    this.files = new Map(initialFiles);
    this.shell = freshShell;
  }

  terminal(action: TerminalAction): Promise<CommandResult> {
    return this.inTurn(async () => {
      const interrupts = action.type === "command" ? !action.typeAhead : action.keys.includes(CTRL_C);
      if (interrupts) this.interrupt();
      if (action.type === "command") {
        this.halfLine = "";
        this.ahead.add(action.command);
      } else if (!this.unfinished) this.type(action.keys);
      const result = (await this.work(action.waitSeconds)) ?? (interrupts ? INTERRUPTED : { output: "" });
      return { ...result, output: await this.ahead.report(result.output, result.running ?? false) };
    });
  }

  exec(command: string, { timeoutSeconds, env = {} }: ExecOptions): Promise<CommandResult> {
    return this.inTurn(async () => {
      const exported = { ...this.freshShell.exported, ...resolveVariables(env, this.allowed) };
      const shell = { ...this.freshShell, exported };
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
    return { files: fingerprintOf(digests), liveProcesses: this.unfinished !== undefined };
  }

  stopAgent(): Promise<void> {
    return this.inTurn(async () => this.interrupt());
  }

  /** An unfinished command cannot outlast its phase: to run it again would undo what the next one did to the files. */
  enter(): Promise<void> {
    return this.stopAgent();
  }

  async close(): Promise<void> {}

  private interrupt(): void {
    this.unfinished = undefined;
    this.ahead.drop();
    this.ahead.display.clear();
  }

  private type(keys: string): void {
    const typed = (this.halfLine + keys).replaceAll("\r", "\n").split(CTRL_C).at(-1) ?? "";
    const entered = typed.slice(0, typed.lastIndexOf("\n") + 1);
    this.halfLine = typed.slice(entered.length);
    if (entered.trim()) this.ahead.add(entered);
  }

  /** Goes on with the unfinished command, then with those that wait. Gives `undefined` if there was none. */
  private async work(waitSeconds: number): Promise<CommandResult | undefined> {
    let result: CommandResult | undefined;
    if (this.unfinished) {
      const { invocation, shown } = this.unfinished;
      this.unfinished = undefined;
      result = await this.advance({
        invocation: { ...invocation, waitSeconds: invocation.waitSeconds + waitSeconds },
        shown,
      });
    }
    while (!result?.running && !this.ahead.isEmpty) {
      const command = this.ahead.next(result && { written: result.output, exitCode: result.exitCode ?? 0 });
      result = await this.advance({
        invocation: { command, files: this.files, shell: this.shell, waitSeconds },
        shown: 0,
      });
    }
    return result;
  }

  private async advance({ invocation, shown }: Unfinished): Promise<CommandResult> {
    const outcome = await this.run(invocation);
    if (outcome.exitCode === undefined) this.unfinished = { invocation, shown: outcome.output.length };
    else this.shell = outcome.shell;
    return { ...resultOf(outcome), output: outcome.output.slice(shown) };
  }

  private async run(invocation: Omit<Invocation, "limitMs">): Promise<Outcome> {
    const limitMs = Math.min(MAX_LIMIT_MS, Math.max(MIN_LIMIT_MS, Math.ceil(invocation.waitSeconds * 1000)));
    const outcome = await runInWorker({ ...invocation, limitMs });
    this.files = outcome.files;
    return outcome;
  }

  /** The change must outlast a second run of an unfinished command. */
  private change(apply: (files: Files) => void): Promise<void> {
    return this.inTurn(async () => {
      apply(this.files);
      if (this.unfinished) apply(this.unfinished.invocation.files);
    });
  }

  private absolute(path: string): string {
    return posix.resolve(this.freshShell.cwd, path);
  }
}

function resultOf({ output, exitCode }: Outcome): CommandResult {
  return exitCode === undefined ? { output, running: true } : { output, exitCode };
}
