import { basename } from "node:path";
import { groupBy, mean } from "../../kernel/support/collections.ts";
import { InputError } from "../../kernel/support/errors.ts";
import { seedOf } from "../../kernel/support/hash.ts";
import type { Task } from "../../kernel/task/task.ts";
import { joinFamilies } from "./families.ts";
import { type Manifest, relativeDir, SPLITS, type Split } from "./manifest.ts";

export interface SplitOptions {
  /** The manifest gives task folders relative to this one. */
  baseDir: string;
  seed?: number;
  /** Names of tasks or families whose trials were mined. Their families stay out of test. */
  alreadyMined?: ReadonlySet<string>;
  /** Groups of names known to be near-duplicates, beyond those that their words give away. */
  duplicates?: readonly (readonly string[])[];
  /** By task name. Each split gets a like spread of them. */
  passRates?: ReadonlyMap<string, number>;
}

const SHARES: Record<Split, number> = { train: 0.45, validation: 0.3, test: 0.25 };

interface Family {
  name: string;
  /** Half its share of the families and half its share of the tasks: evidence counts one, cost the other. */
  weight: number;
  passRate: number;
  mined: boolean;
}

/** Deals whole families into the three splits. It runs nothing, and the order of `tasks` makes no difference. */
export function splitTasks(tasks: readonly Task[], options: SplitOptions): Manifest {
  const { baseDir, seed = 0, passRates } = options;
  const joined = joinFamilies(tasks, options.duplicates);
  const isMined = minedTest(options.alreadyMined ?? new Set());
  const minedNames = new Set(tasks.filter(isMined).map(({ name }) => name));
  const groups = groupBy(joined, ({ family }) => family);
  const families = [...groups].map(([name, members]) => ({
    name,
    weight: (1 / groups.size + members.length / tasks.length) / 2,
    passRate: mean(members.flatMap((task) => passRates?.get(task.name) ?? [])),
    mined: members.some((task) => minedNames.has(task.name)),
  }));
  checkEnough(families, tasks.length);
  const splits = deal(families, seed);
  const entries = joined.map(({ name, dir, hash, family }) => ({
    name,
    dir: relativeDir(baseDir, dir),
    hash,
    family,
    split: splits.get(family) as Split,
    passRate: passRates?.get(name),
  }));
  return {
    format: 1,
    seed,
    tasks: entries.sort((a, b) => (a.name < b.name ? -1 : 1)),
    screenedAgainst: [],
    excluded: [],
  };
}

/** Harbor names one task `regex-log` or `terminal-bench/regex-log`, depending on the dataset's version. */
function minedTest(names: ReadonlySet<string>): (task: Task) => boolean {
  const bare = new Set([...names].map((name) => basename(name)));
  return ({ name, family, dir }) => [name, family, dir].some((known) => bare.has(basename(known)));
}

function checkEnough(families: readonly Family[], tasks: number): void {
  if (families.length < SPLITS.length) {
    throw new InputError(
      `Train, validation and test need at least 3 task families, and these ${tasks} tasks make ${families.length}.\n` +
        "Add different tasks: those with one [metadata].family, or nearly the same instruction, count as one family.",
    );
  }
  if (families.every(({ mined }) => mined)) {
    throw new InputError("Every task family has been mined, so none can be sealed for test. Add tasks that are new.");
  }
}

/** Each family goes to the split that is furthest behind its share. Those with least choice go first. */
function deal(families: readonly Family[], seed: number): Map<string, Split> {
  const order = families
    .map((family) => ({ ...family, lot: seedOf(seed, family.name) }))
    .sort(
      (a, b) => Number(b.mined) - Number(a.mined) || b.weight - a.weight || a.passRate - b.passRate || a.lot - b.lot,
    );
  const loads: Record<Split, number> = { train: 0, validation: 0, test: 0 };
  const splits = new Map<string, Split>();
  for (const { name, weight, mined } of order) {
    const empty = SPLITS.filter((split) => loads[split] === 0);
    const open = order.length - splits.size > empty.length ? SPLITS : empty;
    const fullness = (split: Split): number => (loads[split] + weight / 2) / SHARES[split];
    // What was mined has shaped proposals already, so it fills train before it touches validation.
    const fitsTrain = mined && open.includes("train") && fullness("train") <= 1;
    const allowed = open.filter((split) => !mined || split !== "test");
    const split = fitsTrain ? "train" : allowed.reduce((best, next) => (fullness(next) < fullness(best) ? next : best));
    loads[split] += weight;
    splits.set(name, split);
  }
  return splits;
}
