import type { SentenceModel } from "../../adapters/embedding/sentence-model.ts";
import { direction } from "../../adapters/embedding/vectors.ts";
import { groupBy } from "../../kernel/support/collections.ts";
import { weighWord } from "./vocabulary.ts";

/** A content word as the model read it in its context. */
export interface Word {
  stem: string;
  weight: number;
  /** Of length 1. */
  vector: Float32Array;
}

/** A word, a mark, or a character of a script that puts no spaces between words. */
const PIECE = /[\u3040-\u9fff]|(?:(?![\u3040-\u9fff])[\p{L}\p{M}\p{N}])+|\S/gu;

/** One word for each stem, along the mean of its uses. */
export function distinctWords(words: readonly Word[]): Word[] {
  return [...groupBy(words, ({ stem }) => stem).values()].map((uses) => {
    const first = uses[0] as Word;
    const vectors = uses.map(({ vector }) => vector);
    return { ...first, vector: direction(vectors, first.vector.length) };
  });
}

/** Gives a function from the sentences of a text to each one's content words. They are read as one text. */
export function wordReader(model: SentenceModel): (sentences: readonly string[]) => Promise<Word[][]> {
  const known = new Map<string, Omit<Word, "vector"> & { tokens: number[] }>();
  const lookUp = (piece: string): Omit<Word, "vector"> & { tokens: number[] } => {
    const entry = known.get(piece) ?? { ...weighWord(piece), tokens: model.tokenize(piece) };
    known.set(piece, entry);
    return entry;
  };
  return async (sentences) => {
    const pieces = sentences.map((sentence) => (withoutPaths(sentence).match(PIECE) ?? []).map(lookUp));
    const states = await model.read(pieces.flat().flatMap(({ tokens }) => tokens));
    let end = 0;
    return pieces.map((sentence) =>
      sentence.flatMap(({ stem, weight, tokens }) => {
        end += tokens.length;
        if (weight === 0 || tokens.length === 0) return [];
        return [{ stem, weight, vector: direction(states.slice(end - tokens.length, end), model.dimensions) }];
      }),
    );
  };
}

/** Folders and file names are the first things that a rewording changes. A file's type stays. */
function withoutPaths(text: string): string {
  return text
    .replace(/(?<![\w:/.])\.{0,2}\/(?:[\w.-]+\/)*/g, "")
    .replace(/(?<![\w-])[\w-]+\.([a-z]{1,7})\b(?![.(]\w)/g, "$1 file")
    .replace(/[`*#"]|[-=_~]{3,}/g, " ");
}
