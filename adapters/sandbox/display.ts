// biome-ignore-all lint/suspicious/noControlCharactersInRegex: a terminal's codes are control characters.
import type { Terminal as Emulator, IBuffer } from "@xterm/headless";

export const COLUMNS = 200;
export const ROWS = 50;

/** Colours, and a carriage return at a line's end, leave the text as it is. */
const DECORATION = /\x1b\[[\d;]*m|\r+(?=\n)/g;
const MOVES_CURSOR = /[\x08\r\x1b]/;
/** The emulator's scrollback is emptied after each piece, so that long output is whole and takes little memory. */
const PIECE = /(?:[^\n]*\n){1,500}|[^\n]+/g;
const SCROLLBACK_ROWS = 10_000;
const ERASE_SCROLLBACK = "\x1b[3J";
/** The last letters of the codes that the emulator repeats as often as they ask, even a billion times. */
const REPEATED_CODES = "bILMSTZ";

interface Row {
  text: string;
  continuesLast: boolean;
}

/** Turns what programs wrote to a terminal into what a person would see there. Plain text needs no emulator. */
export class Display {
  private emulator?: Emulator;
  /** The lines that were on the display at the last look. */
  private seen: string[] = [];

  /** Gives the lines from the first that changed, or all of a full-screen program's. */
  async show(written: string): Promise<string> {
    if (!this.emulator) {
      const plain = written.replace(DECORATION, "");
      if (!MOVES_CURSOR.test(plain)) return plain;
      this.emulator = await openEmulator();
    }
    const { emulator, seen } = this;
    const { normal, alternate } = emulator.buffer;
    const scrolled: Row[] = [];
    for (const piece of written.match(PIECE) ?? []) {
      await write(emulator, piece);
      if (normal.baseY === 0 || emulator.buffer.active.type === "alternate") continue;
      scrolled.push(...rowsOf(normal, 0, normal.baseY));
      await write(emulator, ERASE_SCROLLBACK);
    }
    const visible = rowsOf(normal, 0, normal.length);
    const lines = linesOf([...scrolled, ...visible]);
    this.seen = linesOf(visible);
    const changed = lines.findIndex((line, index) => line !== seen[index]);
    const news = textOf(changed < 0 ? [] : lines.slice(changed));
    if (emulator.buffer.active.type === "normal") return news;
    return news + textOf(rowsOf(alternate, 0, ROWS).map(({ text }) => text.trimEnd()));
  }

  /** A full-screen program may ask for other codes for the arrow keys. */
  encode(keys: string): string {
    return this.emulator?.modes.applicationCursorKeysMode ? keys.replace(/\x1b\[([A-D])/g, "\x1bO$1") : keys;
  }

  /** Each command starts on a blank display. */
  clear(): void {
    this.emulator?.dispose();
    this.emulator = undefined;
    this.seen = [];
  }
}

async function openEmulator(): Promise<Emulator> {
  const { default: xterm } = await import("@xterm/headless");
  const emulator = new xterm.Terminal({
    cols: COLUMNS,
    rows: ROWS,
    scrollback: SCROLLBACK_ROWS,
    convertEol: true,
    allowProposedApi: true,
    logLevel: "off",
  });
  for (const final of REPEATED_CODES) emulator.parser.registerCsiHandler({ final }, ([n]) => Number(n) > COLUMNS);
  // Our terminal adds no carriage return to a line feed, so the emulator does. But curses, which is known by the
  // scrolling region that it sets on the full screen, uses a line feed to move straight down.
  emulator.parser.registerCsiHandler({ final: "r" }, () => {
    emulator.options.convertEol = emulator.buffer.active.type === "normal";
    return false;
  });
  emulator.buffer.onBufferChange(() => {
    emulator.options.convertEol = true;
  });
  return emulator;
}

function write(emulator: Emulator, text: string): Promise<void> {
  return new Promise((resolve) => emulator.write(text, resolve));
}

function rowsOf(buffer: IBuffer, from: number, to: number): Row[] {
  return Array.from({ length: to - from }, (_, index) => {
    const row = buffer.getLine(from + index);
    return { text: row?.translateToString(true) ?? "", continuesLast: row?.isWrapped ?? false };
  });
}

/** Leaves out the blank rows at the bottom. */
function textOf(lines: readonly string[]): string {
  const text = lines.join("\n").trimEnd();
  return text && `${text}\n`;
}

/** A line that the display's edge broke is joined again. */
function linesOf(rows: readonly Row[]): string[] {
  const text = rows.map(({ text, continuesLast }, index) => (continuesLast || index === 0 ? text : `\n${text}`));
  return text
    .join("")
    .split("\n")
    .map((line) => line.trimEnd());
}
