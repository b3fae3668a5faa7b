/** A sentence that this many different instructions share is their template, and says nothing of any one task. */
const TEMPLATE_USES = 5;

/** Lower-case words and numbers. Identifiers are cut at their humps, and unspaced scripts at each character. */
export function wordsOf(text: string): string[] {
  const spaced = text.normalize("NFKC").replace(/([a-z])([A-Z][a-z])/g, "$1 $2");
  return spaced.toLowerCase().match(/[\u3040-\u9fff]|\d+(?:\.\d+)*|(?:(?![\u3040-\u9fff])[\p{L}\p{M}])+/gu) ?? [];
}

/** Sentences, list items and lines of code. A line break before a lower-case word is only wrapping. */
export function sentencesOf(text: string): string[] {
  return text
    .split(/(?<=[.!?。])\s+|\n(?![a-z])/)
    .map((sentence) => sentence.replace(/\s+/g, " ").trim())
    .filter((sentence) => sentence !== "");
}

/** Each text without the sentences that many of the others have too. A text that has nothing else is kept whole. */
export function withoutTemplate(texts: readonly string[]): string[] {
  const sentences = new Map(texts.map((text) => [text, sentencesOf(text)]));
  const uses = countOf([...sentences.values()].flatMap((own) => [...new Set(own)]));
  return texts.map((text) => {
    const all = sentences.get(text) ?? [];
    const own = all.filter((sentence) => (uses.get(sentence) ?? 0) < TEMPLATE_USES);
    return own.length === 0 || own.length === all.length ? text : own.join("\n");
  });
}

export function countOf(items: Iterable<string>): Map<string, number> {
  const counts = new Map<string, number>();
  for (const item of items) counts.set(item, (counts.get(item) ?? 0) + 1);
  return counts;
}
