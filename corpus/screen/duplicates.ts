import { groupBy } from "../../kernel/support/collections.ts";
import { overlapIndex, phrasesOf } from "./lexical.ts";
import { templateOf, withoutSentences, wordsOf } from "./text.ts";

/** The share of word pairs that near-duplicates have in common. */
const NEAR_DUPLICATE = 0.7;
/** An instruction as short as "Make the failing tests pass" leaves the task to its files. */
const FEWEST_WORDS = 12;

export function describesTask(instruction: string): boolean {
  // The opening nearly always settles it.
  return [instruction.slice(0, 10 * FEWEST_WORDS), instruction].some((text) => wordsOf(text).length >= FEWEST_WORDS);
}

/** The pairs of positions whose instructions are nearly the same, apart from a template and their numbers. */
export function* lexicalDuplicates(instructions: readonly string[]): Iterable<[number, number]> {
  const template = templateOf(instructions);
  const pairs = instructions.map((text) => {
    const words = describesTask(text) ? wordsOf(withoutSentences(text, template)) : [];
    return phrasesOf(["", ...words.map((word) => (/^\d/.test(word) ? "0" : word))], 2);
  });
  const overlapsOf = overlapIndex(pairs);
  const sizes = pairs.map(({ size }) => size);
  for (const [index, own] of pairs.entries()) {
    const overlaps = overlapsOf(own, index);
    for (let earlier = 0; earlier < index; earlier++) {
      const share = (2 * (overlaps[earlier] as number)) / (own.size + (sizes[earlier] as number));
      if (share >= NEAR_DUPLICATE) yield [earlier, index];
    }
  }
}

/** Gathers `items` into the groups that links between their positions form. An item with no link is a group too. */
export function linkedGroups<T>(items: readonly T[], ...links: Iterable<readonly [number, number]>[]): T[][] {
  const parents = items.map((_, index) => index);
  const rootOf = (index: number): number => {
    let root = index;
    while (parents[root] !== root) root = parents[root] as number;
    parents[index] = root;
    return root;
  };
  for (const some of links) {
    for (const [a, b] of some) parents[rootOf(b)] = rootOf(a);
  }
  const groups = groupBy(items.entries(), ([index]) => rootOf(index));
  return [...groups.values()].map((group) => group.map(([, item]) => item));
}
