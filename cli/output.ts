import { styleText } from "node:util";
import type { Command } from "commander";

export const CAN_REDRAW = process.stderr.isTTY && process.env.TERM !== "dumb";

/** A line of output: plain text, or pieces of which some are styled. Text never carries escape codes of its own. */
export type Line = string | readonly (string | Styled)[];

interface Styled {
  style: Parameters<typeof styleText>[0];
  text: string;
}

export function styled(style: Styled["style"], text: string): Styled {
  return { style, text };
}

/** Prints a command's result on stdout: `data` under `--json`, else `lines`. */
export function show(command: Command, data: object, lines: readonly Line[]): void {
  const json = (): string =>
    JSON.stringify(data, null, 2).replace(/[\x7f-\x9f]/g, (code) => `\\u00${code.charCodeAt(0).toString(16)}`);
  const text = command.optsWithGlobals().json ? json() : lines.map((line) => render(line, process.stdout)).join("\n");
  clearLiveLine();
  process.stdout.write(`${text}\n`);
}

/** Prints progress or a note on stderr, above the live line if there is one. */
export function say(line: Line): void {
  clearLiveLine();
  process.stderr.write(`${render(line, process.stderr)}\n`);
}

export function clearLiveLine(): void {
  if (CAN_REDRAW) process.stderr.write("\r\x1b[K");
}

/** The closing line. Each choice is a whole command, less `lorimer`. */
export function next(command: Command, ...choices: string[]): string {
  return `Next: ${choices.map((choice) => typed(command, choice)).join(", or ")}`;
}

/** A command as the user would type it for the same workspace. */
export function typed(
  command: Command,
  words: string,
  workspace: string = command.optsWithGlobals().workspace,
): string {
  return `lorimer ${workspace === "." ? "" : `-C ${quoted(workspace)} `}${words}`;
}

/** A path or name as one word of a shell command. */
export function quoted(word: string): string {
  return /^[\p{L}\p{N}_./:@=+-]+$/u.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** Makes control characters visible, so that a trace's or a model's text can do nothing to the terminal. */
export function inert(text: string): string {
  return text.replace(/(?![\n\t])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, (character) => {
    const code = character.charCodeAt(0);
    return code < 32 ? String.fromCharCode(0x2400 + code) : "\ufffd";
  });
}

/** Rows with their columns lined up. */
export function table(rows: readonly (readonly string[])[]): string[] {
  const widthOf = (column: number): number => Math.max(...rows.map((row) => row[column]?.length ?? 0));
  const widths = (rows[0] ?? []).map((_, column) => widthOf(column));
  return rows.map((row) =>
    row
      .map((cell, column) => cell.padEnd(widths[column] ?? 0))
      .join("  ")
      .trimEnd(),
  );
}

function render(line: Line, stream: NodeJS.WriteStream): string {
  const hasColour = stream.isTTY && stream.hasColors();
  const pieces = typeof line === "string" ? [line] : line;
  return pieces
    .map((piece) => {
      if (typeof piece === "string") return inert(piece);
      return hasColour ? styleText(piece.style, inert(piece.text), { validateStream: false }) : inert(piece.text);
    })
    .join("");
}
