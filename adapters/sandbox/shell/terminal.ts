import pLimit from "p-limit";
import { millisecondsOf } from "../../../kernel/support/format.ts";
import type { CommandResult, TerminalAction } from "../../../modules/contract.ts";
import { Display } from "../display.ts";
import { lastLines, sandboxFault } from "../engine.ts";
import { CappedOutput } from "../output.ts";
import { TypedAhead } from "../typed-ahead.ts";
import { awaitsTyping, killCommand, killForeground } from "./foreground.ts";
import { commandLine, KILLED, launchScript, SHELL_STATE, withoutEcho } from "./launch.ts";
import { type Login, loginOf } from "./login.ts";
import { Markers } from "./markers.ts";
import { quote } from "./quote.ts";

/** A pseudo-terminal in a container. */
export interface Pty {
  write(keys: string): void;
  /** Set where nothing is sent or heard unasked. Sends the keys, and waits up to `seconds` for a marker. */
  poll?(seconds: number): Promise<void>;
  close(): void;
}

export interface PtyHost {
  workdir: string;
  /** Runs `script` on a new pseudo-terminal. */
  openPty(script: string, onOutput: (bytes: Buffer) => void, onClose: () => void): Promise<Pty>;
  /** Runs a script beside the terminal, and gives its output. Throws if the container is gone. */
  runBeside(script: string): Promise<string>;
  /** Throws if the container, or the way to it, was lost. Left out where every poll would throw. */
  confirmAlive?(): Promise<void>;
}

const CTRL_C = "\x03";
const ERASE_LINE = "\x15\n";
const GREETING_CHARACTERS = 4000;
const START_SECONDS = 120;
/** How long a program has to obey Ctrl-C before it is killed. */
const INTERRUPT_SECONDS = 2;
const PROBES = 8;
const FIRST_LOOK_SECONDS = 1;
const NEW_SHELL = "\n[The shell ended. A new one has started in the task's working directory.]\n";

/** The agent's interactive bash. It prints a marker in place of a prompt, so a command's end is known at once. */
export class Terminal {
  private pty?: Pty;
  private readonly output = new CappedOutput();
  private readonly ahead = new TypedAhead();
  private state: "starting" | "idle" | "busy" = "starting";
  private serial = 0;
  /** A prompt with a lower serial than this is left over from earlier input. */
  private awaited = 0;
  private unreportedExit?: number;
  /** The last keys since a command. They can leave half a line, or whole ones that the shell has yet to run. */
  private typed = "";
  private isEchoing = false;
  private shellPid = 0;
  private login?: Login;
  /** A shell that took another's place has read no profile, and gets the first one's variables with its first command. */
  private lacksVariables = false;
  private command = "";
  /** The process id of the last job that was put in the background before the present command. */
  private lastJob = 0;
  private wake: () => void = () => {};
  private readonly inTurn = pLimit(1);
  private stops = 0;

  constructor(private readonly host: PtyHost) {}

  get isBusy(): boolean {
    return this.state === "busy";
  }

  /** The shell's process id in the container, once it is up. */
  pid(): Promise<number> {
    return this.inTurn(() => this.ready()).then(() => this.shellPid);
  }

  /** Commands that give another shell this one's greeting and first variables, or those and the directory of `now`. */
  async environment(now = false): Promise<string> {
    if (!this.login) await this.pid();
    const greeting = await new Display().show(this.login?.greeting.slice(-GREETING_CHARACTERS) ?? "");
    const state = `${SHELL_STATE}${this.shellPid}`;
    const isChanged = now && !this.lacksVariables;
    const latest = isChanged ? `[ -s ${state} ] && { unset $(compgen -e); . ${state}; } 2>/dev/null; ` : "";
    return `${this.login?.exports}${latest}LORIMER_GREETING=${quote(greeting)}; `;
  }

  act(action: TerminalAction): Promise<CommandResult> {
    const { stops } = this;
    return this.inTurn(async () => {
      await this.ready();
      if (this.isBusy) await this.pty?.poll?.(0);
      if (action.type === "command" && !action.typeAhead) await this.interrupt();
      if (stops !== this.stops) return { output: "" };
      if (action.type === "command") {
        this.ahead.add(action.command);
        this.runNext();
      } else if (action.keys) this.type(action.keys);
      await this.waitFor(() => this.hasEnded || stops !== this.stops, action.waitSeconds);
      // The harness must not take the engine's death for its command's result.
      if (this.state === "starting" || this.unreportedExit === KILLED) await this.host.confirmAlive?.();
      return this.report();
    });
  }

  /** Kills the foreground command with its workers, and ends any wait for it. */
  stop(): Promise<void> {
    this.stops++;
    this.ahead.drop();
    this.wake();
    return this.inTurn(async () => {
      if (this.isBusy) await this.pty?.poll?.(0);
      if (!this.isBusy) return;
      await this.host.runBeside(killCommand(this.shellPid, /\bwait\b/.test(this.command) ? this.lastJob : undefined));
      if (!(await this.until(() => !this.isBusy, INTERRUPT_SECONDS))) await this.interrupt();
    });
  }

  /** Hands the waiting commands to the shell itself, for a terminal that will not be polled again. */
  leave(): Promise<void> {
    return this.inTurn(async () => {
      if (this.ahead.isEmpty) return;
      for (const command of this.ahead.drop()) this.run(command);
      await this.pty?.poll?.(0);
    });
  }

  close(): void {
    this.stops++;
    this.pty?.close();
    this.wake();
  }

  private get hasEnded(): boolean {
    return this.unreportedExit !== undefined && this.ahead.isEmpty;
  }

  /** Gives up early on a program that waits to be typed to, since nothing will type until this returns. */
  private async waitFor(isMet: () => boolean, seconds: number): Promise<void> {
    const end = performance.now() + 1000 * seconds;
    const left = (): number => Math.max(0, end - performance.now()) / 1000;
    for (let pause = FIRST_LOOK_SECONDS; pause < left(); pause *= 2) {
      if (await this.until(isMet, pause)) return;
      const { serial } = this;
      if (!this.isBusy || (await this.host.runBeside(awaitsTyping(this.shellPid))).trim() !== "yes") continue;
      // The shell reads its input too, once a command has ended. Its prompt is then on the way.
      if ((await this.until(isMet, Math.min(left(), FIRST_LOOK_SECONDS))) || serial === this.serial) return;
    }
    await this.until(isMet, left());
  }

  private async report(): Promise<CommandResult> {
    if (this.hasEnded) {
      const exitCode = this.unreportedExit;
      this.unreportedExit = undefined;
      return { output: await this.ahead.report(this.takeOutput(), false), exitCode };
    }
    const running = this.isBusy || !this.ahead.isEmpty;
    const output = await this.ahead.report(this.takeOutput(), running);
    return running ? { output, running } : { output };
  }

  private runNext(): void {
    if (this.state !== "idle" || this.ahead.isEmpty) return;
    const exitCode = this.unreportedExit;
    this.command = this.ahead.next(exitCode === undefined ? undefined : { written: this.takeOutput(), exitCode });
    if (this.typed) this.pty?.write(ERASE_LINE);
    this.run(this.lacksVariables ? `${this.login?.exports}${this.command}` : this.command);
    this.typed = "";
    this.lacksVariables = false;
  }

  private takeOutput(): string {
    const shown = this.output.take();
    const output = withoutEcho(shown);
    this.isEchoing = output !== shown;
    return output;
  }

  private run(command: string): void {
    this.state = "busy";
    this.unreportedExit = undefined;
    this.awaited = ++this.serial;
    this.pty?.write(commandLine(command, this.awaited, this.isEchoing));
  }

  private type(keys: string): void {
    if (/[\r\n]/.test(keys)) this.state = "busy";
    if (keys.includes(CTRL_C)) this.ahead.drop();
    this.typed = keys;
    this.unreportedExit = undefined;
    this.pty?.write(this.ahead.display.encode(keys));
  }

  /** Tries Ctrl-C, then kills the foreground job, then the shell, then gives up on the terminal. */
  private async interrupt(): Promise<void> {
    this.ahead.drop();
    this.ahead.display.clear();
    this.unreportedExit = undefined;
    if (!this.pty || !(this.isBusy || this.typed)) return;
    const { pty, host, shellPid } = this;
    const measures = [
      () => pty.write(CTRL_C),
      () => host.runBeside(killForeground(shellPid)),
      () => host.runBeside(`${killForeground(shellPid)}; kill -9 ${shellPid}`),
      () => this.lose(pty),
    ];
    this.state = "busy";
    this.typed = "";
    for (const measure of measures) {
      // Ctrl-C may discard a command that the shell has yet to read, so any prompt will do.
      this.awaited = 0;
      await measure();
      if ((await this.until(() => !this.isBusy, INTERRUPT_SECONDS)) && (await this.isListening())) break;
    }
    this.unreportedExit = undefined;
    // The shell answers Ctrl-C with an empty line.
    this.output.add(Buffer.from(this.output.take().replace(/^\n+$/, "")));
  }

  /** A Ctrl-C that comes just as a command ends makes the shell drop its next line, so that line is an empty command. */
  private async isListening(): Promise<boolean> {
    await this.ready();
    this.run(":");
    for (let tries = 0; tries < PROBES; tries++) {
      if (await this.until(() => !this.isBusy, INTERRUPT_SECONDS / PROBES)) return this.ready().then(() => true);
      this.pty?.write(commandLine(":", this.awaited, this.isEchoing));
    }
    return false;
  }

  private async ready(): Promise<void> {
    if (!this.pty) {
      const markers = new Markers(
        (bytes) => this.output.add(bytes),
        (words) => this.hear(words),
      );
      this.state = "starting";
      const pty: Pty = await this.host.openPty(
        launchScript(markers, this.host.workdir, this.shellPid === 0),
        (bytes) => markers.feed(bytes),
        () => this.lose(pty),
      );
      this.pty = pty;
    }
    await this.until(() => this.state !== "starting" || !this.pty, START_SECONDS);
    if (this.state === "starting") throw sandboxFault(`The terminal did not start. ${lastLines(this.output.take())}`);
  }

  private hear([event, status, serial, pid, lastJob, hasUnreadInput]: string[]): void {
    if (event === "exit") this.noteExit(Number(status));
    else if (this.state === "starting") {
      this.lacksVariables = this.login !== undefined;
      this.login ??= loginOf(this.output.take());
      this.lastJob = 0;
      this.state = "idle";
      this.awaited = 0;
      this.shellPid = Number(pid);
    } else if (Number(serial) >= this.awaited && !(hasUnreadInput && this.typed.endsWith("\n"))) {
      this.state = "idle";
      this.unreportedExit = Number(status);
      this.lastJob = Number(lastJob);
    }
    this.runNext();
    this.wake();
  }

  private noteExit(status: number): void {
    this.output.add(Buffer.from(NEW_SHELL));
    this.state = "starting";
    this.unreportedExit = status;
  }

  private lose(pty: Pty | undefined): void {
    if (!pty || pty !== this.pty) return;
    pty.close();
    this.pty = undefined;
    this.ahead.drop();
    if (this.state !== "starting") this.noteExit(KILLED);
    this.wake();
  }

  private async until(isMet: () => boolean, seconds: number): Promise<boolean> {
    const end = performance.now() + 1000 * seconds;
    while (this.pty?.poll && !isMet()) {
      await this.pty.poll(Math.max(0, end - performance.now()) / 1000);
      if (performance.now() >= end) return isMet();
    }
    return new Promise((resolve) => {
      const timer = setTimeout(() => setImmediate(() => resolve(isMet())), millisecondsOf(seconds));
      this.wake = () => {
        if (!isMet()) return;
        clearTimeout(timer);
        resolve(true);
      };
      this.wake();
    });
  }
}
