import { groupBy } from "../../kernel/support/collections.ts";
import type { Task } from "../../kernel/task/task.ts";
import { lexicalDuplicates, linkedGroups } from "../screen/duplicates.ts";

/**
 * Joins declared families, copies, lexical near-duplicates and the groups of names in `duplicates`. Each task gets
 * the first family name of its group.
 */
export function joinFamilies(tasks: readonly Task[], duplicates: readonly (readonly string[])[] = []): Task[] {
  const groupOf = new Map(duplicates.flatMap((names) => names.map((name) => [name, names])));
  const groups = linkedGroups(
    tasks,
    alike(tasks, ({ family }) => family),
    alike(tasks, ({ hash }) => hash),
    alike(tasks, ({ name }) => groupOf.get(name) ?? name),
    lexicalDuplicates(tasks.map(({ instruction }) => instruction)),
  );
  return groups.flatMap((group) => {
    const family = group.map((task) => task.family).sort()[0] as string;
    return group.map((task) => ({ ...task, family }));
  });
}

function alike(tasks: readonly Task[], keyOf: (task: Task) => unknown): [number, number][] {
  const groups = [...groupBy(tasks.keys(), (index) => keyOf(tasks[index] as Task)).values()];
  return groups.flatMap((group) => group.map((index): [number, number] => [group[0] ?? index, index]));
}
