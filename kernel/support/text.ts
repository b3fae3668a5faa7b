import { closest, distance } from "fastest-levenshtein";

/** Control characters, and those that reorder or break the line around them. */
const ACTIVE = /(?![\n\t])[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu;

/** Makes control characters visible, so that a trace's or a model's text can do nothing to the terminal. */
export function inert(text: string): string {
  return text.replace(ACTIVE, (character) => {
    const code = character.charCodeAt(0);
    return code < 32 ? String.fromCharCode(0x2400 + code) : "\ufffd";
  });
}

/** JSON that is safe to print, and reads back as the same data. */
export function inertJson(data: object): string {
  const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(data, null, 2).replace(ACTIVE, escaped);
}

/** For a title or a cell, whose text must not pass for the next line of output. */
export function oneLine(text: string): string {
  return text.replace(/\s+/g, " ");
}

/** The known word that `typed` most likely stands for, if any is near. */
export function likelyMeant(typed: string, known: readonly string[]): string | undefined {
  const best = closest(typed, known);
  return best && distance(typed, best) <= Math.max(2, best.length / 3) ? best : undefined;
}
