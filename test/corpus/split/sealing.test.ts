import { execaSync } from "execa";
import { describe, expect, it } from "vitest";
import type { Manifest } from "../../../corpus/manifest.ts";
import { findAlike } from "../../../corpus/screen/duplicates.ts";
import { entryOf } from "../../../corpus/screen/entries.ts";
import { addToSplit } from "../../../corpus/split/add.ts";
import { joinFamilies, joinsOf, screenForSplit } from "../../../corpus/split/families.ts";
import { sharedRepositories } from "../../../corpus/split/repositories.ts";
import { splitTasks } from "../../../corpus/split/split.ts";
import { findTasks } from "../../../kernel/task/read.ts";
import type { Task } from "../../../kernel/task/task.ts";
import { describeWithModel } from "../../adapters/embedding/model.ts";
import { taskOf } from "../../kernel/task/fixture.ts";
import { scratchDir } from "../../support/lab.ts";
import { BENCHMARK, corpusOf, REWORDED } from "../fixture.ts";

const base = taskOf();
const baseDir = "/corpus";
const task = (name: string, metadata: Record<string, unknown> = {}, instruction = "Fix it."): Task => ({
  ...base,
  name,
  dir: `${baseDir}/${name}`,
  hash: name,
  family: `${metadata.family ?? name}`,
  metadata,
  instruction,
});
const range = (count: number, from = 0) => Array.from({ length: count }, (_, index) => from + index);
const dated = (day: number, more = {}) =>
  task(`c${day}`, { repo: "acme/app", created_at: new Date(day * 86_400_000).toISOString(), ...more });
const namesIn = ({ tasks }: Manifest, wanted: string) =>
  tasks.flatMap(({ name, split }) => (split === wanted ? name : []));
const familyCount = (tasks: Task[]) => new Set(joinFamilies(tasks).map(({ family }) => family)).size;

function scopeOf(manifest: Manifest, tasks: Task[]) {
  const [train, validation, test] = ["train", "validation", "test"].map((split) =>
    tasks.filter(({ name }) => namesIn(manifest, split).includes(name)),
  );
  return sharedRepositories({ train, validation, test });
}

function grown(old: Task[], fresh: (earlier: Manifest) => Task[], mined: string[] = []) {
  const earlier = splitTasks(old, { baseDir });
  const tasks = [...old, ...fresh(earlier)];
  const alike = findAlike(tasks.map(entryOf));
  const manifest = addToSplit(earlier, tasks, { baseDir, alike, alreadyMined: new Set(mined) });
  expect(manifest.tasks).toEqual(expect.arrayContaining(earlier.tasks));
  return manifest;
}

describe("what is alike", () => {
  it("is not two repair tasks whose tests' reports mean the same", () => {
    const entries = [task("a", { generator: "injected" }), task("b", { generator: "injected" }), task("c")].map(
      entryOf,
    );
    expect(findAlike(entries, [[0, 1]])).toEqual([]);
    expect(findAlike(entries, [[0, 2]])).toMatchObject([{ ids: ["a", "c"] }]);
    const commit = (metadata) => entryOf(task("d", { generator: "history", ...metadata }));
    expect(findAlike([entries[0], commit({})], [[0, 1]])).toEqual([]);
    expect(findAlike([entries[0], commit({ reported_by: "a model" })], [[0, 1]])).toHaveLength(1);
  });

  it("is not a template, even one that runs through a sentence, while a copy within it still is", () => {
    const inForm = (name: string, what: string) =>
      task(
        name,
        {},
        `In the sandbox that you were given, with no network, write code that ${what} and save it with all of its imports where the hidden tests can find it`,
      );
    const jobs = ["sorts names", "adds matrices", "counts vowels", "parses dates", "merges lists", "finds primes"];
    const tasks = jobs.map((job, index) => inForm(`t${index}`, job));
    expect(familyCount([...tasks, inForm("copy", jobs[0])])).toBe(6);
    const ticket = (n: number) => `Close ticket ${n} in the tracker, and then write its number to the file named out.`;
    expect(familyCount(range(12).map((n) => task(`t${n}`, {}, ticket(n))))).toBe(12);
    const others = BENCHMARK.slice(0, 8).map(({ id, instruction }) => task(id, {}, instruction));
    expect(familyCount([...range(6).map((n) => task(`t${n}`, {}, ticket(n))), ...others])).toBe(9);
  });

  it("is a copy inside a longer task, or the same solution, but not the same fixture", () => {
    const [a, b, c] = BENCHMARK.map(({ instruction }) => instruction);
    const solved = { "solution/solve.sh": "sort -u /app/in > /app/out\n".repeat(5) };
    const fixture = { "environment/data.csv": "1,2\n".repeat(50) };
    const corpus = corpusOf({ short: a, long: `${b} ${a} ${c}`, s1: solved, s2: solved, f1: fixture, f2: fixture });
    expect(findAlike(findTasks(corpus).tasks.map(entryOf))).toEqual([
      { ids: ["long", "short"], why: "nearly the same instruction" },
      { ids: ["s1", "s2"], why: "the same solution" },
    ]);
  });

  it("says which declared families it joins, however they were written", () => {
    const of = (family: string, instruction = "Fix it.") => ({
      "task.toml": `[metadata]\nfamily = ${family}`,
      "instruction.md": instruction,
    });
    const { instruction } = BENCHMARK[0];
    const written = { a: of("7"), b: of("7"), c: of('"Logs"'), d: of('"logs "') };
    const { tasks } = findTasks(corpusOf({ ...written, e: of('"x"', instruction), f: of('"y"', instruction) }));
    expect(familyCount(tasks)).toBe(3);
    expect(joinsOf(tasks, findAlike(tasks.map(entryOf)))).toEqual([
      { families: ["Logs", "logs"], why: "their names differ only in case" },
      { families: ["x", "y"], why: "e and f have nearly the same instruction" },
    ]);
  });
});

describeWithModel("by meaning", () => {
  it("finds rewordings that words alone miss", async () => {
    const tasks = [...BENCHMARK.slice(0, 4), ...REWORDED.slice(0, 4)].map(({ instruction }, index) =>
      task(`t${index}`, {}, instruction),
    );
    const { alike, byMeaning } = await screenForSplit(tasks, { cacheDir: scratchDir() });
    expect([byMeaning, familyCount(tasks)]).toEqual([true, 8]);
    expect(alike.length).toBeGreaterThan(0);
    for (const { ids } of alike) expect(ids).toEqual([ids[0], `t${Number(ids[0].slice(1)) + 4}`]);
  });
});

describe("repositories", () => {
  const inRepositories = (sizes: number[]) =>
    sizes.flatMap((size, r) => range(size).map((n) => task(`r${r}-${n}`, { repo: `org${r}/app` })));

  it("stay whole if there are enough, and take their later tasks with them", () => {
    const tasks = inRepositories([40, 12, 9, 8, 6, 5, 2, 1]);
    const manifest = grown(tasks, () => range(8).map((r) => task(`r${r}-new`, { repo: `org${r}/app` })));
    const sides = manifest.tasks.map(({ name, split }) => `${name.split("-")[0]} ${split === "test"}`);
    expect([manifest.tasks.length, new Set(sides).size]).toEqual([91, 8]);
    expect(namesIn(manifest, "test").length).toBeGreaterThan(12);
  });

  it("are split within if they are few, and an unknown order is not passed off as known", () => {
    const tasks = inRepositories([12, 12]);
    const manifest = splitTasks(tasks, { baseDir });
    expect(namesIn(manifest, "test")).toHaveLength(6);
    expect(scopeOf(manifest, tasks)).toMatchObject([{ latestSealed: false }, { latestSealed: false }]);
  });

  const history = scratchDir();
  const git = (...args: string[]) =>
    execaSync("git", ["-C", history, "-c", "user.name=t", "-c", "user.email=t@localhost", ...args]).stdout;
  const code = (fixes: number) =>
    range(fixes)
      .map((n) => `export const fix${n} = ${n};\n`)
      .join("");
  const clocks: Record<string, () => Task[]> = {
    dates: () => range(8).map((day) => dated(day)),
    "SWE-bench's numbers": () => range(8, 5).map((n) => task(`acme__app-${n}`)),
    git() {
      git("init", "-q");
      return range(8).map((n) => {
        git("commit", "-q", "--allow-empty", "-m", `${n}`);
        return task(`n${8 - n}`, { source_repository: history, source_commit: git("rev-parse", "HEAD") });
      });
    },
    "the fixes that images hold"() {
      const files = (n: number) => ({
        "task.toml": '[metadata]\nrepo = "acme/app"',
        "environment/app/lib.js": code(n),
        "solution/files/lib.js": code(n + 1),
      });
      return findTasks(corpusOf(Object.fromEntries(range(8).map((n) => [`n${8 - n}`, files(n)])))).tasks.reverse();
    },
  };

  it.each(Object.keys(clocks))("have their latest commits sealed, going by %s", (clock) => {
    const tasks = clocks[clock]();
    const manifest = splitTasks(tasks, { baseDir });
    expect(namesIn(manifest, "test")).toEqual(
      tasks
        .slice(-2)
        .map(({ name }) => name)
        .sort(),
    );
    expect([manifest.excluded, scopeOf(manifest, tasks)]).toMatchObject([[], [{ latestSealed: true }]]);
  });

  it("are not said to hide a sealed fix if it undoes an injected bug", () => {
    const tasks = range(8).map((day) => dated(day, { generator: day > 5 ? "injected" : "history" }));
    expect(scopeOf(splitTasks(tasks, { baseDir }), tasks)).toMatchObject([{ latestSealed: false }]);
  });

  it("lose a late task that cannot be sealed, since its image holds the sealed fixes", () => {
    const tasks = range(16).map((day) => dated(day, [0, 1, 14].includes(day) ? { family: "old" } : {}));
    const manifest = splitTasks(tasks, { baseDir, alreadyMined: new Set(["c15"]) });
    expect(manifest.excluded.map(({ name }) => name)).toEqual(["c14", "c15"]);
    expect(namesIn(manifest, "test")).toEqual(["c11", "c12", "c13"]);
  });

  it("seal the later commits that are added, and none of the earlier", () => {
    const old = range(8, 20).map((day) => dated(day));
    const manifest = grown(old, () => [...range(8, 1), 30, 31, 32].map((day) => dated(day)));
    expect([namesIn(manifest, "test"), manifest.excluded]).toEqual([["c26", "c27", "c30", "c31", "c32"], []]);
  });
});

describe("adding tasks", () => {
  const old = BENCHMARK.slice(0, 8).map(({ id, instruction }) => task(id, {}, instruction));
  const textIn = (manifest: Manifest, split: string) =>
    old.find(({ name }) => name === namesIn(manifest, split)[0])?.instruction;

  it("puts each beside the task that it is like, a mined one in train, and the rest by the shares", () => {
    const splits = ["train", "validation", "test"];
    const fresh = (earlier: Manifest) => [
      ...splits.map((split) => task(`like-${split}`, {}, `${textIn(earlier, split)} Thanks.`)),
      ...range(29).map((n) => task(`new${n}`)),
    ];
    const manifest = grown(old, fresh, ["new0", "new1", "new2"]);
    for (const split of splits) expect(namesIn(manifest, split)).toContain(`like-${split}`);
    expect(namesIn(manifest, "train")).toEqual(expect.arrayContaining(["new0", "new1", "new2"]));
    expect(splits.map((split) => namesIn(manifest, split).length)).toEqual([18, 12, 10]);
  });

  it("leaves out one that would carry something across the seal", () => {
    const both = (earlier: Manifest) => [task("x", { family: namesIn(earlier, "train")[0] }, textIn(earlier, "test"))];
    expect(grown(old, both).excluded).toMatchObject([{ name: "x", reason: expect.stringMatching(/in train/) }]);
    const mined = grown(old, (earlier) => [task("y", {}, textIn(earlier, "test"))], ["y"]);
    expect(mined.excluded).toMatchObject([{ name: "y", reason: expect.stringMatching(/mined.*in test/) }]);
  });
});
