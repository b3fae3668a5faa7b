import { MatchQuery, type Query, type VectorQuery } from "@lancedb/lancedb";
import { allFinished } from "../../kernel/support/collections.ts";
import { byName, type TrialSummary } from "../store/summary.ts";
import type { Passage } from "./passages.ts";
import { type IndexedTable, indexKey, PARTITIONS, type Row } from "./table.ts";

export interface Ranked extends Passage {
  trial: TrialSummary;
  /** Higher is better. */
  score: number;
}

export interface Question {
  text: string;
  vector(): Promise<Float32Array>;
  /** No other trial's rows are given. */
  allowed: readonly TrialSummary[];
  limit: number;
  /** Both, unless set. `exact` is `vector` without the index. */
  by?: "vector" | "exact" | "text";
}

/** Reciprocal rank fusion's usual constant. */
const FUSION = 60;
/** Each ranking gives this many rows more than are wanted, for the other to vouch for. */
const SPARE = 20;
/** This many times the wanted rows are taken from the quantised vectors, and ranked again by the exact ones. */
const REFINE = 4;
const WIDENING = 8;

/** The best rows first. Equal ones go by trial and step, so the order in which they were indexed does not show. */
export async function rankRows({ table, keys, isExact }: IndexedTable, question: Question): Promise<Ranked[]> {
  const { text, allowed, limit, by } = question;
  const byKey = new Map(allowed.map((trial) => [indexKey(trial), trial]));
  const trials = keys.map((key) => byKey.get(key));
  const positions = trials.flatMap((trial, position) => (trial ? position : []));
  if (positions.length === 0 || (await table.countRows()) === 0) return [];
  const wanted = by ? limit : limit + SPARE;

  async function ranking(search: Query | VectorQuery, column: "_score" | "_distance"): Promise<Ranked[]> {
    if (positions.length < trials.length) search.where(`trial IN (${positions.join(",")})`);
    search.select(["trial", "step", "text", column]);
    for (let count = wanted + 1; ; count *= WIDENING) {
      const rows: (Row & Record<typeof column, number>)[] = await search.limit(count).toArray();
      const ranked = bestFirst(
        rows.map(({ trial, step, text, [column]: value }) => ({
          trial: trials[trial] as TrialSummary,
          step,
          text,
          score: column === "_score" ? value : -value,
        })),
      );
      const cutsTie = rows.length === count && ranked[wanted - 1]?.score === ranked.at(-1)?.score;
      if (!cutsTie || !isExact) return ranked.slice(0, wanted);
    }
  }

  async function byVector(): Promise<Ranked[]> {
    const nearest = table.vectorSearch(await question.vector());
    const scansAll = by === "exact" || isExact;
    return ranking(
      scansAll ? nearest.bypassVectorIndex() : nearest.nprobes(PARTITIONS).refineFactor(REFINE),
      "_distance",
    );
  }

  const rankings = await allFinished([
    ...(ranksText(by) ? [ranking(table.query().fullTextSearch(new MatchQuery(text, "text")), "_score")] : []),
    ...(by === "text" ? [] : [byVector()]),
  ]);
  // People paste errors and commands, and a row that holds the very words should not lose to one that is merely near.
  const verbatim = fused(rankings).filter((row) => !by && row.text.toLowerCase().includes(text.toLowerCase()));
  return fused([...rankings, verbatim, verbatim]).slice(0, limit);
}

export function ranksText(by: Question["by"]): boolean {
  return by === undefined || by === "text";
}

function fused(rankings: readonly Ranked[][]): Ranked[] {
  const merged = new Map<string, Ranked>();
  for (const ranking of rankings) {
    for (const [rank, row] of ranking.entries()) {
      const key = `${row.step} ${row.trial.name}`;
      merged.set(key, { ...row, score: (merged.get(key)?.score ?? 0) + 1 / (FUSION + rank) });
    }
  }
  return bestFirst([...merged.values()]);
}

function bestFirst(rows: Ranked[]): Ranked[] {
  return rows.sort((a, b) => b.score - a.score || byName(a.trial, b.trial) || a.step - b.step);
}
