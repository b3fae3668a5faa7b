import { accessSync, closeSync, constants, existsSync, openSync, readSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, delimiter, dirname, isAbsolute, join, normalize } from "node:path";
import { unique } from "../../kernel/support/collections.ts";
import { KIB } from "../../kernel/support/files.ts";

/** Programs whose first argument, flags and `run` apart, is itself a program. */
const LAUNCHER = /^(exec|env|(ba|da|z)?sh|node|tsx|bun|deno|uv|python[\d.]*|ruby|perl)$/;
/** A shell's words, each with its quotes, and the signs between them. */
const TOKEN = /(?:'[^']*'|"[^"]*"|[^\s'";&|()`<>])+|[;&|()`<>\n]/g;
const SCRIPT_BYTES = 64 * KIB;

/**
 * The files and folders of the programs that a shell command starts, and of those that its scripts start. Other files
 * that it mentions are not among them. A program that this misses is not found in the sandbox, which is safe.
 */
export function programsOf(command: string): string[] {
  const programs = new Set(startedBy(command));
  // A set's loop also visits what is added during it.
  for (const program of programs) for (const next of startedByScript(program)) programs.add(next);
  return unique([...programs].flatMap((path) => [path, ...[path, realpathSync(path)].flatMap(installationOf)]));
}

export function withHome(path: string): string {
  return path.replace(/^(~|\$HOME|\$\{HOME\})(?=\/|$)/, homedir);
}

function startedBy(shell: string): string[] {
  let place: "program" | "script" | "argument" = "program";
  return (shell.replaceAll("\\\n", "").match(TOKEN) ?? []).flatMap((token) => {
    const word = withHome(token.replace(/'([^']*)'|"([^"]*)"/g, "$1$2"));
    if (/^[;&|()`\n]$/.test(token)) place = "program";
    else if (/^[<>]$/.test(token)) place = "argument";
    else if (place !== "argument" && !/^(-|\w+=|(run|if|then|else|do|while|until|[{!])$)/.test(word)) {
      const path = find(word, place === "script" ? constants.R_OK : constants.R_OK | constants.X_OK);
      place = LAUNCHER.test(basename(word)) ? "script" : "argument";
      return path ?? [];
    }
    return [];
  });
}

/** The interpreter, and in a shell script each command. */
function startedByScript(path: string): string[] {
  const [file, bytes] = [openSync(path, "r"), Buffer.alloc(SCRIPT_BYTES)];
  const text = bytes.toString("utf8", 0, readSync(file, bytes));
  closeSync(file);
  const interpreter = /^#!(.*)/.exec(text)?.[1] ?? "";
  return startedBy(/sh\b/.test(interpreter) || path.endsWith(".sh") ? text.replace(/^#!/, "") : interpreter);
}

function find(word: string, mode: number): string | undefined {
  const paths = word.includes("/") ? [word] : (process.env.PATH ?? "").split(delimiter).map((dir) => join(dir, word));
  return paths.map(normalize).find((path) => {
    try {
      accessSync(path, mode);
      return isAbsolute(path) && statSync(path).isFile();
    } catch {
      return false;
    }
  });
}

/** What a program needs beside its own file: its npm packages, its version manager, or the libraries of its prefix. */
function installationOf(path: string): string[] {
  const root = /^.*?\/node_modules(?=\/)|^.*(?=\/shims\/[^/]+$)/.exec(path)?.[0];
  if (root) return [root];
  const prefix = dirname(dirname(path));
  const isPrefix = basename(dirname(path)) === "bin" && prefix !== homedir() && existsSync(join(prefix, "lib"));
  return isPrefix ? ["bin", "lib", "lib64", "libexec", "pyvenv.cfg"].map((part) => join(prefix, part)) : [];
}
