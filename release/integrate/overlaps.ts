import { type Harness, mechanismIdOf } from "../../kernel/harness/harness.ts";
import { sum } from "../../kernel/support/collections.ts";
import type { Trial } from "../../kernel/trial/trial.ts";
import { shapeOf } from "./syntax.ts";

/** Two mechanisms that may do one job. `newer` is the one that a branch added last. */
export interface Overlap {
  older: string;
  newer: string;
  /** How much of their syntax they share, and how many of the steps that they fire on. From 0 to 1. */
  structure: number;
  firing: number;
  /** The same code, or nearly the same and firing together. */
  duplicate: boolean;
}

const SHINGLE = 4;
const ALIKE = { structure: 0.5, firing: 0.6 };
const NEARLY_SAME = 0.8;
const FEWEST_FIRINGS = 3;

/** Among the pairs of mechanisms that are not both as in the base. `trials` are of `merged`, on training tasks. */
export function findOverlaps(base: Harness, merged: Harness, trials: readonly Trial[]): Overlap[] {
  const steps = sum(trials.map((trial) => trial.steps));
  const mechanisms = Object.entries(merged.files)
    .flatMap(([path, source]) => {
      const id = mechanismIdOf(path);
      return id ? { path, shape: shapeOf(source), firings: firingsOf(id, trials), isNew: !(path in base.files) } : [];
    })
    .sort((a, b) => Number(a.isNew) - Number(b.isNew));
  const pairs = mechanisms.flatMap((older, index) => mechanisms.slice(index + 1).map((newer) => ({ older, newer })));
  return pairs.flatMap(({ older, newer }) => {
    if ([older, newer].every(({ path }) => merged.files[path] === base.files[path])) return [];
    const isSame = older.shape.join("\0") === newer.shape.join("\0");
    const structure = likeness(shinglesOf(older.shape), shinglesOf(newer.shape));
    const firing = newer.firings.size >= FEWEST_FIRINGS ? likeness(older.firings, newer.firings) : 0;
    // Two mechanisms that each fire on most steps are bound to coincide.
    const firesAlike = firing >= ALIKE.firing && newer.firings.size < steps / 2;
    if (structure < ALIKE.structure && !firesAlike) return [];
    const duplicate = isSame || Math.min(structure, firing) >= NEARLY_SAME;
    return { older: older.path, newer: newer.path, structure, firing, duplicate };
  });
}

/** Step 0 is left out: every mechanism that shapes the prompt or the tools fires there. */
function firingsOf(id: string, trials: readonly Trial[]): Set<string> {
  return new Set(
    trials.flatMap(({ name, fired }) => fired[id]?.flatMap((step) => (step ? `${name} ${step}` : [])) ?? []),
  );
}

function shinglesOf(shape: readonly string[]): Set<string> {
  return new Set(shape.slice(SHINGLE - 1).map((_, start) => shape.slice(start, start + SHINGLE).join("\0")));
}

function likeness(a: ReadonlySet<string>, b: ReadonlySet<string>): number {
  const shared = [...a].filter((item) => b.has(item)).length;
  return shared / Math.max(1, a.size + b.size - shared);
}
