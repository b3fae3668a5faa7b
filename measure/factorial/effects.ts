import { mean, sum } from "../../kernel/support/collections.ts";
import type { Difference } from "../stats/paired.ts";
import type { Cell } from "./design.ts";

/** A block's scored runs. */
export interface Measured {
  task: string;
  family: string;
  runs: { cell: Cell; value: number }[];
}

/** One factor for a main effect, two for an interaction. */
export type Term = readonly number[];

/** What is believed of a main effect before this experiment. `noise` is the spread of one block's contrast. */
export interface Prior {
  mean: number;
  spread: number;
  noise: number;
}

/** Past this many standard errors an estimate overrides the prior. Short of it, an interaction counts as none. */
const CLEAR_ERRORS = 2;

export function termsOf(factors: number): Term[] {
  const all = Array.from({ length: factors }, (_, factor) => factor);
  return [...all.map((factor) => [factor]), ...all.flatMap((a) => all.slice(a + 1).map((b) => [a, b]))];
}

/** In each block, the mean where the term's sign is plus less the mean where it is minus, if the block has both. */
export function contrastsOf(blocks: readonly Measured[], term: Term): Difference[] {
  return blocks.flatMap(({ task, family, runs }) => {
    const side = (sign: number): number[] =>
      runs.flatMap(({ cell, value }) => (signOf(cell, term) === sign ? value : []));
    const [plus, minus] = [side(1), side(-1)];
    return plus.length > 0 && minus.length > 0 ? { task, family, difference: mean(plus) - mean(minus) } : [];
  });
}

/** Predicts how far a cell lies from the one with everything off. Noisy effects are shrunk, so luck picks less. */
export function predictor(blocks: readonly Measured[], factors: number, prior: Prior): (cell: Cell) => number {
  const fitted = termsOf(factors).map((term) => {
    const values = contrastsOf(blocks, term).map(({ difference }) => difference);
    return { term, size: shrunk(values, term.length === 1 ? prior : { ...prior, mean: 0, spread: 0 }) };
  });
  const off = Array<boolean>(factors).fill(false);
  return (cell) => sum(fitted.map(({ term, size }) => (size * (signOf(cell, term) - signOf(off, term))) / 2));
}

function shrunk(values: readonly number[], prior: Prior): number {
  const estimate = mean(values);
  const surprise = estimate - prior.mean;
  if (values.length === 0 || surprise === 0) return prior.mean;
  const variance = (prior.noise ** 2 + sum(values.map((value) => (value - estimate) ** 2))) / values.length ** 2;
  const trust = prior.spread > 0 ? prior.spread ** 2 / (prior.spread ** 2 + variance) : 0;
  return prior.mean + surprise * Math.max(trust, 1 - (CLEAR_ERRORS ** 2 * variance) / surprise ** 2);
}

function signOf(cell: Cell, term: Term): number {
  return term.reduce((sign, factor) => (cell[factor] ? sign : -sign), 1);
}
