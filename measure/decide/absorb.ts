import { sum } from "../../kernel/support/collections.ts";
import { type Belief, expectedMove } from "./belief.ts";
import { HYPOTHESES, movesOf, oddsOf } from "./hypotheses.ts";
import { type Entry, type Ledger, reachOf, type TaskRecord, taskAt } from "./ledger.ts";
import type { Pair, PairResult } from "./testbed.ts";

/** A pair, and the edits that are on in only one of its arms. */
export interface Experiment extends Pair {
  tested: { belief: Belief; arm: 0 | 1 }[];
}

/** However often a family is run, it is worth no more than this many pairs that disagree. */
const FAMILY_CAP = 16;
/** What a task's record keeps of itself at each new rollout. */
const MEMORY = 0.97;

/**
 * Adds one pair to the evidence on every edit that it tested. The two arms share a task, so its difficulty cancels,
 * and what the other edits are expected to have done is set aside first.
 */
export function absorb(ledger: Ledger, { task, tested, fork }: Experiment, result: PairResult): void {
  const { passed, costs, forked } = result;
  for (const { belief } of tested) {
    belief.entry.spent += result.spent / tested.length;
    belief.entry.unscored += Number(!passed);
  }
  if (!passed) return;
  const record = taskAt(ledger, task);
  const odds = oddsOf(record);
  const moves = movesOf(odds);
  const difference = Number(passed[1]) - Number(passed[0]);
  const logRatio = costs[0] > 0 && costs[1] > 0 ? Math.log(costs[1] / costs[0]) : 0;
  const expected = sum(tested.map(({ belief, arm }) => (2 * arm - 1) * expectedMove(belief, moves)));
  const expectedCost = sum(tested.map(({ belief, arm }) => (2 * arm - 1) * belief.logCost));

  for (const { belief, arm } of tested) {
    const { entry } = belief;
    const sign = 2 * arm - 1;
    // A fork shows the effect where the edit acts, undiluted by the trials that it does not reach.
    const scale = forked ? 1 / reachOf(entry) : 1;
    const flips = entry.flips[record.family] ?? 0;
    const weight = 1 / (1 + flips / FAMILY_CAP) ** 2;
    const others = sign * expected - expectedMove(belief, moves);
    weigh(entry, { difference: sign * difference, noise: odds.noise, moves, others, scale, weight });
    if (difference !== 0) entry.flips[record.family] = flips + 1;
    addCost(entry, sign * (logRatio - expectedCost) + belief.logCost, scale);
    count(fork ? entry.forked : entry.pooled, task, arm, passed, costs);
    if (fork && !forked) entry.fellBack++;
    if (tested.length > 1) entry.shared++;
  }
  if (!forked) for (const pass of passed) noteRollout(record, pass);
}

export function noteRollout(task: TaskRecord, passed: boolean): void {
  task.passes = task.passes * MEMORY + Number(passed);
  task.runs = task.runs * MEMORY + 1;
}

interface Sighting {
  /** The arm with the edit less the arm without: 1, 0 or -1. */
  difference: number;
  noise: number;
  moves: readonly number[];
  /** The difference that the other edits are expected to make. */
  others: number;
  scale: number;
  weight: number;
}

function weigh(entry: Entry, { difference, noise, moves, others, scale, weight }: Sighting): void {
  const { likelihood } = entry;
  const reach = reachOf(entry);
  const ifNothing = chanceOf(difference, others, noise);
  let top = 0;
  HYPOTHESES.forEach(({ shape, size }, index) => {
    const shift = others + Math.min(size, reach) * scale * (moves[shape] as number);
    const value = (likelihood[index] as number) * (1 + weight * (chanceOf(difference, shift, noise) / ifNothing - 1));
    likelihood[index] = value;
    if (value > top) top = value;
  });
  if (top > 1e100 || top < 1e-100) entry.likelihood = likelihood.map((value) => value / top);
}

/** The chance of a win, tie or loss, when wins outweigh losses by `shift` and equal arms disagree with `noise`. */
function chanceOf(difference: number, shift: number, noise: number): number {
  const lead = Math.max(-0.95, Math.min(0.95, shift));
  const disagree = Math.sqrt(noise * noise * (1 - lead * lead) + lead * lead);
  return difference === 0 ? 1 - disagree : (disagree + difference * lead) / 2;
}

function addCost({ logCost }: Entry, logRatio: number, scale: number): void {
  logCost.pairs++;
  logCost.weight += scale ** 2;
  logCost.sum += scale * logRatio;
  logCost.squares += logRatio ** 2;
}

function count(
  tallies: Entry["pooled"],
  task: number,
  arm: 0 | 1,
  passed: [boolean, boolean],
  costs: [number, number],
): void {
  const parent = arm === 0 ? 1 : 0;
  tallies[task] ??= { pairs: 0, passes: 0, parentPasses: 0, cost: 0, parentCost: 0 };
  const tally = tallies[task];
  tally.pairs++;
  tally.passes += Number(passed[arm]);
  tally.parentPasses += Number(passed[parent]);
  tally.cost += costs[arm];
  tally.parentCost += costs[parent];
}
