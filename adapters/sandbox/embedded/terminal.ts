import type { CommandResult, TerminalAction } from "../../../modules/contract.ts";
import { TypedAhead } from "../typed-ahead.ts";
import type { Files } from "./files.ts";
import type { Invocation, Outcome, Shell } from "./invocation.ts";

const CTRL_C = "\x03";
const INTERRUPTED: CommandResult = { output: "", exitCode: 130 };

export type Work = Omit<Invocation, "limitMs">;

/** A command that outlasted its wait. Nothing runs between calls: waiting on runs it again from its start, for longer. */
interface Unfinished {
  invocation: Work;
  shown: number;
}

export class EmbeddedTerminal {
  unfinished?: Unfinished;
  private readonly ahead = new TypedAhead();
  /** What was typed at the prompt and not yet entered. */
  private halfLine = "";

  constructor(
    /** As at its last prompt. */
    public shell: Shell,
    private readonly host: { files(): Files; run(invocation: Work): Promise<Outcome> },
  ) {}

  async act(action: TerminalAction): Promise<CommandResult> {
    const interrupts = action.type === "command" ? !action.typeAhead : action.keys.includes(CTRL_C);
    if (interrupts) this.interrupt();
    if (action.type === "command") {
      this.halfLine = "";
      this.ahead.add(action.command);
    } else if (!this.unfinished) this.type(action.keys);
    const result = (await this.work(action.waitSeconds)) ?? (interrupts ? INTERRUPTED : { output: "" });
    return { ...result, output: await this.ahead.report(result.output, result.running ?? false) };
  }

  interrupt(): void {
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
        invocation: { command, files: this.host.files(), shell: this.shell, waitSeconds },
        shown: 0,
      });
    }
    return result;
  }

  private async advance({ invocation, shown }: Unfinished): Promise<CommandResult> {
    const outcome = await this.host.run(invocation);
    if (outcome.exitCode === undefined) this.unfinished = { invocation, shown: outcome.output.length };
    else this.shell = outcome.shell;
    return { ...resultOf(outcome), output: outcome.output.slice(shown) };
  }
}

export function resultOf({ output, exitCode }: Outcome): CommandResult {
  return exitCode === undefined ? { output, running: true } : { output, exitCode };
}
