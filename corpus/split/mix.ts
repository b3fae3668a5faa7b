import { groupBy } from "../../kernel/support/collections.ts";
import { seedOf } from "../../kernel/support/hash.ts";
import type { Task } from "../../kernel/task/task.ts";

export type Difficulty = "easy" | "medium" | "hard";

/** Only a task that is sometimes passed and sometimes failed gives a pair to mine, so those lead. */
const SHARES: Record<Difficulty, number> = { easy: 0.25, medium: 0.5, hard: 0.25 };
/** Up to this many, every task is worth more as evidence than it costs. */
const SMALL_CORPUS = 60;

export function difficultyOf(passRate: number): Difficulty {
  if (passRate > 0.8) return "easy";
  return passRate < 0.2 ? "hard" : "medium";
}

export interface MixOptions {
  /** By task name. Without them all tasks count as medium. */
  passRates?: ReadonlyMap<string, number>;
  /** Left out, it is twice the medium tasks, but at least half of the corpus and all of a small one. */
  size?: number;
  seed: number;
  /** The names of an earlier mix. They are drawn first, and all of them unless `size` is smaller. */
  kept?: ReadonlySet<string>;
}

/** Draws from the difficulty that is furthest behind its share, and there from the least used family and category. */
export function chooseMix(tasks: readonly Task[], { passRates, size, seed, kept }: MixOptions): Task[] {
  const lots = tasks.map((task) => ({ task, lot: seedOf(seed, "mix", task.name) })).sort((a, b) => a.lot - b.lot);
  const order = lots.map(({ task }) => task);
  const kindOf = ({ name }: Task): Difficulty => difficultyOf(passRates?.get(name) ?? 0.5);
  const [old, fresh] = [order.filter(({ name }) => kept?.has(name)), order.filter(({ name }) => !kept?.has(name))];
  const medium = tasks.filter((task) => kindOf(task) === "medium").length;
  const wanted = size ?? Math.max(2 * medium, tasks.length / 2, SMALL_CORPUS, old.length);
  const [oldGroups, freshGroups] = [groupBy(old, kindOf), groupBy(fresh, kindOf)];
  const drawn: Record<Difficulty, number> = { easy: 0, medium: 0, hard: 0 };
  const [families, categories] = [new Map<unknown, number>(), new Map<unknown, number>()];
  const crowding = ({ family, metadata }: Task): number =>
    (families.get(family) ?? 0) * tasks.length + (categories.get(metadata.category) ?? 0);
  const chosen: Task[] = [];
  while (chosen.length < Math.min(wanted, tasks.length)) {
    const open = [...(chosen.length < old.length ? oldGroups : freshGroups)].filter(([, group]) => group.length > 0);
    const [difficulty, group] = least(open, ([kind]) => (drawn[kind] + 0.5) / SHARES[kind]);
    const task = least(group, crowding);
    group.splice(group.indexOf(task), 1);
    drawn[difficulty]++;
    families.set(task.family, (families.get(task.family) ?? 0) + 1);
    categories.set(task.metadata.category, (categories.get(task.metadata.category) ?? 0) + 1);
    chosen.push(task);
  }
  return chosen;
}

/** The first of the items with the lowest cost. */
export function least<T>(items: readonly T[], costOf: (item: T) => number): T {
  const costs = items.map(costOf);
  return items[costs.indexOf(costs.reduce((a, b) => Math.min(a, b)))] as T;
}
