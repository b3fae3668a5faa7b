import { dot } from "../../adapters/embedding/vectors.ts";
import { unique } from "../../kernel/support/collections.ts";
import { LONG_TEXT, type Meaning } from "./reader.ts";

/** A text must be this many times the other's size for a part of it to hide the other. */
const LONGER = 1.6;
/** The cosine that its nearest part must reach. */
const LIKELY = 0.36;
/** Parts with more than this share of that cosine extend the passage, and the others count against it. */
const RELEVANT = 0.6;

/**
 * The run of parts in `long` that is most like `short`, if any is. In a long text the whole paragraphs that it lies in
 * come first, since a run often stops short of a request's ends. `gain` ranks such runs.
 */
export function passageLike(short: Meaning, long: Meaning): { texts: string[]; gain: number } | undefined {
  if (long.size < LONGER * short.size) return undefined;
  const cosines = long.parts.map(({ vector }) => dot(vector, short.whole));
  const peak = cosines.reduce((a, b) => Math.max(a, b), 0);
  if (peak < LIKELY) return undefined;
  let run = { start: 0, end: 0, total: 0 };
  let best = run;
  for (const [index, cosine] of cosines.entries()) {
    const { start, total } = run.total > 0 ? run : { start: index, total: 0 };
    run = { start, end: index + 1, total: total + cosine - RELEVANT * peak };
    if (run.total > best.total) best = run;
  }
  const parts = long.parts.slice(best.start, best.end);
  const touched = new Set(parts.map(({ paragraph }) => paragraph));
  const paragraphs = long.parts.filter(({ paragraph }) => touched.has(paragraph));
  const texts = (long.size < LONG_TEXT ? [parts] : [paragraphs, parts])
    .filter(({ length }) => length < long.parts.length)
    .map((some) => some.map(({ text }) => text).join("\n"));
  return texts.length > 0 ? { texts: unique(texts), gain: peak + best.total } : undefined;
}
