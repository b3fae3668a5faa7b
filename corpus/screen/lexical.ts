import { groupBy } from "../../kernel/support/collections.ts";
import type { Entry } from "./entries.ts";
import type { Sighting } from "./evidence.ts";
import { wordsOf } from "./text.ts";
import { comparable, type View } from "./views.ts";

const PHRASE_WORDS = 4;
/** The share of the shorter instruction's phrases that the longer one must hold. */
const CONTAINED = 0.5;
/** A stock sentence gives fewer. */
const FEWEST_PHRASES = 10;

/** The same words in the same order, whatever the case, spacing and punctuation. */
export function exactMatches(tasks: readonly Entry[], benchmark: readonly Entry[]): Sighting[] {
  const keyOf = ({ instruction }: Entry): string => wordsOf(instruction).join(" ") || instruction;
  const holders = groupBy(benchmark.entries(), ([, entry]) => keyOf(entry));
  return tasks.flatMap((entry, task) =>
    (holders.get(keyOf(entry)) ?? []).map(
      ([match]): Sighting => ({ task, match, kind: "exact", strong: true, score: 1, detail: "the same instruction" }),
    ),
  );
}

/** Containment, so a copy is found however much text surrounds it. */
export function* lexicalMatches(tasks: readonly View[], benchmark: readonly View[]): Iterable<Sighting> {
  const phrasesIn = ({ text }: View): Set<number> => phrasesOf(wordsOf(text), PHRASE_WORDS);
  const theirs = benchmark.map(phrasesIn);
  const overlapsOf = overlapIndex(theirs);
  for (const view of tasks) {
    const ours = phrasesIn(view);
    const overlaps = overlapsOf(ours);
    for (let index = 0; index < benchmark.length; index++) {
      const [shared, other] = [overlaps[index] as number, benchmark[index] as View];
      if (shared < FEWEST_PHRASES || !comparable(view, other)) continue;
      const score = shared / Math.min(ours.size, theirs[index]?.size ?? 0);
      const detail = `${Math.round(100 * score)}% of the phrases are shared`;
      if (score >= CONTAINED)
        yield { task: view.owner, match: other.owner, kind: "lexical", strong: true, score, detail };
    }
  }
}

/** Every run of `length` words, as a 32-bit hash: far cheaper than a string, and a rare collision adds but one phrase. */
export function phrasesOf(words: readonly string[], length: number): Set<number> {
  const hashes = words.map((word) => {
    let hash = 0;
    for (let i = 0; i < word.length; i++) hash = mix(hash, word.charCodeAt(i));
    return hash;
  });
  const phrases = new Set<number>();
  for (let end = length; end <= hashes.length; end++) {
    let hash = length;
    for (let i = end - length; i < end; i++) hash = mix(hash, hashes[i] as number);
    phrases.add(hash);
  }
  return phrases;
}

/** Gives a function from a set to the number of members that it shares with each of the first `count` of `sets`. */
export function overlapIndex(
  sets: readonly ReadonlySet<number>[],
): (query: ReadonlySet<number>, count?: number) => Int32Array {
  const holders = new Map<number, number[]>();
  for (const [holder, set] of sets.entries()) {
    for (const member of set) {
      if (!holders.get(member)?.push(holder)) holders.set(member, [holder]);
    }
  }
  return (query, count = sets.length) => {
    const overlaps = new Int32Array(count);
    for (const member of query) {
      for (const holder of holders.get(member) ?? []) {
        if (holder >= count) break;
        overlaps[holder] = (overlaps[holder] as number) + 1;
      }
    }
    return overlaps;
  };
}

function mix(hash: number, value: number): number {
  const product = Math.imul(hash ^ value, 0x9e3779b1);
  return product ^ (product >>> 15);
}
