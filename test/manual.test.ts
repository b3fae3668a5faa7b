import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Command } from "commander";
import { parse } from "smol-toml";
import { globSync } from "tinyglobby";
import { expect, test } from "vitest";
import { z } from "zod";
import { knownFacts } from "../adapters/model/facts.ts";
import { splitName } from "../adapters/model/providers.ts";
import { modelSettingsSchema } from "../adapters/model/settings.ts";
import { buildProgram } from "../cli/program.ts";
import { EXAMPLE_MODEL } from "../cli/terminal/options.ts";
import { staticGate } from "../gates/static.ts";
import * as library from "../index.ts";
import { baselineHarness } from "../kernel/harness/harness.ts";
import { declareRun } from "../release/runtime/main.ts";
import { configSchema } from "../workspace/config.ts";

/** Of Harbor. */
const FOREIGN_FLAGS = ["--ak"];
const FENCE = /^```(\w*)\n(.*?)^```/gms;

const read = (path: string) => readFileSync(path, "utf8");
const pages = globSync(["README.md", "docs/*.md", "release/export/prompts/release.md"]).sort();
const proseOf = (page: string) => read(page).replace(FENCE, "");
const spansIn = (text: string) => [...text.matchAll(/`([^`]+)`/g)].map(([, span]) => span.replace(/\s+/g, " "));
const blocksOf = (language: string) =>
  pages.flatMap((page) => [...read(page).matchAll(FENCE)].flatMap(([, name, text]) => (name === language ? text : [])));

/** Each command line and code span of the manual, in words. What is quoted is one word. */
const snippets = [
  ...blocksOf("sh").flatMap((text) => text.replaceAll("\\\n", "").split("\n")),
  ...pages.map(proseOf).flatMap(spansIn),
]
  .flatMap((line) =>
    line
      .replace(/'[^']*'|"[^"]*"/g, "TEXT")
      .replace(/(^| )#.*/, "")
      .split(/&&| \| /),
  )
  .map((line) =>
    line
      .replace(/[[\]()]/g, "")
      .trim()
      .replace(/^([A-Z_]+=\S* )+/, "")
      .split(/ +/),
  );
const after = (...start: string[]) =>
  snippets.filter((words) => start.every((word, at) => words[at] === word)).map((words) => words.slice(start.length));

const program = buildProgram();
const below = (command: Command): Command[] => command.commands.flatMap((one) => [one, ...below(one)]);
const flagsOf = ({ options }: Command) => ["--help", ...options.flatMap(({ short, long }) => [short, long])];
const isFlag = (word: string) => /^--?[a-z]/i.test(word);

/** The words that `root` would not take. Words in capitals are the reader's to fill in. */
function unknownIn(words: string[], root: Command) {
  let command = root;
  return words.filter((word, at) => {
    if (isFlag(word)) return ![...flagsOf(root), ...flagsOf(command)].includes(word);
    const option = [...root.options, ...command.options].find(
      ({ short, long }) => at > 0 && [short, long].includes(words[at - 1]),
    );
    if (/^[A-Z.]+$/.test(word)) return false;
    if (option?.required) return option.argChoices?.includes(word) === false;
    if (command.commands.length === 0) return command.registeredArguments.length === 0 && !option;
    const named = command.commands.find((one) => one.name() === word);
    command = named ?? command;
    return !named;
  });
}

test("every command that the manual shows exists, and takes the flags that it is shown with", () => {
  const short = snippets.filter(
    ([name, ...rest]) => program.commands.some((one) => one.name() === name) && rest.some(isFlag),
  );
  const shown = [...after("lorimer"), ...short];
  expect(shown.length).toBeGreaterThan(50);
  expect(shown.filter((words) => unknownIn(words, program).length > 0)).toEqual([]);
  expect(after("node", "run.mjs").flatMap((words) => unknownIn(words, declareRun()))).toEqual([]);
  expect(unknownIn("corpus list a --all".split(" "), program)).toEqual(["--all"]);
});

test("every flag that stands alone exists, and every command and flag is in the manual", () => {
  const commands = [program, ...below(program)];
  const benches = globSync("bench/**/*.ts").map(read).join("\n");
  const known = [...[...commands, declareRun()].flatMap(flagsOf), ...FOREIGN_FLAGS];
  const isOfBench = (flag: string) => new RegExp(`"${flag}"|\\b${flag.slice(2)}"?: \\{ type`).test(benches);
  const alone = [...snippets.filter(([first]) => isFlag(first)), ...after("npm", "run", "bench")].flat().filter(isFlag);
  expect(alone.filter((flag) => !known.includes(flag) && !isOfBench(flag))).toEqual([]);

  const words = new Set(snippets.flat());
  const options = commands.flatMap((command) => command.options);
  expect(commands.map((command) => command.name()).filter((name) => !words.has(name))).toEqual([]);
  expect(options.filter(({ short, long }) => !words.has(short) && !words.has(long)).map(({ long }) => long)).toEqual(
    [],
  );
});

test("the help leads with the main commands, and has a heading for every other", () => {
  const sections = program.helpInformation().split("\n\n");
  const first = sections.find((section) => /^ {2}[a-z]/m.test(section));
  expect(first.match(/^(\S.*| {2}\w+)/gm).map((line) => line.trim())).toEqual([
    "Main commands:",
    ...["demo", "init", "evolve", "merge", "eval", "report"],
  ]);
  expect(program.commands.filter((command) => !command.helpGroup()).map((command) => command.name())).toEqual([]);
});

test("every script, benchmark and test that the manual names exists", () => {
  const { scripts } = JSON.parse(read("package.json"));
  expect(after("npm", "run").filter(([name]) => !(name in scripts))).toEqual([]);
  expect(after("npm", "run", "bench", "--").filter(([name]) => !existsSync(`bench/${name}.ts`))).toEqual([]);
  expect(after("npx", "vitest", "run").filter(([path]) => globSync([`${path}*`, `${path}/**`]).length === 0)).toEqual(
    [],
  );
});

test("the example model has a price, and no model that the manual or the help names has been shut down", () => {
  const namesIn = (path: string) =>
    read(path)
      .match(/\b\w+\/[\w.:/-]*\w/g)
      ?.filter(splitName) ?? [];
  expect(namesIn("README.md")).toContain(EXAMPLE_MODEL);
  expect(knownFacts(splitName(EXAMPLE_MODEL)).price).toBeDefined();
  const isShutDown = (name: string) => Date.parse(knownFacts(splitName(name)).shutdown) <= Date.now();
  expect([...pages, ...globSync("cli/**/*.ts")].flatMap(namesIn).filter(isShutDown)).toEqual([]);
  expect(isShutDown("openai/gpt-5-nano")).toBe(true);
});

test("the tables of settings list what lorimer.toml takes, no more and no less", () => {
  const keysOf = (schema) => Object.keys(schema.properties);
  const { properties } = z.toJSONSchema(configSchema, { io: "input", unrepresentable: "any" });
  const settings = Object.entries(properties).flatMap(([key, schema]) => {
    if (schema.oneOf || schema.properties?.name) return `[${key}]`;
    return schema.properties ? keysOf(schema).map((inner) => `${key}.${inner}`) : key;
  });
  expect(firstColumn("docs/reference.md", "Setting")).toEqual(settings.sort());
  expect([...firstColumn("docs/models.md", "Key"), "name"].sort()).toEqual(
    Object.keys(modelSettingsSchema.shape).sort(),
  );
});

/** In a cell such as `budget.max_usd`, `max_tokens`, the later names are of the first one's table. */
function firstColumn(page: string, heading: string) {
  const [table = ""] = new RegExp(`^\\| ${heading} +\\|.*?\\n(?!\\|)`, "ms").exec(read(page)) ?? [];
  const cells = table.split("\n").map((row) => spansIn(row.split("|")[1] ?? ""));
  const inFull = (name: string, first: string) => (name.includes(".") ? name : first.replace(/[^.]*$/, name));
  return cells.flatMap((names) => names.map((name) => inFull(name, names[0]))).sort();
}

test("the manual's settings parse, and its mechanisms pass the static gate", async () => {
  for (const table of blocksOf("toml").map((text) => parse(text)))
    configSchema.parse(table.name ? { solver: table } : table);
  const mechanisms = blocksOf("ts").flatMap((source) => {
    const [, module, id] = /mechanism\("(\w+)", \{\s+id: "(.+)"/.exec(source) ?? [];
    return id ? [[`${module}/${id}.ts`, source]] : [];
  });
  const verdict = await staticGate({ parent: baselineHarness(), edit: Object.fromEntries(mechanisms), tasks: [] });
  expect(verdict).toMatchObject({ passed: true, reasons: [expect.stringMatching(/^It type-checks/)] });
});

test("every relative link leads to a file, and to a heading if it names one, and some link leads to each page", () => {
  const anchorsOf = (page: string) =>
    [...proseOf(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  const links = [...pages, "CHANGELOG.md"].flatMap((page) =>
    [...proseOf(page).matchAll(/\]\((?!\w+:)([^)#]*)(?:#([^)]*))?\)/g)].map(([, path, anchor]) => {
      return { page, target: path ? join(dirname(page), path) : page, anchor };
    }),
  );
  expect(
    links.filter(({ target, anchor }) => !existsSync(target) || (anchor && !anchorsOf(target).includes(anchor))),
  ).toEqual([]);
  const linked = links
    .filter(({ page, target }) => page !== target && pages.includes(page))
    .map(({ target }) => target);
  expect(globSync("docs/*.md").filter((page) => !linked.includes(page))).toEqual([]);
});

test("every page that the code names exists", () => {
  const sources = globSync(["**/*.{ts,tsx}", ".ci/*"], { ignore: ["node_modules", "dist", "test/fixtures"] });
  const named = sources.flatMap((path) => read(path).match(/\bdocs\/[\w-]+\.md/g) ?? []);
  expect(named).toContain("docs/reference.md");
  expect(named.filter((page) => !existsSync(page))).toEqual([]);
});

test("the reference names only what the library exports", () => {
  const [commands, rest] = read("docs/reference.md").split("## Settings");
  const lastColumn = commands.split("\n").map((row) => row.split("|")[4] ?? "");
  const names = spansIn([...lastColumn, rest.split("The commands' parts")[1]].join("\n"));
  expect(names.length).toBeGreaterThan(40);
  expect(names.filter((name) => name !== "index.ts" && !(name in library))).toEqual([]);
});
