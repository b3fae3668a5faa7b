import { stemmer } from "stemmer";
import type { SentenceModel } from "../../adapters/embedding/sentence-model.ts";
import { direction } from "../../adapters/embedding/vectors.ts";
import { groupBy } from "../../kernel/support/collections.ts";

/** Words of grammar, which carry no content. */
const FUNCTION_WORDS = new Set(
  `a about above after again against all along already also always am an and another any anything are around as at be
  because been before being below between both but by can cannot could d did do does doesn don done down during e each
  eg either else etc even every everything few for from further g get give go had has have he her here him his how
  however i ie if in into is isn it its itself just least less ll m made many may me might more most much must my
  neither never no nor not nothing now of off on once one only onto or other others otherwise our out over own per
  please put rather re s same several shall she should since so some something still such t take than that the their
  them then there these they this those though three through thus to too two under until up upon us ve very via was we
  well were what whatever when where whether which while who whole whose why will with within without would yet you
  your yours`.split(/\s+/),
);

/** Words that instructions use whatever they ask for. */
const TASK_WORDS = new Set(
  `able accept access add allow analyze answer app argument assume available base build call change check code command
  complete configure contain content correct create csv current data default dependency detail different directory end
  ensure environment error exact example execute exist expect field figure file final find first fix folder follow format
  free full function generate given goal help hint identify implement important include information input inside install
  instruction issue json keep leave library like line list load locate look main make match mean method modify multiple
  name need new note number object order original output package pass path perform place print process produce program
  project proper provide py python read reference remain report require requirement result return run sample save script
  set simple single solution source specific specify start step store string structure successful support sure system
  task test text time tool try txt type usage use user valid value verify version want way work write written 0 1 2 3 4 5`
    .split(/\s+/)
    .map(stemmer),
);

const TASK_WORD_WEIGHT = 0.25;
/** Anything longer is data, on which the stemmer takes quadratic time. */
const LONGEST_WORD = 100;

/** A word's stem, and how much it tells of a task: 0 for grammar and punctuation, 1 for most words. */
export function weighWord(word: string): { stem: string; weight: number } {
  const lower = word.toLowerCase();
  if (FUNCTION_WORDS.has(lower) || !/^[\p{L}\p{N}]/u.test(word)) return { stem: lower, weight: 0 };
  const stem = lower.length > LONGEST_WORD ? lower : stemmer(lower);
  return { stem, weight: TASK_WORDS.has(stem) ? TASK_WORD_WEIGHT : 1 };
}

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
