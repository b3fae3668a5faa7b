import { groupBy, unique } from "../../kernel/support/collections.ts";
import type { Task } from "../../kernel/task/task.ts";
import { sparseIndex, type Terms, unitTerms } from "../screen/sparse.ts";
import { withoutTemplate, wordsOf } from "../screen/text.ts";

/** Two tasks, by name. */
export type Link = readonly [string, string];

/** The share of word pairs that near-duplicates have in common. */
const NEAR_DUPLICATE = 0.7;
/** An instruction as short as "Make the failing tests pass" leaves the task to its files. */
const FEWEST_WORDS = 12;

/** Joins declared families, copies, lexical near-duplicates and `links`. Each task gets its group's first family name. */
export function joinFamilies(tasks: readonly Task[], links: readonly Link[] = []): Task[] {
  const parents = new Map<string, string>();
  const rootOf = (family: string): string => {
    let root = family;
    while (parents.has(root)) root = parents.get(root) as string;
    if (root !== family) parents.set(family, root);
    return root;
  };
  const families = new Map(tasks.map(({ name, family }) => [name, family]));
  for (const link of [...links, ...copies(tasks), ...nearDuplicates(tasks)]) {
    const roots = link.flatMap((name) => families.get(name) ?? []).map(rootOf);
    const [first, second] = unique(roots).sort();
    if (first !== undefined && second !== undefined) parents.set(second, first);
  }
  return tasks.map((task) => ({ ...task, family: rootOf(task.family) }));
}

function copies(tasks: readonly Task[]): Link[] {
  const groups = [...groupBy(tasks, ({ hash }) => hash).values()];
  return groups.flatMap((group) => group.map(({ name }): Link => [name, group[0]?.name ?? name]));
}

function* nearDuplicates(tasks: readonly Task[]): Iterable<Link> {
  const worded = tasks.filter(({ instruction }) => wordsOf(instruction).length >= FEWEST_WORDS);
  const pairs = withoutTemplate(worded.map(({ instruction }) => instruction)).map(wordPairs);
  const cosinesTo = sparseIndex(pairs);
  for (const [index, { name }] of worded.entries()) {
    const cosines = cosinesTo(pairs[index] as Terms);
    for (let other = 0; other < index; other++) {
      if ((cosines[other] as number) >= NEAR_DUPLICATE) yield [name, (worded[other] as Task).name];
    }
  }
}

/** All numbers count as one word, since variants of a task often differ in nothing else. */
function wordPairs(text: string): Terms {
  const words = wordsOf(text).map((word) => (/^\d/.test(word) ? "0" : word));
  return unitTerms(unique(words.map((word, index) => `${words[index - 1]} ${word}`)).map((pair) => [pair, 1]));
}
