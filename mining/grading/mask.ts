import { statSync } from "node:fs";
import { basename } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { globSync } from "tinyglobby";
import { MIB, readText } from "../../kernel/support/files.ts";
import type { Task, Verifier } from "../../kernel/task/task.ts";

export const MASKED = "[source withheld]";

/** This many words in a row are a quotation. */
const RUN = 5;
/** A shorter line of source, such as `exit 1`, is masked only where it stands alone. */
const MIN_CHARACTERS = 10;
/** A larger file is data, not source. */
const MAX_FILE_BYTES = 4 * MIB;
/** `set -x` prints commands with their variables filled in, so they match no line of the source. */
const TRACED_COMMAND = /^\++ /;
/** What runners put before a line that they quote: pytest's E and a code frame's line number. */
const GUTTER = /^\W*(E\s|\d+\s*[|:]\s)/;
/** What a test prints on purpose: a string, or the words after `echo`. */
const MESSAGE = /"[^"]*"|'[^']*'|`[^`]*`|(?<=\b(?:echo|printf) )[^;|&>#"']+/g;

/**
 * A function that takes out of a text each line that quotes the task's tests or solution, however it is indented or
 * prefixed. A test's own messages stay. Gives `undefined` if the tests' source is not in the task's folder to compare with.
 */
export function maskFor(task: Task): ((text: string) => string) | undefined {
  if (!task.stages.every(({ verifier }) => hasSource(verifier))) return undefined;
  const tests = linesUnder(task, "tests");
  const solution = linesUnder(task, "solution");
  const wholeLines = new Set([...tests, ...solution].map(keyOf));
  const runs = new Set([...tests.flatMap(runsOfCode), ...solution.flatMap(runsOf)]);
  wholeLines.delete("");

  function quotes(line: string): boolean {
    if (TRACED_COMMAND.test(line) || [line, line.replace(GUTTER, "")].some((bare) => wholeLines.has(keyOf(bare))))
      return true;
    const words = wordsOf(line);
    return Array.from({ length: RUN }).some((_, index) => windows(words, index + 1).some((run) => runs.has(run)));
  }

  return (text) =>
    stripVTControlCharacters(text)
      .split("\n")
      .map((line) => (quotes(line) ? MASKED : line))
      .filter((line, index, lines) => line !== MASKED || lines[index - 1] !== MASKED)
      .join("\n");
}

/** Tests that are not copied in are part of an image, which `tests/` may or may not have built. */
function hasSource({ testDirs, environment }: Verifier): boolean {
  return (
    testDirs.length > 0 || (environment !== undefined && !environment.image && basename(environment.dir) === "tests")
  );
}

function linesUnder({ dir }: Task, folder: string): string[] {
  return globSync([`${folder}/**`, `steps/*/${folder}/**`], { cwd: dir, absolute: true, dot: true })
    .filter((path) => statSync(path).size <= MAX_FILE_BYTES)
    .map(readText)
    .filter((text) => !text.includes("\0"))
    .flatMap((text) => text.split("\n"));
}

/** Without the runs that lie inside one message, unless the line is nothing else, as a docstring is. */
function runsOfCode(line: string): string[] {
  const all = runsOf(line);
  const inMessages = new Set((line.match(MESSAGE) ?? []).flatMap(runsOf));
  const code = all.filter((run) => !inMessages.has(run));
  return code.length > 0 ? code : all;
}

function runsOf(line: string): string[] {
  const words = wordsOf(line);
  return words.length >= RUN ? windows(words, RUN) : [words.join(" ")].filter((run) => run.length >= MIN_CHARACTERS);
}

function windows(words: readonly string[], size: number): string[] {
  return words.slice(size - 1).map((_, start) => words.slice(start, start + size).join(" "));
}

function keyOf(line: string): string {
  return wordsOf(line).join(" ");
}

function wordsOf(line: string): string[] {
  return line.match(/[\p{L}\p{N}_]+/gu) ?? [];
}
