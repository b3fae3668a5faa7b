import { statSync } from "node:fs";
import { globSync } from "tinyglobby";
import { readText } from "../../kernel/support/files.ts";
import { hashOf } from "../../kernel/support/hash.ts";
import type { Task } from "../../kernel/task/task.ts";
import type { CodeReading } from "./code.ts";

/** What gives tasks away, as lower-case words joined by spaces. */
interface Giveaways {
  names: Set<string>;
  /** From tests and solutions, with the families that hold each. */
  literals: Map<string, Set<string>>;
}

const GRADER_PATH =
  /(?<![\w.~*/-])(\.\.)?\/+(\.\/)*(tests|solution|oracle|logs\/verifier)(?![\w-])|\breward\.(txt|json)\b|\b(test_outputs\.py|solve\.sh|ctrf\.json)\b/;
/** This many words in a row are a copy, whatever they are. */
const RUN = 8;
/** A phrase in this many families is boilerplate, not an answer. */
const BOILERPLATE_FAMILIES = 3;
const MAX_FILE_BYTES = 256_000;
/** Tools that any harness may speak of, and that tests speak of too. */
const STOCK_WORD =
  /^((python|pip|sqlite|sha|md|base|utf|iso|x|arm|amd|u?int|float|ipv|log|bzip|gcc|node)[\d._-]+[a-z]*|127\.0\.0\.1|0\.0\.0\.0|\/(etc|usr|dev|proc|bin|var)\/.*)$/;
const STOCK_PHRASE =
  /no such file|not found|permission denied|most recent call|syntax error|timed out|no module named|does not exist|is a directory|not a directory|segmentation fault|connection refused|no space left|tests? (passed|failed)/;

let cached: { key: string; giveaways: Giveaways } | undefined;

/** Where new code holds a task's name or answer, or a path of the grader. It never says which task, or what text. */
export function leaksIn({ passages, oldPassages }: CodeReading, tasks: readonly Task[]): string[] {
  const key = hashOf(tasks.map((task) => [task.name, task.hash]));
  if (cached?.key !== key) cached = { key, giveaways: giveawaysOf(tasks) };
  const { names, literals } = cached.giveaways;
  const old = new Set(oldPassages.flatMap(({ text }) => runsOf(text)));
  return passages.flatMap(({ place, text }) => {
    if (GRADER_PATH.test(text)) return `${place}: names the tests, the solution or the reward file.`;
    const runs = runsOf(text).filter((run) => !old.has(run));
    // A name that is one plain word may be an ordinary word too, so it counts only when it is the whole string.
    const parts = runs.filter((run) => /[\d_-]/.test(run) || run === text.toLowerCase());
    if (parts.some((run) => run.split("/").some((part) => names.has(part)))) return `${place}: names a task.`;
    const isAnswer = (run: string): boolean => {
      const families = literals.get(run)?.size ?? 0;
      return families > 0 && (families < BOILERPLATE_FAMILIES || !run.includes(" "));
    };
    return runs.some(isAnswer) ? `${place}: holds text from a task's tests or solution, such as its answer.` : [];
  });
}

function giveawaysOf(tasks: readonly Task[]): Giveaways {
  const names = tasks
    .flatMap(({ name, family }) => [name, family])
    .map((name) => name.replace(/.*\//, "").toLowerCase());
  const literals = new Map<string, Set<string>>();
  for (const { dir, family } of tasks) {
    const paths = globSync(["tests/**", "solution/**"], { cwd: dir, absolute: true });
    const texts = paths.filter((path) => statSync(path).size <= MAX_FILE_BYTES).map(readText);
    for (const literal of texts.filter((text) => !text.includes("\0")).flatMap(literalsOf)) {
      literals.set(literal, (literals.get(literal) ?? new Set<string>()).add(family));
    }
  }
  return { names: new Set(names.filter((name) => name.length >= 6 || /[\d_-]/.test(name))), literals };
}

/** The parts of a test or a solution that ordinary code would not hold by chance. */
function literalsOf(text: string): string[] {
  const quoted = [...text.matchAll(/"([^"\n]*)"|'([^'\n]*)'/g)].map((match) => match[1] ?? match[2] ?? "");
  const isOneLine = !text.trim().includes("\n");
  const phrases = [...quoted, ...(isOneLine ? [text] : [])].map((phrase) => wordsOf(phrase).join(" "));
  const words = wordsOf(text);
  return [...words.filter(isRareWord), ...phrases.filter(isRarePhrase), ...windows(words, RUN)];
}

function isRareWord(word: string): boolean {
  if (STOCK_WORD.test(word)) return false;
  if (/^[\d.]+$/.test(word)) {
    const isNearPowerOfTwo = [0, 1].some((step) => Number.isInteger(Math.log2(Number(word) + step)));
    return word.replaceAll(".", "").replace(/^0+|0+$/g, "").length >= 4 && !isNearPowerOfTwo;
  }
  return /^\/.+\/.+\.\w+$/.test(word) || (word.length >= 6 && /\d/.test(word));
}

function isRarePhrase(phrase: string): boolean {
  const words = phrase.split(" ").length;
  if (words > RUN || STOCK_PHRASE.test(phrase)) return false;
  return words >= 3 ? phrase.length >= 16 : /^[a-z]+([_-][a-z]+){2,}$/.test(phrase);
}

function runsOf(text: string): string[] {
  const words = wordsOf(text);
  return Array.from({ length: RUN }, (_, index) => windows(words, index + 1)).flat();
}

function windows(words: readonly string[], size: number): string[] {
  return words.slice(size - 1).map((_, start) => words.slice(start, start + size).join(" "));
}

/** Paths, decimals and hyphenated names are one word each. */
function wordsOf(text: string): string[] {
  return (
    text
      .replaceAll("\\n", " ")
      .toLowerCase()
      .match(/\/?[\p{L}\d]+([._/-]+[\p{L}\d]+)*/gu) ?? []
  );
}
