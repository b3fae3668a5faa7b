import { existsSync, statSync } from "node:fs";
import { join, posix } from "node:path";
import { sum } from "../../../kernel/support/collections.ts";
import { readText, sizeName } from "../../../kernel/support/files.ts";
import { type FolderEntry, listFolder } from "../../../kernel/task/folder.ts";
import type { Variables } from "../../../kernel/task/task.ts";
import { variableIn } from "../variables.ts";
import { type Files, MAX_FILES_BYTES, putEntries, putFolder } from "./files.ts";

/** What a Dockerfile that only copies files and sets variables describes. */
export interface Image {
  files: Files;
  workdir: string;
  env: Variables;
  /** The lines that need a real build. */
  refusals: string[];
}

/** The build context's entries by path. The context itself has the empty path. */
type Context = ReadonlyMap<string, FolderEntry>;

/** Before and after its variables are filled in. */
const LONGEST_LINE = 8192;
const BASE_FOLDERS = "/bin /usr/bin /dev/fd /proc/self/fd /root /tmp /logs/agent /logs/verifier /logs/artifacts";

export function buildImage(contextDir: string): Image {
  const image: Image = { files: new Map(), workdir: "/", env: { HOME: "/root", PATH: "/usr/bin:/bin" }, refusals: [] };
  for (const dir of BASE_FOLDERS.split(" ")) putFolder(image.files, dir);
  const dockerfile = join(contextDir, "Dockerfile");
  if (!existsSync(dockerfile)) return { ...image, refusals: ["environment/Dockerfile is missing"] };
  const lines = readText(dockerfile)
    .replace(/^[ \t]*#.*\n?/gm, "")
    .replace(/\\[ \t]*\n/g, "")
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);
  if (!/^FROM\s[^\r]*$/i.test(lines[0] ?? "")) {
    return { ...image, refusals: ["a Dockerfile that does not begin with a FROM line needs a container"] };
  }
  const context = new Map(listFolder(contextDir, "keep").map((entry) => [entry.path, entry]));
  if (sum([...context.values()].map(({ stats }) => stats.size)) > MAX_FILES_BYTES) {
    return { ...image, refusals: [`an environment/ of over ${sizeName(MAX_FILES_BYTES)} needs a container`] };
  }
  context.set("", { path: "", hostPath: contextDir, stats: statSync(contextDir) });
  for (const line of lines.slice(1)) {
    const [, keyword = "", rest = ""] = /^(\S+)\s*(.*)$/s.exec(line) ?? [];
    const isApplied = apply(image, context, keyword.toUpperCase(), rest);
    if (!isApplied) image.refusals.push(`the Dockerfile's "${line.slice(0, 60)}" needs a container`);
  }
  return image;
}

function apply(image: Image, context: Context, keyword: string, rest: string): boolean {
  // Escapes, and expansions beyond a plain name, are left to a real builder.
  if (rest.length > LONGEST_LINE || /\\|\$\{\w*[^\w}]/.test(rest)) return false;
  const words = wordsOf(
    keyword === "COPY" && rest.startsWith("[") ? rest.replace(/^\[|,(?=\s*")|\]$/g, " ") : rest,
    image.env,
  );
  if (words.length === 0 || words.join("").length + image.workdir.length > LONGEST_LINE) return false;
  if (keyword === "COPY") return copy(image, context, words);
  if (keyword === "WORKDIR") {
    image.workdir = posix.resolve(image.workdir, words.join(" "));
    putFolder(image.files, image.workdir);
  }
  if (keyword === "ENV") {
    const pairs = words[0]?.includes("=") ? words : [`${words[0]}=${words.slice(1).join(" ")}`];
    for (const pair of pairs) image.env[pair.slice(0, pair.indexOf("="))] = pair.slice(pair.indexOf("=") + 1);
  }
  return keyword === "WORKDIR" || keyword === "ENV";
}

/** Flags, wildcards and paths outside the context name no file in it, so they are refused. */
function copy({ files, workdir }: Image, context: Context, words: string[]): boolean {
  const destination = words.at(-1) ?? "";
  const target = posix.resolve(workdir, destination);
  const sources = words.slice(0, -1).map((word) => context.get(posix.resolve("/", word).slice(1)));
  if (!sources.every((source) => source !== undefined)) return false;
  for (const { path: source, hostPath, stats } of sources) {
    if (stats.isDirectory()) putEntries(files, target, listFolder(hostPath, "keep"));
    else {
      const isIntoFolder = destination.endsWith("/") || files.get(target)?.type === "directory";
      const path = isIntoFolder ? posix.join(target, posix.basename(source)) : target;
      putEntries(files, posix.dirname(path), [{ path: posix.basename(path), hostPath, stats }]);
    }
  }
  return sources.length > 0;
}

function wordsOf(text: string, env: Variables): string[] {
  const expand = (part: string): string =>
    part.replace(/\$(?:\{(\w+)\}|(\w+))/g, (_, a, b) => variableIn(env, a ?? b) ?? "");
  return (text.match(/("[^"]*"|'[^']*'|\S)+/g) ?? []).map((word) =>
    word.replace(/'([^']*)'|"([^"]*)"|[^'"]+/g, (bare, single, double) => single ?? expand(double ?? bare)),
  );
}
