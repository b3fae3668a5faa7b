import fc from "fast-check";
import { expect, it } from "vitest";
import { type Manifest, SPLITS } from "../../../corpus/manifest.ts";
import { joinFamilies } from "../../../corpus/split/families.ts";
import { groupBy } from "../../../kernel/support/collections.ts";
import type { Task } from "../../../kernel/task/task.ts";
import { markMined } from "../../../mining/store/mined.ts";
import { splitCorpus } from "../../../workspace/corpus/split.ts";
import { membershipsOf } from "../../../workspace/membership.ts";
import type { Workspace } from "../../../workspace/workspace.ts";
import { taskOf } from "../../kernel/task/fixture.ts";
import { fuzzing } from "../../support/hostile.ts";
import { scratchDir } from "../../support/lab.ts";

const base = taskOf();
const settings = fuzzing(25);

/** Tasks in up to 30 families, a few of them copies of another family's task. The first six are families of their own. */
const drawn = fc.array(fc.record({ family: fc.nat(30), copy: fc.nat(200), rate: fc.nat(3), mined: fc.nat(5) }), {
  minLength: 12,
  maxLength: 90,
  size: "max",
});
const corpora = drawn.map((rows) =>
  rows.map(({ family, copy, rate, mined }, index) => ({
    ...base,
    name: `org/t${index}`,
    hash: index >= 6 && copy < 3 ? `copy ${copy}` : `${index}`,
    family: index < 6 ? `own${index}` : `f${family}`,
    passRate: rate / 3,
    mined: index >= 6 && mined === 0,
  })),
);
type Drawn = Task & { passRate: number };

/** Runs `corpus split` on one corpus and workspace, as often as it is called. */
function splitter() {
  const [corpus, stateDir] = [scratchDir(), scratchDir()];
  const workspace = { stateDir, trialsDir: `${stateDir}/trials`, config: {} } as Workspace;
  function split(tasks: Drawn[], options: { size?: number; seed?: number } = {}) {
    const placed = tasks.map((task) => ({ ...task, dir: `${corpus}/${task.name}-folder` }));
    const passRates = new Map(tasks.map(({ name, passRate }) => [name, passRate]));
    const measurement = { passRates, difficulty: { model: "m", attempts: 3, simulated: false } };
    const candidates = { tasks: joinFamilies(placed), excluded: [], screenedAgainst: [], unvalidated: 0 };
    return splitCorpus(corpus, candidates, { workspace, measurement, ...options }).manifest;
  }
  const mine = (tasks: Task[]) =>
    markMined(
      stateDir,
      tasks.map(({ name }) => ({ task: name.slice("org/".length) })),
    );
  return { split, mine };
}

const splitsOf = ({ tasks }: Manifest) => new Map(tasks.map(({ name, split }) => [name, split]));

it("accounts for every task, and holds a family's trials to one split, also those that the mix left out", () => {
  const property = fc.property(corpora, fc.integer({ min: 8, max: 100 }), fc.nat(), (tasks, size, seed) => {
    const manifest = splitter().split(tasks, { size, seed });
    expect(manifest.tasks).toHaveLength(Math.min(size, tasks.length));
    expect([...manifest.tasks, ...manifest.excluded].map(({ name }) => name).sort()).toEqual(
      tasks.map(({ name }) => name).sort(),
    );
    const memberships = membershipsOf(manifest);
    for (const key of ["family", "hash"] as const) {
      for (const kin of groupBy(tasks, (task) => task[key]).values()) {
        expect(new Set(kin.map(({ name }) => memberships.get(name.slice("org/".length))?.split)).size).toBe(1);
      }
    }
    for (const { dir, split } of manifest.tasks) expect(memberships.get(dir.slice("org/".length))?.split).toBe(split);
  });
  fc.assert(property, settings);
});

it("gives the same split for the tasks in any order, and when it is run again", () => {
  const orders = corpora.chain((tasks) =>
    fc.tuple(fc.constant(tasks), fc.shuffledSubarray(tasks, { minLength: tasks.length })),
  );
  const property = fc.property(orders, ([tasks, shuffled]) => {
    const { split } = splitter();
    const expected = split(tasks).tasks;
    expect(splitter().split(shuffled).tasks).toEqual(expected);
    expect(split(shuffled).tasks).toEqual(expected);
  });
  fc.assert(property, settings);
});

it("misses no split's share by more than the heaviest family", () => {
  const property = fc.property(corpora, (all) => {
    const { tasks } = splitter().split(all);
    const families = [...groupBy(tasks, ({ family }) => family).values()];
    const weightOf = (some: typeof families) => (some.length / families.length + some.flat().length / tasks.length) / 2;
    const heaviest = Math.max(...families.map((family) => weightOf([family])));
    for (const [index, share] of [0.45, 0.3, 0.25].entries()) {
      const weight = weightOf(families.filter(([{ split }]) => split === SPLITS[index]));
      expect(weight).toBeGreaterThan(0);
      expect(Math.abs(weight - share)).toBeLessThanOrEqual(heaviest);
    }
  });
  fc.assert(property, settings);
});

it("keeps every task in its split when tasks are added, and every family when tasks are renamed", () => {
  const property = fc.property(corpora, (drawnTasks) => {
    // A new copy can join two families, which then must move.
    const tasks = drawnTasks.map((task) => ({ ...task, hash: task.name }));
    const { split } = splitter();
    const before = splitsOf(split(tasks.slice(0, Math.ceil(0.8 * tasks.length))));
    const after = splitsOf(split(tasks));
    for (const [name, earlier] of before) expect(after.get(name)).toBe(earlier);
    const renamed = tasks
      .filter(({ name }) => after.has(name))
      .map((task) => ({ ...task, name: `${task.name}x`, family: `${task.family}x` }));
    expect(splitsOf(split(renamed, { size: renamed.length }))).toEqual(
      new Map([...after].map(([name, earlier]) => [`${name}x`, earlier])),
    );
  });
  fc.assert(property, settings);
});

it("never seals the family of a task that was mined, even one that has since gone, under any seed", () => {
  const property = fc.property(corpora, fc.integer({ min: 1 }), fc.boolean(), (tasks, seed, isGone) => {
    const { split, mine } = splitter();
    const first = splitsOf(split(tasks));
    const mined = tasks.filter(({ mined, name }) => mined && (!isGone || first.has(name)));
    mine(mined);
    const sealed = splitsOf(split(isGone ? tasks.filter((task) => !mined.includes(task)) : tasks, { seed }));
    const kin = tasks.filter((task) => mined.some(({ family, hash }) => family === task.family || hash === task.hash));
    expect(kin.map(({ name }) => sealed.get(name))).not.toContain("test");
  });
  fc.assert(property, settings);
});
