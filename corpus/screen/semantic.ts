import { dot } from "../../kernel/embedding/vectors.ts";
import type { Sighting } from "./evidence.ts";
import type { Meaning } from "./meaning.ts";
import { comparable, type View } from "./views.ts";

export type ReadView = View & Meaning;

/** Chosen for the default model, where missed rewordings and flagged same-topic tasks are about equally common. */
export const DEFAULT_THRESHOLD = 0.56;
/** This far below the threshold, a task is still shown to a reviewer. */
const DOUBT = 0.04;
/** Joined tasks chain into larger and larger families, so a near-duplicate must be surer than a flag. */
const DUPLICATE_MARGIN = 0.16;
/** A long instruction has many passages, and so many chances of a likeness. */
const PASSAGE_PENALTY = 0.06;
/** Passages are compared for this many of the nearest instructions. */
const CANDIDATES = 25;

export function* semanticMatches(
  tasks: readonly ReadView[],
  benchmark: readonly ReadView[],
  threshold: number,
): Iterable<Sighting> {
  for (const view of tasks) {
    const cosines = new Float32Array(
      benchmark.map((other) => (comparable(view, other) ? dot(view.whole, other.whole) : -1)),
    );
    const nearest = Math.max(0, cosines.toSorted().at(-CANDIDATES) ?? 0);
    for (let index = 0; index < benchmark.length; index++) {
      const [whole, other] = [cosines[index] as number, benchmark[index] as ReadView];
      if (whole < Math.min(nearest, threshold - DOUBT)) continue;
      const part = Math.max(bestPassage(view, other), bestPassage(other, view)) - PASSAGE_PENALTY;
      const score = Math.min(1, Math.max(whole, part));
      if (score < threshold - DOUBT) continue;
      const detail = `${part > whole ? "a passage is alike" : "alike"} in meaning (${score.toFixed(2)})`;
      yield { task: view.owner, match: other.owner, kind: "semantic", strong: score >= threshold, score, detail };
    }
  }
}

/** Pairs of positions in the corpus. */
export function* semanticDuplicates(tasks: readonly ReadView[], threshold: number): Iterable<[number, number]> {
  const bare = tasks.filter(({ templated }) => !templated);
  for (const [index, { owner, whole }] of bare.entries()) {
    for (let earlier = 0; earlier < index; earlier++) {
      const other = bare[earlier] as ReadView;
      if (dot(whole, other.whole) >= threshold + DUPLICATE_MARGIN) yield [other.owner, owner];
    }
  }
}

function bestPassage({ passages }: Meaning, { whole }: Meaning): number {
  return passages.reduce((best, passage) => Math.max(best, dot(passage, whole)), 0);
}
