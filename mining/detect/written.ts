import { basename } from "node:path/posix";
import type { Call } from "../trace/trace.ts";
import { withoutHeredocs } from "./shell.ts";

const PATH = String.raw`["']?([\w./~-]{1,200})`;
/** How a command names a file that it writes. */
const BY_SHELL = [
  String.raw`(?<![\d&>=-])>>? ?${PATH}`,
  String.raw`\b(?:tee(?: -a)?| -o| -out|--output)[ =]${PATH}`,
  String.raw`\bsed -i .{0,2000} ${PATH}["']? *(?:$|&&|;)`,
].map((source) => new RegExp(source, "gm"));
/** How a script or a patch does. */
const BY_SCRIPT = [
  String.raw`\bopen\(${PATH}["'], ?["'][wa]`,
  String.raw`\b(?:to_\w+|save\w*|writeFileSync)\((?:[\w.()]+, ?)?["']${PATH}`,
  String.raw`\bPath\(${PATH}["']\)\.write`,
  String.raw`\b(?:out|OUT)\w* ?= ?["']${PATH}`,
  String.raw`^\*\*\* (?:Add|Update) File: ${PATH}`,
].map((source) => new RegExp(source, "gm"));
const FIRST_PATH = /(?:^|[\s"])((?:[\w.~-]*\/)+[\w.-]+|[\w-]+\.\w+)(?=$|[\s"])/;

/** The names, less their folders, of the files that some calls write. It is a guess from their text. */
export function filesWrittenBy(calls: readonly Call[]): string[] {
  return calls
    .flatMap(pathsWrittenBy)
    .filter((path) => !path.startsWith("/dev/"))
    .map((path) => basename(path));
}

function pathsWrittenBy({ kind, text }: Call): string[] {
  // Most patterns match nowhere, and `matchAll` would copy each to find that out.
  const matching = (patterns: RegExp[], within: string): string[] =>
    patterns
      .filter((pattern) => within.search(pattern) >= 0)
      .flatMap((pattern) => [...within.matchAll(pattern)].map(([, path = ""]) => path));
  if (kind === "write" && !text.startsWith("***")) return FIRST_PATH.exec(text)?.slice(1) ?? [];
  if (kind !== "write" && kind !== "command") return [];
  return [...matching(BY_SHELL, kind === "command" ? withoutHeredocs(text) : ""), ...matching(BY_SCRIPT, text)];
}
