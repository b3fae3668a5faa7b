import type { Embedder } from "./embedder.ts";
import { normalize } from "./vectors.ts";

const FNV_OFFSET = 0x811c9dc5 | 0;
const FNV_PRIME = 0x01000193;
const PAIR_WEIGHT = 0.5;
/** From here on, scripts such as Chinese put no spaces between words, so each character counts as one. */
const UNSPACED_SCRIPTS = 0x3040;

/** Hashes words and pairs of words into a vector. It knows no synonyms, and needs no model. */
export function hashingEmbedder(dimensions: number): Embedder {
  return {
    id: `hashing-1-${dimensions}`,
    dimensions,
    embed: async (texts) => texts.map((text) => hashedVector(text.toLowerCase(), dimensions)),
  };
}

/** Walks character codes, because cutting out each word would take most of the time. */
function hashedVector(text: string, dimensions: number): Float32Array {
  const counts = new Float32Array(dimensions);
  let word = FNV_OFFSET;
  let previous = 0;
  for (let i = 0; i <= text.length; i++) {
    const code = i < text.length ? text.charCodeAt(i) : 0;
    if (isWordCharacter(code)) {
      word = Math.imul(word ^ code, FNV_PRIME);
      if (code < UNSPACED_SCRIPTS) continue;
    }
    if (word === FNV_OFFSET) continue;
    count(counts, word, 1);
    if (previous !== 0) count(counts, Math.imul(previous, FNV_PRIME) + word, PAIR_WEIGHT);
    previous = word;
    word = FNV_OFFSET;
  }
  // The root keeps a word that a log repeats a thousand times from drowning the rest.
  for (let i = 0; i < dimensions; i++) {
    const value = counts[i] as number;
    counts[i] = value < 0 ? -Math.sqrt(-value) : Math.sqrt(value);
  }
  return normalize(counts);
}

function count(counts: Float32Array, hash: number, weight: number): void {
  const mixed = Math.imul(hash ^ (hash >>> 15), 0x85ebca6b);
  const slot = (mixed >>> 8) % counts.length;
  counts[slot] = (counts[slot] as number) + (mixed & 0x80 ? weight : -weight);
}

/** Digits, lower-case letters, and all beyond ASCII except the blocks of punctuation and symbols. */
function isWordCharacter(code: number): boolean {
  if (code < 0xc0) return (code >= 97 && code <= 122) || (code >= 48 && code <= 57);
  return code < 0x2000 || code >= UNSPACED_SCRIPTS;
}
