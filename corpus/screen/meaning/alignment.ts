import { addScaled, dot, normalize } from "../../../kernel/embedding/vectors.ts";
import { sum } from "../../../kernel/support/collections.ts";
import type { Word } from "./words.ts";

/** A word with the topic of its text taken out, a byte a dimension. */
export interface Detail {
  weight: number;
  vector: Int8Array;
}

/** Between these two cosines a word goes from unmatched to fully matched, so a synonym counts as much as a copy. */
const UNMATCHED = 0.1;
const MATCHED = 0.45;
/** Fits nearly every component of a unit vector in a byte. */
const SCALE = 400;

/** Takes each word's vector less the mean of all, since that mean is the topic and colours every word alike. */
export function detailsOf(words: readonly Word[], dimensions: number): Detail[] {
  const topic = new Float32Array(dimensions);
  const total = sum(words.map(({ weight }) => weight));
  for (const { vector, weight } of words) addScaled(topic, vector, weight / total);
  return words.map(({ vector, weight }) => {
    const own = vector.slice();
    addScaled(own, topic, -1);
    return {
      weight,
      vector: new Int8Array(normalize(own).map((x) => Math.max(-127, Math.min(127, Math.round(SCALE * x))))),
    };
  });
}

/** How much of each text has a counterpart in the other, from 0 to 1: the geometric mean of the two shares. */
export function alignment(ours: readonly Detail[], theirs: readonly Detail[]): number {
  const unit = ({ vector }: Detail): Float32Array => normalize(new Float32Array(vector));
  const columns = theirs.map(unit);
  const bestOfTheirs = theirs.map(() => 0);
  const bestOfOurs = ours.map(unit).map((row) => {
    let best = 0;
    for (const [index, column] of columns.entries()) {
      const cosine = dot(row, column);
      best = Math.max(best, cosine);
      bestOfTheirs[index] = Math.max(bestOfTheirs[index] ?? 0, cosine);
    }
    return best;
  });
  return Math.sqrt(matchedShare(ours, bestOfOurs) * matchedShare(theirs, bestOfTheirs));
}

function matchedShare(details: readonly Detail[], cosines: readonly number[]): number {
  const credits = cosines.map((cosine) => Math.max(0, Math.min(1, (cosine - UNMATCHED) / (MATCHED - UNMATCHED))));
  const total = sum(details.map(({ weight }) => weight));
  return total && sum(details.map(({ weight }, index) => weight * (credits[index] ?? 0))) / total;
}
