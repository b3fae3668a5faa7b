import { groupBy, unique } from "../../kernel/support/collections.ts";

/** A sentence that this many different instructions share is their template, and says nothing of any one task. */
export const TEMPLATE_USES = 5;

/** Lower-case words and numbers. Identifiers are cut at their humps, and unspaced scripts at each character. */
export function wordsOf(text: string): string[] {
  const spaced = text.normalize("NFKC").replace(/([a-z])([A-Z][a-z])/g, "$1 $2");
  return spaced.toLowerCase().match(/[\u3040-\u9fff]|\d+(?:\.\d+)*|(?:(?![\u3040-\u9fff])[\p{L}\p{M}])+/gu) ?? [];
}

/** Paragraphs, list items and lines of code. A line break before a lower-case word is only wrapping. */
export function paragraphsOf(text: string): string[] {
  return text.split(/\n(?![a-z])/);
}

export function sentencesOf(text: string): string[] {
  return paragraphsOf(text)
    .flatMap((paragraph) => paragraph.split(/(?<=[.!?。])\s+/))
    .map((sentence) => sentence.replace(/\s+/g, " ").trim())
    .filter((sentence) => sentence !== "");
}

/** The sentences that many of `texts` share. */
export function templateOf(texts: readonly string[]): Set<string> {
  const sentences = unique(texts).flatMap((text) => unique(sentencesOf(text)));
  const groups = [...groupBy(sentences, (sentence) => sentence)];
  return new Set(groups.filter(([, uses]) => uses.length >= TEMPLATE_USES).map(([sentence]) => sentence));
}

/** A text that has nothing but `sentences` is kept whole. */
export function withoutSentences(text: string, sentences: ReadonlySet<string>): string {
  const all = sentencesOf(text);
  const own = all.filter((sentence) => !sentences.has(sentence));
  return own.length === 0 || own.length === all.length ? text : own.join("\n");
}
