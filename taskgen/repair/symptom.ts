import { stripVTControlCharacters } from "node:util";
import { isTestFile } from "../recipes/paths.ts";

const TOLD_TESTS = 3;
const NAMED_TESTS = 10;
const LINES = 16;
const LINE_CHARACTERS = 200;
/** How pytest, cargo, go test, TAP and Jest begin what they say of one test. */
const HEADING =
  /^_+ (?:ERROR at \w+ of )?(.*?) _+$|^---- (\S+) stdout ----$|^=== [A-Z]+ +(\S+)|^ *--- FAIL: (\S+)|^ *not ok \d+ (?:- )?(.*?)(?: # time=.*)?$|^ *● (.*)/;
const ENDING = /^ *(ok |# Subtest|1\.\.\d|--- PASS)|^(={3,} |failures:|FAIL\b|PASS\b|Test Suites:|# tests )/;
/** After many files, Jest says it all again. */
const REPEAT = /^Summary of all failing tests$[\s\S]*/m;
const PLACE = /([\w./@-]+\.(?:py|go|rs|[cm]?[jt]sx?))(?::\d|", line \d)|\bnode:[\w/]+:\d/;
/** Timings, quoted code, and what runners say of every failure. */
const NOISE =
  /^\s*(---|\.\.\.|[\^~]+|(> )? *\d+ \|.*|\|( +\^.*)?|E|E +\+ {3,}(where|and) .*|stack: \|-|(duration_ms|type|failureType|code|name|operator): .*|async Promise\.all .*|note: run with .*|.*\(<anonymous>\))?$/;

/**
 * The failing tests' names, and what the runner said of the first few. Places outside the tests are left out, and so
 * is any line that holds one of `secrets`: finding the cause is the task.
 */
export function symptomOf(log: string, names: readonly string[], secrets: readonly string[] = []): string {
  const lines = stripVTControlCharacters(log).replace(REPEAT, "").split(/\r?\n/);
  const shown = (some: readonly string[]): string[] =>
    withoutFrames(some)
      .filter((line) => !NOISE.test(line) && !secrets.some((secret) => line.includes(secret)))
      .map((line) => line.trimEnd().slice(0, LINE_CHARACTERS));
  const told = names.slice(0, NAMED_TESTS).map((name, index) => ({
    name,
    said: index < TOLD_TESTS ? shown(saidOf(name, lines)) : [],
  }));
  const others = names.length > NAMED_TESTS ? [`- and ${names.length - NAMED_TESTS} more`] : [];
  // Tests that could not be compiled or loaded have no heading.
  const general = told.every(({ said }) => said.length === 0) ? indented(shown(lines).slice(-LINES)) : [];
  return [...told.flatMap(({ name, said }) => [`- ${name}`, ...indented(said)]), ...others, ...general]
    .join("\n")
    .trim();
}

function saidOf(name: string, lines: readonly string[]): string[] {
  const [, file = "", short = ""] = /^(?:([^:]*\.(?:py|rs))::)?(.*)/.exec(name) ?? [];
  const sections: { title?: string; said: string[] }[] = [];
  for (const line of lines) {
    const title = HEADING.exec(line)?.slice(1).find(Boolean);
    if (title || ENDING.test(line)) sections.push({ title, said: [] });
    else sections.at(-1)?.said.push(line);
  }
  const titles = [short, short.replaceAll("::", ".")];
  const own = sections.filter(
    ({ title = "" }) => titles.includes(title) || title.startsWith(`${short}/`) || title.endsWith(` › ${short}`),
  );
  // A heading leaves the file out, so tests of two files can share one.
  const inFile = own.filter(({ said }) => said.some((line) => line.includes(file)));
  return (inFile.length > 0 ? inFile : own).flatMap(({ said }) => said);
}

/** Drops each line that names a place outside the tests, and the code that is quoted under it. */
function withoutFrames(lines: readonly string[]): string[] {
  let frameDepth = Number.POSITIVE_INFINITY;
  return lines.filter((line) => {
    const depth = line.search(/\S/);
    if (depth > frameDepth) return false;
    const place = PLACE.exec(line);
    const isFrame = place !== null && (!isTestFile(place[1] ?? "") || /site-packages|node_modules/.test(line));
    frameDepth = isFrame ? depth : Number.POSITIVE_INFINITY;
    return !isFrame;
  });
}

/** As a block of code within a list. Of a long one, the start and the end. */
function indented(lines: readonly string[]): string[] {
  if (lines.length === 0) return [];
  const kept = lines.length > LINES ? [...lines.slice(0, LINES - 4), "[...]", ...lines.slice(-3)] : lines;
  const margin = Math.min(...kept.filter((line) => line !== "[...]").map((line) => line.search(/\S/)));
  return ["", ...kept.map((line) => `      ${line.replace(new RegExp(`^\\s{${margin}}`), "")}`), ""];
}
