import { dot } from "../../../kernel/embedding/vectors.ts";
import type { Progress } from "../../../kernel/support/progress.ts";
import { describesTask } from "../duplicates.ts";
import type { Sighting } from "../evidence.ts";
import { comparable, type View } from "../views.ts";
import type { Meaning, MeaningReader } from "./reader.ts";

type ReadView = View & Meaning;

export interface SemanticResult {
  sightings: Sighting[];
  /** Pairs of positions in the corpus. */
  duplicates: [number, number][];
}

/** Chosen for the default model, where missed rewordings and flagged same-topic tasks are about equally common. */
export const DEFAULT_THRESHOLD = 0.61;
/** This far below the threshold, a task is still shown to a reviewer. */
const DOUBT = 0.06;
/** Joined tasks chain into larger and larger families, so a near-duplicate must be surer than a flag. */
const DUPLICATE_MARGIN = 0.11;
/** A long instruction has many passages, and so many chances of a likeness. */
const PASSAGE_PENALTY = 0.05;
/** Passages are compared for this many of the nearest instructions, and words are aligned for fewer. */
const CANDIDATES = 25;
const ALIGNED = 4;
const ALIGNMENT_SHARE = 0.4;
/** No alignment lifts a cosine this far below the threshold. */
const HOPELESS = 0.16;
/** Beyond this many pairs of words, the vectors alone decide. */
const MOST_WORD_PAIRS = 250_000;

export async function compareMeanings(
  reader: MeaningReader,
  [tasks, benchmark]: readonly [View[], View[]],
  threshold: number,
  progress?: Progress,
): Promise<SemanticResult> {
  const read: ReadView[] = [];
  for (const view of [...tasks, ...benchmark]) {
    read.push({ ...view, ...(await reader.meaningOf(view.text)) });
    progress?.("Reading instructions", read.length, tasks.length + benchmark.length);
  }
  const [ours, theirs] = [read.slice(0, tasks.length), read.slice(tasks.length)];
  const sightings: Sighting[] = [];
  for (const [index, view] of ours.entries()) {
    sightings.push(...(await matchesOf(view, theirs, reader, threshold)));
    progress?.("Comparing", index + 1, ours.length);
  }
  return { sightings, duplicates: [...duplicatesIn(ours, threshold + DUPLICATE_MARGIN)] };
}

async function matchesOf(
  view: ReadView,
  benchmark: readonly ReadView[],
  reader: MeaningReader,
  threshold: number,
): Promise<Sighting[]> {
  const sightings: Sighting[] = [];
  for (const [rank, { other, cosine }] of nearest(view, benchmark).entries()) {
    let whole = 0;
    if (rank < ALIGNED && cosine >= threshold - HOPELESS) {
      const aligned =
        view.size * other.size > MOST_WORD_PAIRS ? cosine : await reader.alignmentOf(view.text, other.text);
      whole = cosine + ALIGNMENT_SHARE * (aligned - cosine);
    }
    const part = Math.max(bestPassage(view, other), bestPassage(other, view)) - PASSAGE_PENALTY;
    const score = Math.min(1, Math.max(whole, part));
    if (score < threshold - DOUBT) continue;
    const detail = `${part > whole ? "a passage is alike" : "alike"} in meaning (${score.toFixed(2)})`;
    sightings.push({
      task: view.owner,
      match: other.owner,
      kind: "semantic",
      strong: score >= threshold,
      score,
      detail,
    });
  }
  return sightings;
}

function nearest(view: ReadView, benchmark: readonly ReadView[]): { other: ReadView; cosine: number }[] {
  const others = benchmark.filter((other) => other.size > 0 && comparable(view, other));
  const all = others.map((other) => ({ other, cosine: dot(view.whole, other.whole) }));
  return view.size === 0 ? [] : all.sort((a, b) => b.cosine - a.cosine).slice(0, CANDIDATES);
}

function bestPassage({ passages }: Meaning, { whole }: Meaning): number {
  return passages.reduce((best, passage) => Math.max(best, dot(passage, whole)), 0);
}

function* duplicatesIn(tasks: readonly ReadView[], likeness: number): Iterable<[number, number]> {
  const bare = tasks.filter(({ templated, text, size }) => !templated && size > 0 && describesTask(text));
  for (const [index, { owner, whole }] of bare.entries()) {
    for (let earlier = 0; earlier < index; earlier++) {
      const other = bare[earlier] as ReadView;
      if (dot(whole, other.whole) >= likeness) yield [other.owner, owner];
    }
  }
}
