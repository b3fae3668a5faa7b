import { sum } from "../../kernel/support/collections.ts";
import { withPair } from "../stats/unscored.ts";
import { type Belief, expectedMove } from "./belief.ts";
import { HYPOTHESES, type Hypothesis, movesOf, tiltsOf } from "./hypotheses.ts";
import { type Entry, type Ledger, reachOf, type Tally, type TaskRecord, taskAt } from "./ledger.ts";
import type { Pair, PairResult } from "./testbed.ts";

/** A pair, and the edits that are on in only one of its arms. */
export interface Experiment extends Pair {
  tested: { belief: Belief; arm: 0 | 1 }[];
}

/** However often a family is run, it is worth no more than this many pairs that disagree. */
const FAMILY_CAP = 16;
/** What a task's record keeps of itself at each new rollout. */
const MEMORY = 0.99;

/** Adds one pair to the evidence on every edit that it tested. */
export function absorb(ledger: Ledger, experiment: Experiment, result: PairResult): void {
  const { task, tested, fork } = experiment;
  const { passed, costs, forked } = result;
  for (const { belief, arm } of tested) {
    belief.entry.spent += result.spent / tested.length;
    noteUnscored(belief.entry, arm, result);
  }
  if (!passed) return;
  const record = taskAt(ledger, task);
  if (passed[0] !== passed[1]) absorbFlip(record, experiment, result, passed[0] ? 0 : 1);
  const moves = movesOf(record);
  const logRatio = costs[0] > 0 && costs[1] > 0 ? Math.log(costs[1] / costs[0]) : 0;
  const expectedRatio = sum(tested.map(({ belief, arm }) => (2 * arm - 1) * belief.logCost));

  for (const { belief, arm } of tested) {
    const { entry } = belief;
    // A fork shows the effect where the edit acts, undiluted by the trials that it does not reach.
    const scale = forked ? 1 / reachOf(entry) : 1;
    for (let shape = 0; shape < moves.length; shape++) {
      entry.exposure[shape] = (entry.exposure[shape] as number) + scale * Math.abs(moves[shape] as number);
    }
    const logCost = (2 * arm - 1) * (logRatio - expectedRatio) + belief.logCost;
    addCost(entry, logCost, scale);
    // An edit that acts in neither trial had no part in their difference, so for it the pair is a tie.
    const isIdle = result.acts?.get(entry.id)?.includes(true) === false;
    const [own, other] = isIdle ? [0.5, 0.5] : [Number(passed[arm]), Number(passed[1 - arm])];
    count(fork ? entry.forked : entry.pooled, task, own, other, logCost);
    entry.fellBack += Number(fork && !forked);
    entry.shared += Number(tested.length > 1);
  }
  if (!forked) for (const pass of passed) noteRollout(record, pass);
}

/** `arm` is the one that has the edit. */
export function noteUnscored(entry: Entry, arm: 0 | 1, { passed, unscored = [true, true] }: PairResult): void {
  if (passed) return;
  entry.unscored++;
  entry.unscoredByArm = withPair(entry.unscoredByArm, unscored[arm === 0 ? 1 : 0], unscored[arm]);
}

export function noteRollout(task: TaskRecord, passed: boolean): void {
  task.passes = task.passes * MEMORY + Number(passed);
  task.runs = task.runs * MEMORY + 1;
}

/**
 * An edit that does nothing is as likely to be in the arm that won as in the arm that lost, whatever the task and the
 * other edits are like. Each hypothesis is scored on how much better it foresaw where the edit was.
 */
function absorbFlip(task: TaskRecord, experiment: Experiment, result: PairResult, winner: 0 | 1): void {
  const { task: number, tested, fork } = experiment;
  const tilts = tiltsOf(task);
  const loser = winner === 0 ? 1 : 0;
  const credits = tested.map(({ belief, arm }) => (arm === winner ? Math.max(0, expectedMove(belief, tilts.pass)) : 0));
  const blames = tested.map(({ belief, arm }) => (arm === loser ? Math.max(0, expectedMove(belief, tilts.fail)) : 0));
  const [credit, blame] = [sum(credits), sum(blames)];

  tested.forEach(({ belief: { entry }, arm }, index) => {
    entry.flips++;
    const acts = result.acts?.get(entry.id);
    const [inWinner, inLoser] = acts ? [acts[winner], acts[loser]] : [true, true];
    if (!inWinner && !inLoser) return;
    const flips = entry.familyFlips[task.family] ?? 0;
    entry.familyFlips[task.family] = flips + 1;
    reweigh(entry, tilts, (fork ? entry.forked : entry.pooled)[number], {
      scale: result.forked || acts ? 1 / reachOf(entry) : 1,
      // What the other edits already explain says less about this one.
      toPass: inWinner ? 1 / (1 + credit - (credits[index] as number)) : 0,
      toFail: inLoser ? 1 / (1 + blame - (blames[index] as number)) : 0,
      vote: (arm === winner ? 1 : -1) / (1 + flips / FAMILY_CAP) ** 2,
    });
  });
}

/** One pair that disagreed, as it bears on one edit. */
interface Flip {
  /** How much the pair magnifies the edit's effect. */
  scale: number;
  /** The share of the pass, and of the failure, that the edit could have had a part in. */
  toPass: number;
  toFail: number;
  /** Up to 1 if the edit was in the arm that won, and down to -1 if not. */
  vote: number;
}

function reweigh(entry: Entry, tilts: ReturnType<typeof tiltsOf>, earlier: Tally | undefined, flip: Flip): void {
  const { odds } = entry;
  const reach = reachOf(entry);
  const [pairs, net] = earlier ? [earlier.pairs, earlier.passes - earlier.parentPasses] : [0, 0];
  for (let index = 1; index < odds.length; index++) {
    const { shape, size, focus } = HYPOTHESES[index] as Hypothesis;
    const spread = Math.min(size, reach) * flip.scale;
    // An effect on a few tasks should show again where it has shown before.
    const strength = focus === 0 ? spread : (spread + Math.max(0, focus * net)) / (1 + pairs);
    const ifInWinner = Math.max(0.05, 1 + strength * flip.toPass * (tilts.pass[shape] as number));
    const ifInLoser = Math.max(0.05, 1 + strength * flip.toFail * (tilts.fail[shape] as number));
    odds[index] = (odds[index] as number) * (1 + (flip.vote * (ifInWinner - ifInLoser)) / (ifInWinner + ifInLoser));
  }
}

function addCost({ logCost }: Entry, logRatio: number, scale: number): void {
  logCost.pairs++;
  logCost.weight += scale ** 2;
  logCost.sum += scale * logRatio;
  logCost.squares += logRatio ** 2;
}

function count(tallies: Entry["pooled"], task: number, passes: number, parentPasses: number, logCost: number): void {
  tallies[task] ??= { pairs: 0, passes: 0, parentPasses: 0, logCost: 0 };
  const tally = tallies[task];
  tally.pairs++;
  tally.passes += passes;
  tally.parentPasses += parentPasses;
  tally.logCost += logCost;
}
