import { sum } from "../../kernel/support/collections.ts";
import { type Entry, reachOf, type TaskRecord } from "./ledger.ts";

/** A task's unknown pass rate, as a beta distribution with these two weights. */
interface Rate {
  up: number;
  down: number;
}

/** A way in which an edit can move pass rates. Each function is for an effect of size 1. */
interface Shape {
  /** Before any evidence. */
  chance: number;
  /** Set if it moves a few tasks a long way, up or down, and not all of them a little. */
  focus?: 1 | -1;
  /** The change in a task's pass rate. */
  moves(rate: Rate): number;
  /** In a pair that disagrees: how much likelier it makes the one arm's pass, and the other's failure, as shares. */
  tilts(rate: Rate): [number, number];
}

const RESCUES: Omit<Shape, "chance"> = {
  moves: ({ up, down }) => down / (up + down),
  tilts: ({ up, down }) => [(down + 1) / up, -1],
};
const BREAKS: Omit<Shape, "chance"> = {
  moves: ({ up, down }) => -up / (up + down),
  tilts: ({ up, down }) => [-1, (up + 1) / down],
};

/** Moves only the tasks that can already go either way. */
function nudges(sign: number): Omit<Shape, "chance"> {
  return {
    moves: (rate) => 2 * sign * noiseOf(rate),
    tilts: ({ up, down }) => [(4 * sign * (down + 1)) / (up + down + 2), (-4 * sign * (up + 1)) / (up + down + 2)],
  };
}

/** Rescues some failures and breaks some successes. */
function trades(rescued: number, broken: number): Omit<Shape, "chance"> {
  return {
    moves: (rate) => rescued * RESCUES.moves(rate) + broken * BREAKS.moves(rate),
    tilts: (rate) => [rescued * RESCUES.tilts(rate)[0] - broken, broken * BREAKS.tilts(rate)[1] - rescued],
  };
}

const SHAPES: readonly Shape[] = [
  { chance: 0.12, ...RESCUES },
  { chance: 0.07, ...RESCUES, focus: 1 },
  { chance: 0.04, ...nudges(1) },
  { chance: 0.17, ...BREAKS },
  { chance: 0.05, ...BREAKS, focus: -1 },
  { chance: 0.06, ...nudges(-1) },
  { chance: 0.02, ...trades(1, 0.5) },
  { chance: 0.03, ...trades(0.5, 1) },
];
export const SHAPE_COUNT = SHAPES.length;
const SIZES = [0.0125, 0.025, 0.05, 0.1, 0.2, 0.4, 0.8];
const SIZE_CHANCES = [0.18, 0.24, 0.22, 0.14, 0.1, 0.07, 0.05];

export interface Hypothesis {
  shape: number;
  size: number;
  focus: number;
}

/** The first says that the edit does nothing. The others give it a shape and a size. */
export const HYPOTHESES: readonly Hypothesis[] = [
  { shape: 0, size: 0, focus: 0 },
  ...SHAPES.flatMap(({ focus = 0 }, shape) => SIZES.map((size) => ({ shape, size, focus }))),
];

const FIRST_PRIOR = [
  1 - sum(SHAPES.map(({ chance }) => chance)),
  ...SHAPES.flatMap(({ chance }) => SIZE_CHANCES.map((sizeChance) => chance * sizeChance)),
];
/** Most real tasks nearly always pass or nearly always fail, so a task's first rollouts say much. */
const RATE_PRIOR = 0.35;
/** How many edits' evidence the first prior is worth. */
const PRIOR_WEIGHT = 4;
/** With fewer edits than this, each would mostly be vouching for itself. */
const FEWEST_TO_LEARN = 8;

export function firstPrior(): number[] {
  return [...FIRST_PRIOR];
}

export function rateOf({ passes, runs }: Pick<TaskRecord, "passes" | "runs">): Rate {
  return { up: passes + RATE_PRIOR, down: runs - passes + RATE_PRIOR };
}

/** The chance that two rollouts of one harness disagree. */
export function noiseOf({ up, down }: Rate): number {
  return (2 * up * down) / ((up + down) * (up + down + 1));
}

/** How far an effect of each shape, at size 1, moves a task's pass rate. */
export function movesOf(task: Pick<TaskRecord, "passes" | "runs">): number[] {
  const rate = rateOf(task);
  return SHAPES.map(({ moves }) => moves(rate));
}

export function tiltsOf(task: TaskRecord): { pass: number[]; fail: number[] } {
  const tilts = SHAPES.map(({ tilts }) => tilts(rateOf(task)));
  return { pass: tilts.map(([pass]) => pass), fail: tilts.map(([, fail]) => fail) };
}

/** Which arm won is the main evidence. Ties only count against effects that would have made more pairs disagree. */
export function likelihoodOf(entry: Entry): number[] {
  const reach = reachOf(entry);
  const { flips } = entry;
  return HYPOTHESES.map(({ shape, size }, index) => {
    const expected = Math.min(size, reach) * (entry.exposure[shape] as number);
    const poisson = expected <= flips ? 1 : Math.exp(flips - expected + (flips && flips * Math.log(expected / flips)));
    return (entry.odds[index] as number) * poisson;
  });
}

export function posteriorOf(prior: readonly number[], likelihood: readonly number[]): number[] {
  const total = evidenceFor(prior, likelihood);
  return prior.map((chance, index) => (chance * (likelihood[index] as number)) / total);
}

export function shapeChances(chances: readonly number[]): number[] {
  return SHAPES.map((_, shape) => sum(chances.slice(1 + shape * SIZES.length, 1 + (shape + 1) * SIZES.length)));
}

/** One step of expectation-maximisation towards this proposer's mix of shapes and of sizes. */
export function learnPrior(prior: readonly number[], likelihoods: readonly (readonly number[])[]): number[] {
  if (likelihoods.length < FEWEST_TO_LEARN) return firstPrior();
  const counts = FIRST_PRIOR.map((chance) => chance * PRIOR_WEIGHT);
  for (const likelihood of likelihoods) {
    const total = evidenceFor(prior, likelihood);
    for (let index = 0; index < counts.length; index++) {
      counts[index] = (counts[index] as number) + ((prior[index] as number) * (likelihood[index] as number)) / total;
    }
  }
  const [nothing = 0, ...cells] = counts;
  const total = sum(counts);
  const shapes = shapeChances(counts);
  const sizes = SIZES.map((_, size) => sum(cells.filter((_, cell) => cell % SIZES.length === size)));
  return [
    nothing / total,
    ...shapes.flatMap((shape) => sizes.map((size) => (shape * size) / (total - nothing) / total)),
  ];
}

function evidenceFor(prior: readonly number[], likelihood: readonly number[]): number {
  let total = 0;
  for (let index = 0; index < prior.length; index++) total += (prior[index] as number) * (likelihood[index] as number);
  return total;
}
