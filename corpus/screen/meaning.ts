import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import writeFileAtomic from "write-file-atomic";
import type { SentenceModel } from "../../kernel/embedding/sentence-model.ts";
import { addScaled, direction, evenPieces, normalize } from "../../kernel/embedding/vectors.ts";
import { groupBy } from "../../kernel/support/collections.ts";
import { hashOf } from "../../kernel/support/hash.ts";
import { weighWord } from "./vocabulary.ts";

/** Unit vectors: of a whole instruction, and of overlapping passages if it is long. */
export interface Meaning {
  whole: Float32Array;
  passages: Float32Array[];
}

interface Word {
  stem: string;
  weight: number;
  vector: Float32Array;
}

/** Part of the cache's key. Raise it with any change to the vectors. */
const FORMAT = 1;
/** In content words. A passage is two strides long. */
const STRIDE = 25;

/** Gives a function from a text to its meaning, which computes each text once and keeps it in `cacheDir`. */
export function meaningReader(model: SentenceModel, cacheDir: string): (text: string) => Promise<Meaning> {
  mkdirSync(cacheDir, { recursive: true });
  const read = wordReader(model);
  const { dimensions } = model;
  return async (text) => {
    const path = join(cacheDir, hashOf(FORMAT, model.id, text));
    let bytes = existsSync(path) ? readFileSync(path) : Buffer.alloc(0);
    if (bytes.length === 0 || bytes.length % (4 * dimensions) !== 0) {
      const words = await read(text);
      bytes = Buffer.concat([words, ...passagesOf(words)].map((part) => Buffer.from(pool(part, dimensions).buffer)));
      writeFileAtomic.sync(path, bytes, { fsync: false });
    }
    const [whole, ...passages] = evenPieces(new Float32Array(new Uint8Array(bytes).buffer), dimensions);
    return { whole: whole as Float32Array, passages };
  };
}

/**
 * Each distinct word counts once, as the model read it in context. A plain mean is ruled by the few words that name
 * the topic, and so finds two tasks on one topic as alike as a task and its rewording. What only a rewording keeps
 * is the many details.
 */
function pool(words: readonly Word[], dimensions: number): Float32Array {
  const total = new Float32Array(dimensions);
  for (const uses of groupBy(words, ({ stem }) => stem).values()) {
    const vectors = uses.map(({ vector }) => vector);
    addScaled(total, direction(vectors, dimensions), uses[0]?.weight ?? 0);
  }
  return normalize(total);
}

function passagesOf(words: Word[]): Word[][] {
  if (words.length <= 3 * STRIDE) return [];
  const strides = evenPieces(words, STRIDE);
  return strides.slice(1).map((stride, index) => [...(strides[index] ?? []), ...stride]);
}

/** Gives a text's content words. */
function wordReader(model: SentenceModel): (text: string) => Promise<Word[]> {
  const known = new Map<string, { stem: string; weight: number; tokens: number[] }>();
  return async (text) => {
    const pieces = (
      withoutPaths(text).match(/[\u3040-\u9fff]|(?:(?![\u3040-\u9fff])[\p{L}\p{M}\p{N}])+|\S/gu) ?? []
    ).map((piece) => {
      const entry = known.get(piece) ?? { ...weighWord(piece), tokens: model.tokenize(piece) };
      known.set(piece, entry);
      return entry;
    });
    const states = await model.read(pieces.flatMap(({ tokens }) => tokens));
    let end = 0;
    return pieces.flatMap(({ stem, weight, tokens }) => {
      end += tokens.length;
      if (weight === 0 || tokens.length === 0) return [];
      return [{ stem, weight, vector: direction(states.slice(end - tokens.length, end), model.dimensions) }];
    });
  };
}

/** Folders and file names are the first things that a rewording changes. A file's type stays. */
function withoutPaths(text: string): string {
  return text
    .replace(/(?<![\w:/.])\.{0,2}\/(?:[\w.-]+\/)*/g, "")
    .replace(/(?<![\w-])[\w-]+\.([a-z]{1,7})\b(?![.(]\w)/g, "$1 file")
    .replace(/[`*#"]|[-=_~]{3,}/g, " ");
}
