import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import pLimit from "p-limit";
import { millisecondsOf } from "../../../kernel/support/format.ts";
import type { Variables } from "../../../kernel/task/task.ts";
import type { CommandResult } from "../../../modules/contract.ts";
import { type Engine, lastLines, pairs, sandboxFault } from "../engine.ts";
import { CappedOutput } from "../output.ts";
import { KILLED } from "./launch.ts";
import { Markers } from "./markers.ts";
import { quote, scriptArguments } from "./quote.ts";

export interface Reply {
  status: number;
  output: Buffer;
}

export interface RequestOptions {
  /** The script's standard input. */
  input?: Buffer;
  /** Takes the output as it comes, in place of the reply. */
  onOutput?: (bytes: Buffer) => void;
}

/** A channel that is silent for this long past a command's own limit is dead. */
const PATIENCE_SECONDS = 300;
/** A shell that a signal killed has a status above this. */
const SIGNALLED = 128;

/** Reads a length, then a script of that length, and runs it. A signal that would end the loop is ignored. */
const SERVER = scriptArguments(`trap : TERM INT HUP PIPE; exec 8>&2 2>/dev/null; cd /
  while read -r size && LC_ALL=C read -r -N "$size" script; do eval "$script"; done`);

/**
 * A long-lived shell in a container, which runs Lorimer's own scripts at no cost of an engine process each.
 * Replies come on its standard output. Its standard error, descriptor 8 in scripts, is free to carry a terminal.
 */
export class Channel {
  /** Settles when the engine's client has exited. */
  readonly endedCleanly: Promise<boolean>;
  isOpen = true;
  /** Whether the engine's client ended of itself, and not because the shell was closed or killed. */
  isBroken = false;
  onSideOutput: (bytes: Buffer) => void = (bytes) => {
    this.complaint = (this.complaint + bytes).slice(-2000);
  };
  private complaint = "";
  private readonly child: ChildProcessWithoutNullStreams;
  private readonly inTurn = pLimit(1);
  private pending?: { onOutput(bytes: Buffer): void; end(status?: number): void };
  private readonly markers = new Markers(
    (bytes) => this.pending?.onOutput(bytes),
    ([status]) => this.pending?.end(Number(status)),
  );

  /** `args` start the engine's `run` or `exec`, and `target` is its image or container. */
  constructor(engine: Engine, args: readonly string[], target: string) {
    this.child = spawnClient(engine, [...args, "--detach-keys=", "--env", SERVER.env, target, ...SERVER.command]);
    this.child.stdout.on("data", (chunk) => this.markers.feed(chunk));
    this.child.stderr.on("data", (chunk) => this.onSideOutput(chunk));
    this.endedCleanly = new Promise((resolve) => {
      this.child.on("close", (code) => {
        this.isBroken = this.isOpen && (code ?? 0) <= SIGNALLED;
        this.isOpen = false;
        this.pending?.end();
        resolve(code === 0);
      });
    });
  }

  /** Runs a script in the channel's own shell. */
  request(script: string, { input, onOutput }: RequestOptions = {}): Promise<Reply> {
    // All of the input must be taken, or the rest would be read as the next script.
    const fed = input
      ? `head -c ${input.length} | { (${script}); status=$?; cat >/dev/null; exit $status; }`
      : `{ ${script}\n} </dev/null`;
    return this.inTurn(async () => {
      const chunks: Buffer[] = [];
      const status = await this.send(
        `${fed}; ${this.markers.print("$?")}`,
        onOutput ?? ((bytes) => chunks.push(bytes)),
        0,
        input,
      );
      return { status, output: Buffer.concat(chunks) };
    });
  }

  /**
   * Runs a command in a fresh shell. Its output passes through a relay, which is swapped for a drain once the command
   * has ended: what it left in the background then neither holds up the reply nor dies of a closed pipe.
   */
  exec(command: string, cwd: string, env: Variables, timeoutSeconds: number): Promise<CommandResult> {
    const limitMs = millisecondsOf(timeoutSeconds);
    const exports = pairs(env).map((pair) => `export ${quote(pair)};`);
    const run = `timeout -s KILL ${limitMs / 1000} bash -c ${quote(command)} </dev/null 2>&1 7>&- 8>&-`;
    const start = `exec 5< <(cd ${quote(cwd)}; ${exports.join(" ")} ${run}; ${this.markers.print("$?")}); cat <&5 & relay=$!`;
    const finish = `kill -9 $relay; wait $relay; cat <&5 >/dev/null & exec 5<&-; ${this.markers.print("0")}`;
    return this.inTurn(async () => {
      const captured = new CappedOutput();
      const startedAt = performance.now();
      const exitCode = await this.send(start, (bytes) => captured.add(bytes), timeoutSeconds);
      const timedOut = exitCode === KILLED && performance.now() - startedAt >= limitMs;
      await this.send(finish, () => {}, 0);
      return timedOut ? { output: captured.take(), running: true } : { output: captured.take(), exitCode };
    });
  }

  /** The shell ends at the end of its input, and with it a container whose first process it is. */
  close(): void {
    this.isOpen = false;
    this.child.stdin.end();
  }

  kill(): void {
    this.isOpen = false;
    this.child.kill("SIGKILL");
  }

  private send(script: string, onOutput: (bytes: Buffer) => void, seconds: number, input?: Buffer): Promise<number> {
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => this.kill(), millisecondsOf(seconds + PATIENCE_SECONDS));
      const end = (status?: number): void => {
        clearTimeout(timer);
        this.pending = undefined;
        if (status !== undefined) resolve(status);
        else reject(sandboxFault(`The container stopped answering. ${lastLines(this.complaint)}`.trim()));
      };
      if (!this.isOpen) return end();
      this.pending = { onOutput, end };
      this.child.stdin.write(`${Buffer.byteLength(script)}\n${script}`);
      if (input) this.child.stdin.write(input);
    });
  }
}

/** In a process group of its own, so that the user's Ctrl-C reaches Lorimer and not the containers. */
export function spawnClient({ command }: Engine, args: readonly string[]): ChildProcessWithoutNullStreams {
  const child = spawn(command, args, { detached: true });
  // Either failure also shows as the child's close.
  child.on("error", () => {}).stdin.on("error", () => {});
  return child;
}
