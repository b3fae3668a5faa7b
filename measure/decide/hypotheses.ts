import { sum } from "../../kernel/support/collections.ts";
import type { TaskRecord } from "./ledger.ts";

/** What recent rollouts say of a task. */
export interface Odds {
  rate: number;
  /** The chance that two rollouts of one harness disagree. */
  noise: number;
}

/** The ways in which an edit can move a task's pass rate, and the chance of each before any evidence. */
const SHAPES: readonly { chance: number; moves: (odds: Odds) => number }[] = [
  { chance: 0.15, moves: ({ rate }) => 1 - rate }, // rescues failures
  { chance: 0.07, moves: ({ noise }) => 2 * noise }, // lifts only the tasks that can already go either way
  { chance: 0.2, moves: ({ rate }) => -rate }, // breaks successes
  { chance: 0.1, moves: ({ noise }) => -2 * noise },
  { chance: 0.06, moves: ({ rate }) => 1 - 2 * rate }, // rescues some and breaks others
];
const SIZES = [0.0125, 0.025, 0.05, 0.1, 0.2, 0.4, 0.8];
const SIZE_CHANCES = [0.18, 0.24, 0.22, 0.14, 0.1, 0.07, 0.05];

/** The first says that the edit does nothing. The others give it a shape and a size. */
export const HYPOTHESES: readonly { shape: number; size: number }[] = [
  { shape: 0, size: 0 },
  ...SHAPES.flatMap((_, shape) => SIZES.map((size) => ({ shape, size }))),
];

const FIRST_PRIOR = [
  1 - sum(SHAPES.map(({ chance }) => chance)),
  ...SHAPES.flatMap(({ chance }) => SIZE_CHANCES.map((sizeChance) => chance * sizeChance)),
];
/** How many edits' evidence the first prior is worth. */
const PRIOR_WEIGHT = 8;

export function firstPrior(): number[] {
  return [...FIRST_PRIOR];
}

/** Most real tasks nearly always pass or nearly always fail, so one rollout says much. */
export function oddsOf({ passes, runs }: TaskRecord): Odds {
  const [up, down] = [passes + 0.35, runs - passes + 0.45];
  const total = up + down;
  return { rate: up / total, noise: Math.max(0.04, (2 * up * down) / (total * (total + 1))) };
}

/** How far an edit of each shape, at size 1, moves a task. */
export function movesOf(odds: Odds): number[] {
  return SHAPES.map(({ moves }) => moves(odds));
}

export function posteriorOf(prior: readonly number[], likelihood: readonly number[]): number[] {
  const joint = prior.map((chance, index) => chance * (likelihood[index] as number));
  const total = sum(joint);
  return joint.map((chance) => chance / total);
}

/** One step of expectation-maximisation towards this proposer's mix of shapes and of sizes. */
export function learnPrior(prior: readonly number[], likelihoods: readonly (readonly number[])[]): number[] {
  const counts = FIRST_PRIOR.map((chance) => chance * PRIOR_WEIGHT);
  for (const likelihood of likelihoods) {
    posteriorOf(prior, likelihood).forEach((chance, index) => {
      counts[index] = (counts[index] as number) + chance;
    });
  }
  const [nothing = 0, ...cells] = counts;
  const total = sum(counts);
  const shapes = SHAPES.map((_, shape) => sum(cells.slice(shape * SIZES.length, (shape + 1) * SIZES.length)));
  const sizes = SIZES.map((_, size) => sum(cells.filter((_, cell) => cell % SIZES.length === size)));
  return [
    nothing / total,
    ...shapes.flatMap((shape) => sizes.map((size) => (shape * size) / (total - nothing) / total)),
  ];
}
