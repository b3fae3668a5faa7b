import { existsSync } from "node:fs";
import { join } from "node:path";
import { readCache, writeCache } from "../../adapters/embedding/cache.ts";
import type { SentenceModel } from "../../adapters/embedding/sentence-model.ts";
import { addScaled, normalize } from "../../adapters/embedding/vectors.ts";
import { hashOf } from "../../kernel/support/hash.ts";
import { alignment, type Detail, detailsOf } from "./alignment.ts";
import { paragraphsOf, sentencesOf } from "./text.ts";
import { distinctWords, type Word, wordReader } from "./words.ts";

export interface Meaning {
  whole: Float32Array;
  /** The text in order, cut between sentences. */
  parts: Part[];
  /** How many distinct content words it has. */
  size: number;
}

export interface Part {
  text: string;
  /** The position of the paragraph that it starts in. */
  paragraph: number;
  vector: Float32Array;
}

type Cut = Omit<Part, "vector"> & { words: Word[] };

/** Part of the cache's key. Raise it with any change to what this folder computes. */
const FORMAT = 8;
/** A part ends with the sentence that brings it to this many content words. */
const PART_WORDS = 12;
/** In distinct words. */
export const LONG_TEXT = 90;

/** Reads texts with a sentence model. Each result is a file in `cacheDir`, so nothing is computed twice. */
export class MeaningReader {
  private readonly meanings = new Map<string, Meaning>();
  private readonly readWords: (sentences: readonly string[]) => Promise<Word[][]>;

  constructor(
    private readonly model: SentenceModel,
    private readonly cacheDir: string,
  ) {
    this.readWords = wordReader(model);
  }

  hasRead(text: string): boolean {
    return existsSync(this.pathOf(["meaning", text]));
  }

  async meaningOf(text: string): Promise<Meaning> {
    const meaning = this.meanings.get(text) ?? (await this.cached(["meaning", text], () => this.read(text)));
    this.meanings.set(text, meaning);
    return meaning;
  }

  /** Its time grows with the product of the two sizes. */
  alignmentOf(a: string, b: string): Promise<number> {
    return this.cached(["alignment", a, b], async () => alignment(await this.detailsOf(a), await this.detailsOf(b)));
  }

  private async read(text: string): Promise<Meaning> {
    const paragraphs = paragraphsOf(text).map(sentencesOf);
    const read = await this.readWords(paragraphs.flat());
    const distinct = distinctWords(read.flat());
    await this.detailsOf(text, distinct);
    const parts: Part[] = [];
    for (const part of partsOf(paragraphs, read)) {
      // Read with the rest of a long text, a part takes on its neighbours' topics.
      const words = distinct.length < LONG_TEXT ? part.words : (await this.readWords([part.text])).flat();
      parts.push({ text: part.text, paragraph: part.paragraph, vector: this.vectorOf(distinctWords(words)) });
    }
    return { whole: this.vectorOf(distinct), parts, size: distinct.length };
  }

  private detailsOf(text: string, distinct?: readonly Word[]): Promise<Detail[]> {
    return this.cached(["details", text], async () =>
      detailsOf(distinct ?? distinctWords((await this.readWords(sentencesOf(text))).flat()), this.model.dimensions),
    );
  }

  /**
   * Each distinct word counts once. A plain mean of tokens is ruled by the few words that name the topic, and so
   * finds two tasks on one topic nearly as alike as a task and its rewording.
   */
  private vectorOf(distinct: readonly Word[]): Float32Array {
    const total = new Float32Array(this.model.dimensions);
    for (const { vector, weight } of distinct) addScaled(total, vector, weight);
    return normalize(total);
  }

  private pathOf(key: readonly unknown[]): string {
    return join(this.cacheDir, hashOf(FORMAT, this.model.id, key));
  }

  async cached<T>(key: readonly unknown[], compute: () => Promise<T>): Promise<T> {
    return this.recall<T>(key) ?? this.store(key, await compute());
  }

  recall<T>(key: readonly unknown[]): T | undefined {
    return readCache(this.pathOf(key));
  }

  store<T>(key: readonly unknown[], value: T): T {
    writeCache(this.pathOf(key), value);
    return value;
  }
}

/** A paragraph of several sentences shares no part with its neighbours, which may be about something else. */
function partsOf(paragraphs: readonly string[][], read: readonly Word[][]): Cut[] {
  const parts: Cut[] = [];
  let index = 0;
  for (const [paragraph, sentences] of paragraphs.entries()) {
    for (const text of sentences) {
      const [last, words = []] = [parts.at(-1), read[index++]];
      const adjoins =
        last && (last.paragraph === paragraph || (sentences.length === 1 && paragraphs[last.paragraph]?.length === 1));
      if (!adjoins || last.words.length >= PART_WORDS) parts.push({ text, paragraph, words });
      else parts[parts.length - 1] = { ...last, text: `${last.text}\n${text}`, words: [...last.words, ...words] };
    }
  }
  return parts;
}
