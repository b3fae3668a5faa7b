import { addScaled, dot, normalize } from "../../adapters/embedding/vectors.ts";
import { sum } from "../../kernel/support/collections.ts";
import type { Word } from "./words.ts";

/** A word with the topic of its text taken out, half a byte a dimension. */
export interface Detail {
  weight: number;
  levels: Uint8Array;
}

/** Between these two cosines a word goes from unmatched to fully matched, so a synonym counts as much as a copy. */
const UNMATCHED = 0.1;
const MATCHED = 0.45;
/** The width of each of the sixteen levels, in standard deviations of a unit vector's components. */
const STEP = 1 / 3;

/** Takes each word's vector less the mean of all, since that mean is the topic and colours every word alike. */
export function detailsOf(words: readonly Word[], dimensions: number): Detail[] {
  const topic = new Float32Array(dimensions);
  const total = sum(words.map(({ weight }) => weight));
  for (const { vector, weight } of words) addScaled(topic, vector, weight / total);
  return words.map(({ vector, weight }) => {
    const own = vector.slice();
    addScaled(own, topic, -1);
    return { weight, levels: packed(normalize(own)) };
  });
}

/** How much of each text has a counterpart in the other, from 0 to 1: the geometric mean of the two shares. */
export function alignment(ours: readonly Detail[], theirs: readonly Detail[]): number {
  const columns = theirs.map(unpacked);
  const bestOfTheirs = theirs.map(() => 0);
  const bestOfOurs = ours.map(unpacked).map((row) => {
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

function packed(unit: Float32Array): Uint8Array {
  const scale = Math.sqrt(unit.length) / STEP;
  const level = (index: number): number => Math.max(0, Math.min(15, Math.floor(8 + scale * (unit[index] ?? 0))));
  return new Uint8Array(Math.ceil(unit.length / 2)).map((_, index) => 16 * level(2 * index) + level(2 * index + 1));
}

function unpacked({ levels }: Detail): Float32Array {
  const vector = new Float32Array(2 * levels.length);
  for (let i = 0; i < levels.length; i++) {
    vector[2 * i] = ((levels[i] as number) >> 4) - 7.5;
    vector[2 * i + 1] = ((levels[i] as number) & 15) - 7.5;
  }
  return normalize(vector);
}
