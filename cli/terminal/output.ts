import { styleText } from "node:util";
import type { Command } from "commander";
import { inert, inertJson } from "../../kernel/support/text.ts";

export const CAN_REDRAW = process.stderr.isTTY && process.env.TERM !== "dumb";

/** A line of output: plain text, or pieces of which some are styled. Text never carries escape codes of its own. */
export type Line = string | readonly (string | Styled)[];

/** A line that does not apply is `false` or `undefined`. */
export type Lines = readonly (Line | false | undefined)[];

interface Styled {
  style: Parameters<typeof styleText>[0];
  text: string;
}

export function styled(style: Styled["style"], text: string): Styled {
  return { style, text };
}

/** Prints a command's result on stdout: `data` under `--json`, else `lines`. */
export function show(command: Command, data: object, lines: Lines): void {
  const text = command.optsWithGlobals().json
    ? inertJson(data)
    : lines.flatMap((line) => (line || line === "" ? render(line, process.stdout) : [])).join("\n");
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

/** Rows with their columns lined up. */
export function table(rows: readonly (readonly string[])[]): string[] {
  const cells = rows.map((row) => row.map((cell) => cell.replace(/[\n\t]/g, " ")));
  const widthOf = (column: number): number => cells.reduce((most, row) => Math.max(most, row[column]?.length ?? 0), 0);
  const widths = (cells[0] ?? []).map((_, column) => widthOf(column));
  return cells.map((row) =>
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
