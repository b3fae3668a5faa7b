import type { Call } from "../trace/trace.ts";

/** What a piece of a command line does, going by its first word and its redirections. */
export type Effect = "change" | "look" | "run" | "none";

const HEREDOC_BODY = /(<<-?\s*['"]?(\w+)['"]?[^\n]*)\n[\s\S]*?(?:\n\s*\2(?=\n|$)|$)/g;
const QUOTED = /'[^']*'|"(?:[^"\\]|\\.)*"/g;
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

function effectsOfCall({ kind, text }: Call): Effect[] {
  if (kind === "write") return ["change"];
  if (kind === "read") return ["look"];
  if (kind === "keys" || kind === "other") return ["run"];
  if (kind !== "command") return [];
  const bare = text.replace(HEREDOC_BODY, "$1").replace(QUOTED, "_");
  return bare.split(/&&|\|\||[;\n]/).map((piece) => effectOf(piece.trim()));
}

function effectOf(piece: string): Effect {
  if (!piece.startsWith("#") && WRITES.test(piece)) return "change";
  if (LOOKS.test(piece)) return "look";
  return IDLES.test(piece) ? "none" : "run";
}
