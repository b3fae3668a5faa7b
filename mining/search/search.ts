import "./tuning.ts";
import { mkdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { MatchQuery, type Query, type VectorQuery } from "@lancedb/lancedb";
import { lock } from "proper-lockfile";
import type { Embedder } from "../../kernel/embedding/embedder.ts";
import { allFinished } from "../../kernel/support/collections.ts";
import { InputError, StoppedError } from "../../kernel/support/errors.ts";
import type { Progress } from "../../kernel/support/progress.ts";
import type { Outcome } from "../../kernel/trial/trial.ts";
import type { Store } from "../store/store.ts";
import type { TrialSummary } from "../store/summary.ts";
import { lineAt } from "../trace/trace.ts";
import type { Grain } from "./passages.ts";
import { type IndexedTable, indexKey, PARTITIONS, type Row, syncTable } from "./table.ts";

export interface Hit {
  /** 0 for a whole trial. */
  step: number;
  /** The line that has most of the words searched for. */
  snippet: string;
  trial: string;
  task: string;
  outcome: Outcome;
  simulated: boolean;
  score: number;
}

export interface SearchOptions {
  limit: number;
  /** Both, unless set. `exact` is `vector` without the index. */
  by?: "vector" | "exact" | "text";
  /** Narrows the index's trials further. */
  keep?: (trial: TrialSummary) => boolean;
}

export type Search = (text: string, options: SearchOptions) => Promise<Hit[]>;

export interface IndexOptions {
  grain: Grain;
  /** Only these are embedded, and only these are found, whatever else the index holds. */
  trials: readonly TrialSummary[];
  embedder: Embedder;
  progress?: Progress;
}

/** Reciprocal rank fusion's usual constant. */
const FUSION = 60;
/** Each ranking gives this many rows more than are wanted, for the other to vouch for. */
const SPARE = 20;

const REFINE = 4;

/**
 * Hybrid vector and full-text search. The first query brings the index up to date with the files, and an index that is
 * damaged, or that another embedder built, is built again.
 */
export function searchOf(store: Store, options: IndexOptions): Search {
  let indexed: IndexedTable | undefined;
  return async (text, searchOptions) => {
    try {
      indexed ??= await openIndex(store, options, "keep");
      return await query(indexed, options, text, searchOptions);
    } catch (error) {
      // These come from the embedder or the trials' files, and a new index would not help.
      if (error instanceof InputError || error instanceof StoppedError) throw error;
      indexed = await openIndex(store, options, "discard");
      return query(indexed, options, text, searchOptions);
    }
  };
}

async function openIndex(store: Store, options: IndexOptions, old: "keep" | "discard"): Promise<IndexedTable> {
  const dir = join(store.dir, "index", options.grain);
  mkdirSync(dirname(dir), { recursive: true });
  const release = await lock(dir, {
    realpath: false,
    retries: { forever: true, maxTimeout: 500, minTimeout: 50 },
    onCompromised: () => {},
  });
  try {
    if (old === "discard") rmSync(dir, { recursive: true, force: true });
    return await syncTable(store, options.trials, { ...options, dir });
  } finally {
    await release().catch(() => {});
  }
}

async function query(
  indexed: IndexedTable,
  options: IndexOptions,
  text: string,
  { limit, by, keep }: SearchOptions,
): Promise<Hit[]> {
  const allowed = new Map(
    options.trials.filter((trial) => keep?.(trial) ?? true).map((trial) => [indexKey(trial), trial]),
  );
  const trials = indexed.trials.map((key) => allowed.get(key));
  const positions = trials.flatMap((trial, position) => (trial ? position : []));
  if (positions.length === 0 || (await indexed.table.countRows()) === 0) return [];

  function rowsOf(search: Query | VectorQuery, score: string): Promise<Row[]> {
    if (positions.length < trials.length) search.where(`trial IN (${positions.join(",")})`);
    return search
      .select(["trial", "step", "text", score])
      .limit(by ? limit : limit + SPARE)
      .toArray();
  }

  async function byVector(): Promise<Row[]> {
    const [vector] = await options.embedder.embed([text]);
    if (!vector?.some((value) => value !== 0)) return [];
    const nearest = indexed.table.vectorSearch(vector);
    return rowsOf(
      by === "exact" ? nearest.bypassVectorIndex() : nearest.nprobes(PARTITIONS).refineFactor(REFINE),
      "_distance",
    );
  }

  const byText = (): Promise<Row[]> =>
    rowsOf(indexed.table.query().fullTextSearch(new MatchQuery(text, "text")), "_score");
  const rankings = await allFinished([
    ...(by === "vector" || by === "exact" ? [] : [byText()]),
    ...(by === "text" ? [] : [byVector()]),
  ]);
  // People paste errors and commands, and a row that holds the very words should not lose to one that is merely near.
  const verbatim = fused(rankings).filter((row) => !by && row.text.toLowerCase().includes(text.toLowerCase()));
  return fused([...rankings, verbatim, verbatim])
    .slice(0, limit)
    .flatMap(({ trial: position, step, score, text: passage }) => {
      const trial = trials[position];
      return trial
        ? {
            trial: trial.name,
            task: trial.task,
            outcome: trial.outcome,
            simulated: trial.simulated,
            step,
            score,
            snippet: snippetOf(passage, text),
          }
        : [];
    });
}

function fused(rankings: readonly Row[][]): (Row & { score: number })[] {
  const merged = new Map<string, Row & { score: number }>();
  for (const ranking of rankings) {
    for (const [rank, { trial, step, text }] of ranking.entries()) {
      const score = (merged.get(`${trial} ${step}`)?.score ?? 0) + 1 / (FUSION + rank);
      merged.set(`${trial} ${step}`, { trial, step, text, score });
    }
  }
  return [...merged.values()].sort((a, b) => b.score - a.score);
}

function snippetOf(passage: string, text: string): string {
  const words = text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  const lines = passage.split("\n").map((line) => {
    const places = words.map((word) => line.toLowerCase().indexOf(word)).filter((place) => place >= 0);
    return { line, places };
  });
  const best = lines.reduce((a, b) => (b.places.length > a.places.length ? b : a));
  return lineAt(best.line, best.places[0]);
}
