import { Display } from "./display.ts";
import { capped } from "./output.ts";

const TITLE_CHARACTERS = 60;

/**
 * The commands that wait for a busy terminal, and the account of which of them ran. They are held here, not in the
 * terminal's input, where the running program could swallow them and a long one would block Ctrl-C.
 */
export class TypedAhead {
  readonly display: Display = new Display();
  private readonly commands: string[] = [];
  /** What has happened since the last report: a command's last output, and the note that follows it. */
  private readonly past: { written: string; note: string }[] = [];
  private dropped: string[] = [];

  get isEmpty(): boolean {
    return this.commands.length === 0;
  }

  add(command: string): void {
    this.commands.push(command);
  }

  /** Gives the command whose turn it is. `ended` is the one before it, if its end has not been reported. */
  next(ended?: { written: string; exitCode: number }): string {
    const command = this.commands.shift() ?? "";
    if (ended) {
      const note = `[The earlier command ended with exit code ${ended.exitCode}. Now running: ${titleOf(command)}]`;
      this.past.push({ written: ended.written, note });
    }
    return command;
  }

  /** An interrupt discards what was typed ahead, as in any terminal. */
  drop(): string[] {
    const commands = this.commands.splice(0);
    this.dropped.push(...commands);
    return commands;
  }

  /** What the agent is shown, given what the present command has `written` since the last report. */
  async report(written: string, isRunning: boolean): Promise<string> {
    const notes = [
      ...this.dropped.map((command) => `[Discarded, and never run: ${titleOf(command)}]`),
      ...this.commands.map((command) => `[Not run yet. It waits for the running command to end: ${titleOf(command)}]`),
    ];
    this.dropped = [];
    let earlier = "";
    for (const { written, note } of this.past.splice(0)) {
      earlier += withNote(await this.display.show(written), note);
      this.display.clear();
    }
    const shown = await this.display.show(written);
    if (!isRunning) this.display.clear();
    return notes.reduce(withNote, earlier ? capped(earlier + shown) : shown);
  }
}

function withNote(text: string, note: string): string {
  return `${text}${text === "" || text.endsWith("\n") ? "" : "\n"}${note}\n`;
}

function titleOf(command: string): string {
  const whole = command.trim();
  const title = whole.slice(0, TITLE_CHARACTERS).replace(/\n.*/s, "");
  return title === whole ? title : `${title} ...`;
}
