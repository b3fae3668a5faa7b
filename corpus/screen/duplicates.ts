import { groupBy } from "../../kernel/support/collections.ts";
import type { Entry } from "./entries.ts";
import { sharedSolutions } from "./files.ts";
import { overlapIndex, phrasesOf } from "./lexical.ts";
import { TEMPLATE_USES, templateOf, withoutSentences, wordsOf } from "./text.ts";

/** Two positions in a list. */
export type Link = readonly [number, number];

/** Tasks that are too alike to be in different splits. */
export interface Alike {
  ids: string[];
  /** Completes "they have". */
  why: string;
}

/** The share of word pairs that near-duplicates have in common. */
const NEAR_DUPLICATE = 0.7;
/** The share of an instruction's word pairs that a longer one holds if it holds a copy. */
const CONTAINED = 0.9;
/** An instruction as short as "Make the failing tests pass" leaves the task to its files. */
const FEWEST_WORDS = 12;
/** Nobody writes this many variants of one task and lets them make up a third of a corpus. */
const MANY_VARIANTS = 20;

export function describesTask(instruction: string): boolean {
  // The opening nearly always settles it.
  return [instruction.slice(0, 10 * FEWEST_WORDS), instruction].some((text) => wordsOf(text).length >= FEWEST_WORDS);
}

/** The one rule for what is too alike within a corpus. `byMeaning` are the pairs that a sentence model found. */
export function findAlike(entries: readonly Entry[], byMeaning: readonly Link[] = []): Alike[] {
  const positions = [...entries.keys()];
  const links = byMeaning.filter((link) => !link.every((index) => isRunnersReport(entries[index] as Entry)));
  const meant = linkedGroups(positions, links).filter((group) => !isTemplate(group, entries.length));
  const kinds: [string, number[][]][] = [
    ["the same files", [...groupBy(positions, (index) => entries[index]?.hash ?? index).values()]],
    ["nearly the same instruction", wordGroups(entries.map(({ instruction }) => instruction))],
    ["instructions that mean nearly the same", meant],
    ["the same solution", sharedSolutions(entries)],
  ];
  return kinds.flatMap(([why, groups]) =>
    groups
      .filter((group) => group.length > 1)
      .map((group) => ({ ids: group.map((index) => (entries[index] as Entry).id), why })),
  );
}

/** Gathers `items` into the groups that `sets` of them form where they meet. An item in no set is a group too. */
export function mergedGroups<T>(items: readonly T[], sets: readonly (readonly T[])[]): T[][] {
  const positions = new Map(items.map((item, index) => [item, index]));
  const links = sets.flatMap((set) => {
    const members = set.flatMap((item) => positions.get(item) ?? []);
    return members.map((member): Link => [members[0] ?? member, member]);
  });
  return linkedGroups(items, links);
}

/** A repair task that no model described has a test runner's report for its instruction. All of those mean much the same. */
function isRunnersReport({ metadata: { generator, reported_by } }: Entry): boolean {
  return generator === "injected" || (generator === "history" && !reported_by);
}

/** The positions of instructions that are nearly the same, apart from a template and their numbers. */
function wordGroups(instructions: readonly string[]): number[][] {
  const template = templateOf(instructions);
  const pairs = instructions.map((text) => {
    const words = describesTask(text) ? wordsOf(withoutSentences(text, template)) : [];
    return phrasesOf(["", ...words.map((word) => (/^\d/.test(word) ? "0" : word))], 2);
  });
  return linkedGroups([...pairs.keys()], nearPairs(pairs)).flatMap((group) =>
    isTemplate(group, pairs.length)
      ? linkedGroups(group, nearPairs(withoutCommon(group.map((index) => pairs[index] as Set<number>))))
      : [group],
  );
}

/** A group that takes in most of a corpus is held together by the form that its tasks were written into. */
function isTemplate({ length }: readonly unknown[], corpusSize: number): boolean {
  return length >= TEMPLATE_USES && length > corpusSize * (length >= MANY_VARIANTS ? 1 / 3 : 2 / 3);
}

function withoutCommon(sets: readonly ReadonlySet<number>[]): Set<number>[] {
  const uses = new Map<number, number>();
  for (const set of sets) for (const member of set) uses.set(member, (uses.get(member) ?? 0) + 1);
  const most = Math.max(TEMPLATE_USES - 1, sets.length / 4);
  return sets.map((set) => new Set([...set].filter((member) => (uses.get(member) ?? 0) <= most)));
}

function* nearPairs(sets: readonly ReadonlySet<number>[]): Iterable<Link> {
  const overlapsOf = overlapIndex(sets);
  const sizes = sets.map(({ size }) => size);
  for (const [index, own] of sets.entries()) {
    const overlaps = overlapsOf(own, index);
    for (let earlier = 0; earlier < index; earlier++) {
      const shared = overlaps[earlier] as number;
      const size = sizes[earlier] as number;
      const holdsCopy = shared >= FEWEST_WORDS && shared >= CONTAINED * Math.min(own.size, size);
      if (holdsCopy || (2 * shared) / (own.size + size) >= NEAR_DUPLICATE) yield [earlier, index];
    }
  }
}

function linkedGroups<T>(items: readonly T[], links: Iterable<Link>): T[][] {
  const parents = items.map((_, index) => index);
  const rootOf = (index: number): number => {
    let root = index;
    while (parents[root] !== root) root = parents[root] as number;
    parents[index] = root;
    return root;
  };
  for (const [a, b] of links) parents[rootOf(b)] = rootOf(a);
  const groups = groupBy(items.entries(), ([index]) => rootOf(index));
  return [...groups.values()].map((group) => group.map(([, item]) => item));
}
