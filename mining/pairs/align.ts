import { type Print, printOf, similarity } from "../trace/print.ts";
import { actionOf, agentSteps, type Step } from "../trace/trace.ts";

/** Two rollouts of one task, step against step. */
export interface Alignment {
  rows: Row[];
  /** The first row of the difference that the two do not recover from. Left out if they did the same throughout. */
  parting?: number;
  /** From 0, nothing alike, to 1, the same steps. */
  closeness: number;
}

/** Step ids. One side is left out where the other took a step that it has no match for. */
export interface Row {
  success?: number;
  failure?: number;
  similarity: number;
}

/** What alignment needs of a rollout: a few bytes a step. */
export type Outline = { id: number; print: Print; idle: boolean }[];

/** Steps less alike than this are not set against each other. */
const RELATED = 0.25;
/** The longest rollouts are aligned on their first steps, since the table grows with the square. */
const MAX_STEPS = 2000;

export function alignTraces(success: readonly Step[], failure: readonly Step[]): Alignment {
  return align(outlineOf(success), outlineOf(failure));
}

export function outlineOf(steps: readonly Step[]): Outline {
  return agentSteps(steps)
    .slice(0, MAX_STEPS)
    .map((step) => {
      const claims = step.calls.length > 0 && step.calls.every(({ kind }) => kind === "claim");
      const idle = step.calls.every(({ kind }) => kind === "claim" || kind === "wait" || kind === "note");
      return { id: step.id, print: printOf(claims ? "claim" : actionOf(step)), idle };
    });
}

/** Needleman and Wunsch's alignment: the order-keeping match with the most similarity. */
export function align(success: Outline, failure: Outline): Alignment {
  const width = failure.length + 1;
  const best = bestTotals(success, failure);
  const at = (s: number, f: number): number => best[s * width + f] as number;
  const rows: Row[] = [];
  for (let s = 0, f = 0; s < success.length || f < failure.length; ) {
    const [left, right] = [success[s], failure[f]];
    const alike = left && right ? similarity(left.print, right.print) : 0;
    // Where matching gains and costs nothing, two unlike steps share a row, which keeps the sides level.
    const together = left && right && at(s, f) === Math.fround(gainOf(alike) + at(s + 1, f + 1));
    const leftOnly = left && (!right || at(s, f) === at(s + 1, f));
    if (together) rows.push({ success: success[s++]?.id, failure: failure[f++]?.id, similarity: alike });
    else if (leftOnly) rows.push({ success: success[s++]?.id, similarity: 0 });
    else rows.push({ failure: failure[f++]?.id, similarity: 0 });
  }
  const steps = success.length + failure.length;
  const idle = new Set(failure.filter((step) => step.idle).map((step) => step.id));
  return { rows, parting: partingOf(rows, idle), closeness: steps === 0 ? 0 : (2 * at(0, 0)) / steps };
}

/** For each two positions, the most similarity that the steps from there on can add up to. */
function bestTotals(success: Outline, failure: Outline): Float32Array {
  const width = failure.length + 1;
  const best = new Float32Array((success.length + 1) * width);
  const prints = failure.map(({ print }) => print);
  for (let s = success.length - 1; s >= 0; s--) {
    const { print } = success[s] as Outline[0];
    for (let f = failure.length - 1, cell = s * width + f; f >= 0; f--, cell--) {
      const matched = gainOf(similarity(print, prints[f] as Print)) + (best[cell + width + 1] as number);
      best[cell] = Math.max(matched, best[cell + width] as number, best[cell + 1] as number);
    }
  }
  return best;
}

function gainOf(alike: number): number {
  return alike < RELATED ? 0 : alike;
}

/**
 * The end of the opening in which the two agree most, so a detour that they come back from is no parting. Waits and
 * claims look alike in any two rollouts, and so are no sign of agreement. If the opening is the whole rollout, a small
 * difference decided it: the last step that both took, but differently, or else the last that only one took.
 */
function partingOf(rows: readonly Row[], idle: ReadonlySet<number>): number | undefined {
  const isIdle = ({ failure, similarity }: Row): boolean => similarity > 0 && idle.has(failure ?? 0);
  let [agreement, most, end] = [0, 0, 0];
  for (const [index, row] of rows.entries()) {
    if (!isIdle(row)) agreement += row.similarity - 0.45;
    if (agreement >= most) [most, end] = [agreement, index + 1];
  }
  if (end < rows.length) return end;
  const varied = rows.findLastIndex(({ similarity }) => similarity > 0 && similarity < 1);
  const parting = varied >= 0 ? varied : rows.findLastIndex(({ similarity }) => similarity < 1);
  return parting >= 0 ? parting : undefined;
}
