import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { deserialize, serialize } from "node:v8";
import writeFileAtomic from "write-file-atomic";
import type { SentenceModel } from "../../../kernel/embedding/sentence-model.ts";
import { addScaled, evenPieces, normalize } from "../../../kernel/embedding/vectors.ts";
import { hashOf } from "../../../kernel/support/hash.ts";
import { alignment, type Detail, detailsOf } from "./alignment.ts";
import { distinctWords, type Word, wordReader } from "./words.ts";

/** Unit vectors: of a whole instruction, and of overlapping passages if it is long. */
export interface Meaning {
  whole: Float32Array;
  passages: Float32Array[];
  /** How many distinct content words it has. */
  size: number;
}

/** Part of the cache's key. Raise it with any change to what is computed. */
const FORMAT = 1;
/** In content words. A passage is two strides long. */
const STRIDE = 25;

/** Reads texts with a sentence model. Each result is a file in `cacheDir`, so nothing is computed twice. */
export class MeaningReader {
  private readonly readWords: (text: string) => Promise<Word[]>;

  constructor(
    private readonly model: SentenceModel,
    private readonly cacheDir: string,
  ) {
    mkdirSync(cacheDir, { recursive: true });
    this.readWords = wordReader(model);
  }

  meaningOf(text: string): Promise<Meaning> {
    return this.cached(["meaning", text], async () => {
      const words = await this.readWords(text);
      const distinct = distinctWords(words);
      await this.detailsOf(text, distinct);
      const passages = passagesOf(words).map((passage) => this.pool(distinctWords(passage)));
      return { whole: this.pool(distinct), passages, size: distinct.length };
    });
  }

  /** Its time grows with the product of the two sizes. */
  alignmentOf(a: string, b: string): Promise<number> {
    return this.cached(["alignment", a, b], async () => alignment(await this.detailsOf(a), await this.detailsOf(b)));
  }

  private detailsOf(text: string, distinct?: readonly Word[]): Promise<Detail[]> {
    return this.cached(["details", text], async () =>
      detailsOf(distinct ?? distinctWords(await this.readWords(text)), this.model.dimensions),
    );
  }

  /**
   * Each distinct word counts once. A plain mean of tokens is ruled by the few words that name the topic, and so
   * finds two tasks on one topic nearly as alike as a task and its rewording.
   */
  private pool(distinct: readonly Word[]): Float32Array {
    const total = new Float32Array(this.model.dimensions);
    for (const { vector, weight } of distinct) addScaled(total, vector, weight);
    return normalize(total);
  }

  private async cached<T>(key: readonly string[], compute: () => Promise<T>): Promise<T> {
    const path = join(this.cacheDir, hashOf(FORMAT, this.model.id, key));
    try {
      return deserialize(readFileSync(path));
    } catch {
      // Absent, or damaged by a power cut.
      const value = await compute();
      writeFileAtomic.sync(path, serialize(value), { fsync: false });
      return value;
    }
  }
}

function passagesOf(words: Word[]): Word[][] {
  if (words.length <= 3 * STRIDE) return [];
  const strides = evenPieces(words, STRIDE);
  return strides.slice(1).map((stride, index) => [...(strides[index] ?? []), ...stride]);
}
