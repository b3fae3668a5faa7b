import { dot } from "../../adapters/embedding/vectors.ts";
import { groupBy } from "../../kernel/support/collections.ts";
import type { Progress } from "../../kernel/support/format.ts";
import { hashOf } from "../../kernel/support/hash.ts";
import { describesTask } from "./duplicates.ts";
import type { Sighting } from "./evidence.ts";
import { passageLike } from "./passage.ts";
import { LONG_TEXT, type Meaning, type MeaningReader } from "./reader.ts";
import { comparable, type View } from "./views.ts";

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
/** A passage is only one side of a task, unless the screened instruction is long enough to hold several. */
const PARTIAL_PENALTY = 0.03;
/** A passage is sought for this many of the nearest instructions, and words are aligned for fewer. */
const NEAREST = 25;
const ALIGNED = 4;
/** How far behind the nearest another instruction may be, and still overtake it by alignment. */
const RUNNER_UP = 0.06;
const ALIGNMENT_SHARE = 0.4;
/** No alignment lifts a cosine this far below the threshold. */
const HOPELESS = 0.16;
/** Beyond this many pairs of words, the vectors alone decide. */
const MOST_WORD_PAIRS = 250_000;
/** Fitted to unrelated pairs of instructions, by their number of distinct words. */
const CHANCE = { fromSize: 40, slope: 0.14, most: 0.4 };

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
  const question = hashOf(benchmark, threshold);
  const sightings: Sighting[] = [];
  for (const [index, view] of ours.entries()) {
    const key = ["matches", question, view.text, view.templated];
    const matches = await reader.cached(key, () => matchesOf(view, theirs, reader, threshold));
    sightings.push(...matches.map((match) => ({ ...match, task: view.owner })));
    progress?.("Comparing", index + 1, ours.length);
  }
  return { sightings, duplicates: duplicatesIn(ours, threshold + DUPLICATE_MARGIN, reader, question) };
}

async function matchesOf(
  view: ReadView,
  benchmark: readonly ReadView[],
  reader: MeaningReader,
  threshold: number,
): Promise<Sighting[]> {
  const ranked = byNearness(view, benchmark);
  const wholes = ranked
    .slice(0, ALIGNED)
    .filter(({ cosine }) => cosine >= Math.min(threshold, (ranked[0]?.cosine ?? 0) - RUNNER_UP))
    .map(({ other }) => ({ other, text: view.text, texts: [other.text], isPassage: false }));
  // What a long instruction hides may be far from it as a whole.
  const passages = (view.size < LONG_TEXT ? ranked.slice(0, NEAREST) : ranked)
    .flatMap(({ other }) => {
      const [short, long] = view.size < other.size ? [view, other] : [other, view];
      const passage = passageLike(short, long);
      return passage ? [{ other, text: short.text, ...passage, isPassage: true }] : [];
    })
    .sort((a, b) => b.gain - a.gain);
  const sightings: Sighting[] = [];
  for (const { other, text, texts, isPassage } of [...wholes, ...passages.slice(0, 1)]) {
    const penalty = isPassage && view.size < Math.max(other.size, LONG_TEXT) ? PARTIAL_PENALTY : 0;
    let score = 0;
    for (const theirs of texts) {
      if (score < threshold) score = Math.max(score, (await likeness(reader, text, theirs, threshold)) - penalty);
    }
    if (score < threshold - DOUBT) continue;
    const detail = `${isPassage ? "a passage is alike" : "alike"} in meaning (${score.toFixed(2)})`;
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

/** A blend of how near two texts are as wholes and how well their words align. */
async function likeness(reader: MeaningReader, a: string, b: string, threshold: number): Promise<number> {
  const [ours, theirs] = [await reader.meaningOf(a), await reader.meaningOf(b)];
  const cosine = Math.min(1, dot(ours.whole, theirs.whole));
  const rough = beyondChance(cosine, ours, theirs);
  if (rough < threshold - HOPELESS || ours.size * theirs.size > MOST_WORD_PAIRS) return rough;
  return beyondChance(cosine + ALIGNMENT_SHARE * ((await reader.alignmentOf(a, b)) - cosine), ours, theirs);
}

/** Long texts are more alike by chance: their means drift together, and any word finds some counterpart. */
function beyondChance(likeness: number, a: Meaning, b: Meaning): number {
  const growth = Math.log(Math.max(1, Math.sqrt(a.size * b.size) / CHANCE.fromSize));
  const chance = Math.min(CHANCE.most, CHANCE.slope * growth);
  return (likeness - chance) / (1 - chance);
}

function byNearness(view: ReadView, benchmark: readonly ReadView[]): { other: ReadView; cosine: number }[] {
  const others = benchmark.filter((other) => view.size > 0 && other.size > 0 && comparable(view, other));
  return others.map((other) => ({ other, cosine: dot(view.whole, other.whole) })).sort((a, b) => b.cosine - a.cosine);
}

/** Two texts that were both in the last run with this `question` are not compared again. */
function duplicatesIn(
  tasks: readonly ReadView[],
  least: number,
  reader: MeaningReader,
  question: string,
): [number, number][] {
  const bare = tasks.filter(({ templated, text, size }) => !templated && size > 0 && describesTask(text));
  const copies = groupBy(bare, ({ text }) => hashOf(text));
  const key = ["duplicates", question];
  const last = reader.recall<{ texts: Set<string>; pairs: [string, string][] }>(key);
  const pairs = last?.pairs.filter((pair) => pair.every((hash) => copies.has(hash))) ?? [];
  const texts = [...copies].map(([hash, views]) => ({ hash, view: views[0] as ReadView }));
  const compared = texts.filter(({ hash }) => last?.texts.has(hash));
  for (const { hash, view } of texts.filter(({ hash }) => !last?.texts.has(hash))) {
    for (const other of compared) {
      const cosine = dot(view.whole, other.view.whole);
      if (cosine >= least && beyondChance(cosine, view, other.view) >= least) pairs.push([other.hash, hash]);
    }
    compared.push({ hash, view });
  }
  reader.store(key, { texts: new Set(copies.keys()), pairs });
  const ownerOf = (hash: string): number => copies.get(hash)?.[0]?.owner as number;
  return [
    ...pairs.map(([a, b]): [number, number] => [ownerOf(a), ownerOf(b)]),
    ...[...copies].flatMap(([hash, views]) => views.map(({ owner }): [number, number] => [ownerOf(hash), owner])),
  ];
}
