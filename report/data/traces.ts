import { groupBy, unique } from "../../kernel/support/collections.ts";
import type { Progress } from "../../kernel/support/format.ts";
import { hashOf } from "../../kernel/support/hash.ts";
import { firstOfEachTask, type RankedFinding } from "../../mining/detect/finding.ts";
import type { Loss } from "../../mining/losses.ts";
import { mine } from "../../mining/mine.ts";
import type { Pair } from "../../mining/pairs/buckets.ts";
import { compare } from "../../mining/pairs/compare.ts";
import { markMined } from "../../mining/store/mined.ts";
import type { Store } from "../../mining/store/store.ts";
import type { TrialSummary } from "../../mining/store/summary.ts";
import { actionOf, excerpt, type Step } from "../../mining/trace/trace.ts";
import { type Labels, labelsOf, type Row, readableOf } from "./rows.ts";

/** Reading traces is the slow part of a report, so it reads about this many. */
const MAX_TRIALS = 500;
const MAX_PER_TASK = 24;
const MAX_PAIRS = 20;
const ROWS = { before: 2, after: 3 };
const CHARACTERS = 1200;

/** What the detectors find in the traces that may be shown. */
export interface Traces extends Labels {
  /** How many trials were read, of those that could have been. */
  read: number;
  readable: number;
  /** The tasks that were read though they are in no split. No later split can seal them. */
  unsplit: number;
  findings: ReportedFinding[];
  losses: Loss[];
  pairs: Parting[];
}

export interface ReportedFinding extends RankedFinding {
  /** The same from one report to the next, though a summary's counts change. */
  id: string;
}

/** The rows of a pair around its parting point. */
export interface Parting extends Pair {
  rows: { success?: Excerpt; failure?: Excerpt; parts: boolean }[];
  omitted: { before: number; after: number };
}

export interface Excerpt {
  id: number;
  action: string;
  output: string;
  exitCode?: number;
}

export async function tracesOf(store: Store, rows: readonly Row[], progress?: Progress): Promise<Traces> {
  const readable = readableOf(rows);
  const read = sample(readable);
  const trials = read.map(({ summary }) => summary);
  markMined(store.dir, trials);
  const { findings, losses, pairs } = await mine(store, { trials, progress });
  const closest = pairs.filter(({ parting }) => parting).sort((a, b) => b.closeness - a.closeness);
  return {
    ...labelsOf(read),
    read: read.length,
    readable: readable.length,
    unsplit: unique(read.flatMap(({ split, summary }) => (split ? [] : summary.task))).length,
    findings: findings.map((finding) => ({ ...finding, id: idOf(finding) })),
    losses,
    pairs: firstOfEachTask(closest)
      .slice(0, MAX_PAIRS)
      .map((pair) => partingOf(store, trials, pair)),
  };
}

function idOf({ hook, symptom, summary, contrast }: RankedFinding): string {
  return `${symptom}-${hashOf(hook, summary.replace(/\d+/g, ""), !contrast).slice(0, 6)}`;
}

/** The latest trials of whole tasks, which are drawn without a look at their outcomes. */
function sample(rows: readonly Row[]): readonly Row[] {
  if (rows.length <= MAX_TRIALS) return rows;
  const tasks = [...groupBy(rows, ({ summary }) => hashOf(summary.task))].sort(([a], [b]) => (a < b ? -1 : 1));
  const chosen: Row[] = [];
  for (const [, trials] of tasks) {
    if (chosen.length >= MAX_TRIALS) break;
    chosen.push(...trials.sort((a, b) => b.summary.finishedAt - a.summary.finishedAt).slice(0, MAX_PER_TASK));
  }
  return chosen;
}

function partingOf(store: Store, trials: readonly TrialSummary[], pair: Pair): Parting {
  const { rows } = compare(store, trials, [pair.success, pair.failure]);
  const at = rows.findIndex(({ parts }) => parts);
  const [from, to] = [Math.max(0, at - ROWS.before), Math.min(rows.length, at + ROWS.after)];
  return {
    ...pair,
    rows: rows.slice(from, to).map(({ success, failure, parts }) => ({
      success: success && excerptOf(success),
      failure: failure && excerptOf(failure),
      parts,
    })),
    omitted: { before: from, after: rows.length - to },
  };
}

function excerptOf(step: Step): Excerpt {
  const cut = (text: string): string => excerpt(text.replaceAll("\r\n", "\n").trim(), CHARACTERS);
  return { id: step.id, action: cut(actionOf(step)), output: cut(step.output), exitCode: step.exitCode };
}
