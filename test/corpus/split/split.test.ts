import { appendFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { findManifest, type Manifest, writeManifest } from "../../../corpus/manifest.ts";
import { loadSplits } from "../../../corpus/split/load.ts";
import { chooseMix, difficultyOf } from "../../../corpus/split/mix.ts";
import { splitTasks } from "../../../corpus/split/split.ts";
import { groupBy } from "../../../kernel/support/collections.ts";
import { findTasks } from "../../../kernel/task/read.ts";
import { taskOf } from "../../kernel/task/fixture.ts";
import { BENCHMARK, corpusOf, plainTasks } from "../fixture.ts";

const base = taskOf();
const baseDir = "/corpus";

/** Families f0, f1 and so on, of these sizes. */
function tasksOf(sizes: number[]) {
  return sizes.flatMap((size, f) =>
    Array.from({ length: size }, (_, n) => ({
      ...base,
      name: `f${f}-${n}`,
      dir: `/corpus/f${f}-${n}`,
      hash: `${f}-${n}`,
      family: `f${f}`,
    })),
  );
}
const ones = (count: number) => tasksOf(Array(count).fill(1));
const counts = <T>(items: T[], keyOf: (item: T) => string) =>
  Object.fromEntries([...groupBy(items, keyOf)].map(([key, group]) => [key, group.length]));
const splitsOf = ({ tasks }: Manifest) => Object.fromEntries(tasks.map(({ name, split }) => [name, split]));

describe("splitTasks", () => {
  it("fills every split, keeps families whole and mined ones out of test, in any order", () => {
    const families = fc.array(fc.tuple(fc.integer({ min: 1, max: 9 }), fc.boolean()), { minLength: 2, maxLength: 12 });
    const property = fc.property(families, fc.nat(), (drawn, seed) => {
      const tasks = tasksOf([...drawn.map(([size]) => size), 1]);
      const mined = drawn.flatMap(([, isMined], f) => (isMined ? [`f${f}`] : []));
      const options = { baseDir, seed, alreadyMined: new Set(mined.map((family) => `org/${family}-0`)) };
      const manifest = splitTasks(tasks, options);
      expect(new Set(manifest.tasks.map(({ split }) => split)).size).toBe(3);
      expect(new Set(manifest.tasks.map(({ family, split }) => family + split)).size).toBe(drawn.length + 1);
      expect(manifest.tasks.filter(({ family, split }) => split === "test" && mined.includes(family))).toEqual([]);
      expect(splitTasks(tasks.toReversed(), options)).toEqual(manifest);
    });
    fc.assert(property, { seed: 1 });
  });

  it("deals 45, 30 and 25 of a hundred, differently for each seed, with a like spread of difficulty", () => {
    const tasks = ones(100);
    const passRates = new Map(tasks.map(({ name }, index) => [name, index < 20 ? 0 : 0.5]));
    const [first, second] = [1, 2].map((seed) => splitTasks(tasks, { baseDir, seed, passRates }));
    expect(counts(first.tasks, ({ split }) => split)).toEqual({ train: 45, validation: 30, test: 25 });
    const hard = first.tasks.filter(({ passRate }) => passRate === 0);
    expect(counts(hard, ({ split }) => split)).toEqual({ train: 9, validation: 6, test: 5 });
    expect(splitsOf(second)).not.toEqual(splitsOf(first));
  });

  it("leaves earlier tasks where they are, unless a sealed one was mined", () => {
    const earlier = splitTasks(ones(12), { baseDir });
    expect(splitsOf(splitTasks(ones(30), { baseDir, earlier }))).toMatchObject(splitsOf(earlier));
    const name = earlier.tasks.find(({ split }) => split === "test")?.name ?? "";
    expect(splitsOf(splitTasks(ones(12), { baseDir, earlier, alreadyMined: new Set([name]) }))[name]).not.toBe("test");
  });

  it("joins near-duplicates, but not tasks that share only a template or a bare instruction", () => {
    const template = `${BENCHMARK[5].instruction} ${BENCHMARK[6].instruction} ${BENCHMARK[7].instruction}\n`;
    const inTemplate = Object.entries(plainTasks(5)).map(([name, text]) => [name, template + text]);
    const { instruction } = BENCHMARK[0];
    const dir = corpusOf({
      ...Object.fromEntries(inTemplate),
      a: instruction,
      b: instruction.replace("ten", "20").replace("humidity.tsv", "wet.tsv"),
      c: "Make the tests pass.",
      d: "Make the tests pass.",
    });
    const { tasks } = splitTasks(findTasks(dir).tasks, { baseDir: dir });
    expect(tasks.filter(({ name, family }) => name !== family)).toMatchObject([{ name: "b", family: "a" }]);
  });

  it("says why it cannot split", () => {
    expect(() => splitTasks(tasksOf([5, 5]), { baseDir })).toThrow(
      /at least 3 task families, and these 10 tasks make 2/,
    );
    expect(() => splitTasks(ones(3), { baseDir, alreadyMined: new Set(["f0", "f1", "f2"]) })).toThrow(/has been mined/);
  });
});

describe("loadSplits", () => {
  it("loads a stored split, and refuses overlap, a changed task and a missing one by name", () => {
    const dir = corpusOf(plainTasks(4));
    writeManifest(dir, splitTasks(findTasks(dir).tasks, { baseDir: dir }));
    const manifest = findManifest(dir) as Manifest;
    expect(Object.values(loadSplits(manifest, dir)).map(({ length }) => length)).toEqual([2, 1, 1]);
    const oneFamily = { ...manifest, tasks: manifest.tasks.map((task) => ({ ...task, family: "x" })) };
    expect(() => loadSplits(oneFamily, dir)).toThrow(
      /overlap: plain-0 in \w+ and plain-\d in \w+ have the same family/,
    );
    appendFileSync(join(dir, "plain-2/tests/test.sh"), "true\n");
    expect(() => loadSplits(manifest, dir)).toThrow(/plain-2 has changed/);
    rmSync(join(dir, "plain-1"), { recursive: true });
    expect(() => loadSplits(manifest, dir)).toThrow(/plain-1 is gone/);
  });
});

describe("chooseMix", () => {
  it("keeps every medium task and a quarter each of easy and hard", () => {
    const tasks = ones(160);
    const passRates = new Map(tasks.map(({ name }, index) => [name, [0, 0.5, 1, 1][index % 4]]));
    const mix = chooseMix(tasks, { passRates, seed: 0 });
    expect(counts(mix, ({ name }) => difficultyOf(passRates.get(name)))).toEqual({ easy: 20, medium: 40, hard: 20 });
    expect(chooseMix(tasks.slice(0, 50), { passRates, seed: 0 })).toHaveLength(50);
  });

  it("spreads over families, then categories", () => {
    expect(counts(chooseMix(tasksOf([30, 2, 2]), { size: 6, seed: 0 }), ({ family }) => family)).toEqual({
      f0: 2,
      f1: 2,
      f2: 2,
    });
    const tasks = ones(30).map((task, index) => ({ ...task, metadata: { category: index < 2 ? "rare" : "common" } }));
    expect(counts(chooseMix(tasks, { size: 4, seed: 0 }), ({ metadata }) => `${metadata.category}`)).toEqual({
      rare: 2,
      common: 2,
    });
  });
});
