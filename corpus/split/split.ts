import { basename } from "node:path";
import { groupBy, mean } from "../../kernel/support/collections.ts";
import { InputError } from "../../kernel/support/errors.ts";
import type { Task } from "../../kernel/task/task.ts";
import { type Exclusion, IDENTITIES, type Manifest, relativeDir, SPLITS, type Split } from "../manifest.ts";
import { type Alike, mergedGroups } from "../screen/duplicates.ts";
import { deal, type Family, type Hand } from "./deal.ts";
import { joinFamilies } from "./families.ts";
import { type Rules, repositoryRules } from "./repositories.ts";

export interface SplitOptions {
  /** The manifest gives task folders relative to this one. */
  baseDir: string;
  seed?: number;
  /** Names of tasks or families whose trials were mined. Their families stay out of test. */
  alreadyMined?: ReadonlySet<string>;
  /** An earlier split, whose tasks and families stay where they are. A family that now spans splits takes the least sealed. */
  earlier?: Manifest;
  /** By task name. Each split gets a like spread of them. */
  passRates?: ReadonlyMap<string, number>;
  /** What the screen found. Left out, the tasks are compared by their words and files. */
  alike?: readonly Alike[];
}

/** Deals whole families into the three splits. It rolls nothing out, and the order of `tasks` makes no difference. */
export function splitTasks(tasks: readonly Task[], options: SplitOptions): Manifest {
  const isMined = minedTest(options.alreadyMined ?? new Set());
  const minedNames = new Set(tasks.filter(isMined).map(({ name }) => name));
  const kinOf = kinIn(options.earlier);
  const before = new Map(tasks.map((task) => [task.name, new Set(kinOf(task).map(({ split }) => split))]));
  const joined = joinFamilies(tasks, options.alike).sort(byName);
  const families = [...groupBy(joined, ({ family }) => family)].map(([name, members]): Family => {
    const mined = members.some((task) => minedNames.has(task.name));
    const earlier = SPLITS.find((split) => members.some((task) => before.get(task.name)?.has(split)));
    return { name, members, mined, earlier: mined && earlier === "test" ? undefined : earlier };
  });
  checkEnough(families, tasks.length);
  return splitFamilies(families, options);
}

/** A task that is not in `options.earlier` is left out if its family goes to a side of the seal that it cannot be on. */
export function splitFamilies(families: readonly Family[], options: SplitOptions): Manifest {
  const { baseDir, seed = 0, passRates } = options;
  const known = new Set(options.earlier?.tasks.map(({ name }) => name));
  const rules = repositoryRules(families, known, seed);
  const total = families.flatMap(({ members }) => members).length;
  const blocks = mergedGroups(families, rules.together);
  const hands = blocks.map((block): Hand => {
    const members = block.flatMap((family) => family.members);
    return {
      name: (block[0] as Family).name,
      weight: (block.length / families.length + members.length / total) / 2,
      passRate: mean(members.flatMap((task) => passRates?.get(task.name) ?? [])),
      mined: block.some(({ mined }) => mined),
      allowed: allowedFor(block, rules, known.size > 0),
    };
  });
  const splits = deal(hands, seed);
  const placed = blocks
    .flatMap((block) => {
      const split = splits.get((block[0] as Family).name) as Split;
      return block.flatMap(({ members, earlier }) =>
        members.map((task) => {
          const reason = earlier && known.has(task.name) ? undefined : objectionTo(task, split, rules);
          return { ...task, split, reason };
        }),
      );
    })
    .sort(byName);
  const tasks = placed
    .filter(({ reason }) => !reason)
    .map(({ name, dir, hash, family, split }) => {
      return { name, dir: relativeDir(baseDir, dir), hash, family, split, passRate: passRates?.get(name) };
    });
  const excluded = placed.flatMap(({ name, reason }): Exclusion[] =>
    reason ? [{ name, stage: "screen", reason }] : [],
  );
  const empty = SPLITS.find((split) => !tasks.some((task) => task.split === split));
  if (empty && known.size > 0) {
    throw new InputError(
      `The earlier split leaves no family for ${empty}. Add tasks, or deal anew with another --seed.`,
    );
  }
  if (empty) throw new InputError(`These tasks leave no family for ${empty}. Add tasks of other families.`);
  return { format: 1, seed, tasks, screenedAgainst: [], excluded };
}

/** Harbor names one task `regex-log` or `terminal-bench/regex-log`, depending on the dataset's version. */
export function minedTest(names: ReadonlySet<string>): (task: Pick<Task, "name" | "family" | "dir">) => boolean {
  const bare = new Set([...names].map((name) => basename(name).normalize()));
  return ({ name, family, dir }) => [name, family, dir].some((known) => bare.has(basename(known).normalize()));
}

/** Gives a function from a task to the entries that are that task, under any name, or of its family. */
export function kinIn(manifest: Manifest | undefined): (task: Task) => Manifest["tasks"] {
  const indexes = IDENTITIES.map((key) => ({ key, entries: groupBy(manifest?.tasks ?? [], (entry) => entry[key]) }));
  return (task) => indexes.flatMap(({ key, entries }) => entries.get(task[key]) ?? []);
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

function allowedFor(block: readonly Family[], rules: Rules, hasEarlier: boolean): readonly Split[] {
  const earlier = block.find((family) => family.earlier)?.earlier;
  if (earlier) return [earlier];
  // A first split may have nothing but mined tasks for validation. A later one has no such need.
  if (block.some(({ mined }) => mined)) return hasEarlier ? ["train"] : ["train", "validation"];
  const names = block.flatMap(({ members }) => members.map(({ name }) => name));
  const isOpen = block.some((family) => rules.open.has(family));
  if (!isOpen && block.some((family) => rules.sealed.has(family))) return ["test"];
  if (isOpen || names.some((name) => rules.onlyOpen.has(name))) return ["train", "validation"];
  return names.some((name) => rules.onlySealed.has(name)) ? ["test"] : SPLITS;
}

function objectionTo({ name }: Task, split: Split, { onlyOpen, onlySealed }: Rules): string | undefined {
  if (split === "test") {
    return onlyOpen.has(name) ? "its family is sealed, and a training image may hold its fix" : undefined;
  }
  return onlySealed.has(name) ? "it cannot be sealed, and its image may hold a sealed task's fix" : undefined;
}

function byName(a: { name: string }, b: { name: string }): number {
  return a.name < b.name ? -1 : 1;
}
