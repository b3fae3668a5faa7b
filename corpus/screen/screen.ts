import { join } from "node:path";
import { DEFAULT_SENTENCE_MODEL } from "../../adapters/embedding/embedder.ts";
import { userCacheDir } from "../../adapters/embedding/hub.ts";
import { groupBy, sum, unique } from "../../kernel/support/collections.ts";
import { InputError } from "../../kernel/support/errors.ts";
import { counted, type Progress } from "../../kernel/support/format.ts";
import { whileReadingAhead } from "./ahead.ts";
import { compareMeanings, DEFAULT_THRESHOLD, type SemanticResult } from "./compare.ts";
import { type Alike, findAlike, mergedGroups } from "./duplicates.ts";
import type { Entry } from "./entries.ts";
import type { Sighting } from "./evidence.ts";
import { fileMatches } from "./files.ts";
import { exactMatches, lexicalMatches } from "./lexical.ts";
import { MeaningReader } from "./reader.ts";
import { repositoryMatches } from "./repositories.ts";
import { type View, viewsOf } from "./views.ts";

export interface ScreenOptions {
  /** A name on Hugging Face, or a folder. With `false` nothing is downloaded and rewordings are missed: say so. */
  sentenceModel?: string | false;
  /** The likeness in meaning, from 0 to 1, that flags a task. */
  threshold?: number;
  cacheDir?: string;
  progress?: Progress;
}

/** A task beside the benchmark task that is most like it. */
export interface Overlap {
  task: Entry;
  match: Entry;
  /** How alike the two instructions are. It is 0 if only a repository or a file is shared. */
  score: number;
  evidence: Pick<Sighting, "kind" | "detail">[];
  /** The ids of every benchmark task that it overlaps as surely, `match` first. */
  matches: string[];
}

export interface Screening {
  /** Most alike first. */
  flagged: Overlap[];
  /** Not flagged, but worth a person's look. */
  doubtful: Overlap[];
  /** Groups of ids that are near-duplicates of each other within the corpus. */
  duplicates: string[][];
  /** The same before groups that meet are merged, each with its reason. */
  alike: Alike[];
}

/** For each side. Every pair is compared, and each distinct phrase takes one of the 2^24 places in a Map. */
const MOST = { tasks: 50_000, characters: 50_000_000, instruction: 500_000 };

/** Finds the tasks that overlap the benchmark. Throws `InputError` if the sentence model cannot be loaded. */
export async function screenTasks(
  tasks: readonly Entry[],
  benchmark: readonly Entry[],
  options: ScreenOptions = {},
): Promise<Screening> {
  checkSize(tasks, "corpus");
  checkSize(benchmark, "benchmark");
  const views = viewsOf(tasks, benchmark);
  const semantic = await semanticResult(views, options);
  const sightings = [
    ...exactMatches(tasks, benchmark),
    ...lexicalMatches(...views),
    ...semantic.sightings,
    ...repositoryMatches(tasks, benchmark),
    ...fileMatches(tasks, benchmark),
  ];
  const overlaps = [...groupBy(sightings, ({ task }) => task)]
    .map(([task, own]) => nearestOverlap(tasks[task] as Entry, own, benchmark))
    .sort((a, b) => b.overlap.score - a.overlap.score);
  const alike = findAlike(tasks, semantic.duplicates);
  const groups = mergedGroups(
    unique(tasks.map(({ id }) => id)),
    alike.map(({ ids }) => ids),
  );
  return {
    flagged: overlaps.filter(({ strong }) => strong).map(({ overlap }) => overlap),
    doubtful: overlaps.filter(({ strong }) => !strong).map(({ overlap }) => overlap),
    duplicates: groups.filter((group) => group.length > 1),
    alike,
  };
}

function checkSize(entries: readonly Entry[], side: string): void {
  const long = entries.find(({ instruction }) => instruction.length > MOST.instruction);
  if (long) {
    throw new InputError(
      `The instruction of ${long.id} in the ${side} is over the limit of ${counted(MOST.instruction, "character")}. Move its data into a file.`,
    );
  }
  if (entries.length > MOST.tasks || sum(entries.map(({ instruction }) => instruction.length)) > MOST.characters) {
    throw new InputError(
      `The ${side} is over the limit of ${counted(MOST.tasks, "task")} or ${counted(MOST.characters, "character")}. Screen it in parts.`,
    );
  }
}

async function semanticResult(views: [View[], View[]], options: ScreenOptions): Promise<SemanticResult> {
  const { sentenceModel = DEFAULT_SENTENCE_MODEL, cacheDir = join(userCacheDir(), "lorimer", "screen") } = options;
  if (sentenceModel === false) return { sightings: [], duplicates: [] };
  const { loadSentenceModel } = await import("../../adapters/embedding/sentence-model.ts");
  const reader = new MeaningReader(await loadSentenceModel(sentenceModel), cacheDir);
  const texts = views.flat().flatMap(({ text }) => (reader.hasRead(text) ? [] : [text]));
  return whileReadingAhead({ sentenceModel, cacheDir, texts }, () =>
    compareMeanings(reader, views, options.threshold ?? DEFAULT_THRESHOLD, options.progress),
  );
}

function nearestOverlap(
  task: Entry,
  sightings: readonly Sighting[],
  benchmark: readonly Entry[],
): { overlap: Overlap; strong: boolean } {
  const strong = sightings.some((sighting) => sighting.strong);
  const candidates = [...groupBy(sightings, ({ match }) => match)]
    .filter(([, signs]) => signs.some((sign) => sign.strong === strong))
    .map(([index, signs]) => {
      const match = benchmark[index] as Entry;
      const kinds = [...groupBy(signs, ({ kind }) => kind).values()];
      const best = kinds.map((some) => some.reduce((a, b) => (b.score > a.score ? b : a)));
      const score = Math.round(1000 * Math.max(...best.map((sign) => sign.score))) / 1000;
      return { match, score, evidence: best.map(({ kind, detail }) => ({ kind, detail })) };
    });
  // A task is contained in its longer variants too, so the same name and more kinds of evidence come first.
  const rank = ({ match, score, evidence }: (typeof candidates)[number]): number =>
    score + (match.id === task.id ? 1 : 0) + evidence.length / 100;
  const ranked = candidates.sort((a, b) => rank(b) - rank(a));
  const nearest = ranked[0] as (typeof candidates)[number];
  return { strong, overlap: { task, ...nearest, matches: unique(ranked.map(({ match }) => match.id)) } };
}
