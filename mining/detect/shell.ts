import type { Call } from "../trace/trace.ts";

/** What a piece of a command line does, going by its first word and its redirections. */
export type Effect = "change" | "look" | "run" | "none";

/** A line of a script, with the here-document that it opens. */
export interface ShellLine {
  line: string;
  /** `expands` is true if the delimiter is bare. */
  heredoc?: { body: string[]; expands: boolean };
}

const HEREDOC = /(?<!<)<<-?\s*(['"\\]?)(\w+)/;
const QUOTED = /'[^']*'|"[^"]*"/g;
const WRITES =
  /(?<![\d&>=-])>>?\s*(?!\/dev\/|&)[^\s>]|^(?:sudo )?(?:sed|perl)\b.* -\w*i|\btee\b|^(?:sudo )?(?:mv|cp|ln|touch|patch|apply_patch|git apply)\b/;
const LOOKS =
  /^\(?(?:sudo )?(?:ls|cat|head|tail|e?grep|rg|find|which|type|command -v|wc|file|stat|test|\[|diff|cmp|ps|pgrep|du|df|pwd|sed -n|git (?:status|diff|log|show))(?:\s|$)/;
const IDLES =
  /^(?:#|(?:cd|echo|printf|export|clear|sleep|rm|mkdir|chmod|true|set|done|fi|then|do|else|p?kill)\b|[)}]$|$)/;

/** The effects of some calls, in order, less those that have none. It is a guess from the text, not a shell's parse. */
export function effectsOf(calls: readonly Call[]): Effect[] {
  return calls.flatMap(effectsOfCall).filter((effect) => effect !== "none");
}

export function shellLinesOf(script: string): ShellLine[] {
  const lines: ShellLine[] = [];
  let delimiter: string | undefined;
  for (const line of script.split("\n")) {
    if (delimiter === undefined) {
      const opening = HEREDOC.exec(line);
      delimiter = opening?.[2];
      lines.push({ line, heredoc: opening ? { body: [], expands: opening[1] === "" } : undefined });
    } else if (line.trim() === delimiter) delimiter = undefined;
    else lines.at(-1)?.heredoc?.body.push(line);
  }
  return lines;
}

export function withoutHeredocs(script: string): string {
  if (!script.includes("<<")) return script;
  return shellLinesOf(script)
    .map(({ line }) => line)
    .join("\n");
}

export function withoutEscapes(text: string): string {
  return text.replaceAll("\\\n", " ").replace(/\\./g, "_");
}

function effectsOfCall({ kind, text }: Call): Effect[] {
  if (kind === "write") return ["change"];
  if (kind === "read") return ["look"];
  if (kind === "keys" || kind === "other") return ["run"];
  if (kind !== "command") return [];
  const bare = withoutEscapes(withoutHeredocs(text)).replace(QUOTED, "_");
  return bare.split(/&&|\|\||[;\n]/).map((piece) => effectOf(piece.trim()));
}

function effectOf(piece: string): Effect {
  if (!piece.startsWith("#") && WRITES.test(piece)) return "change";
  if (LOOKS.test(piece)) return "look";
  return IDLES.test(piece) ? "none" : "run";
}
