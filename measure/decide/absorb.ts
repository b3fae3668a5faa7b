import { sum } from "../../kernel/support/collections.ts";
import { type Belief, expectedMove } from "./belief.ts";
import { HYPOTHESES, movesOf, tiltsOf } from "./hypotheses.ts";
import { type Entry, type Ledger, reachOf, type TaskRecord, taskAt } from "./ledger.ts";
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
  for (const { belief } of tested) {
    belief.entry.spent += result.spent / tested.length;
    belief.entry.unscored += Number(!passed);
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
    moves.forEach((move, shape) => {
      entry.exposure[shape] = (entry.exposure[shape] as number) + scale * Math.abs(move);
    });
    const logCost = (2 * arm - 1) * (logRatio - expectedRatio) + belief.logCost;
    addCost(entry, logCost, scale);
    // An edit that acts in neither trial had no part in their difference, so for it the pair is a tie.
    const isIdle = actsIn(entry, experiment, result)?.includes(true) === false;
    const [own, other] = isIdle ? [0.5, 0.5] : [Number(passed[arm]), Number(passed[1 - arm])];
    count(fork ? entry.forked : entry.pooled, task, own, other, logCost);
    entry.fellBack += Number(fork && !forked);
    entry.shared += Number(tested.length > 1);
  }
  if (!forked) for (const pass of passed) noteRollout(record, pass);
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
    const acts = actsIn(entry, experiment, result);
    const [inWinner, inLoser] = acts ? [acts[winner], acts[loser]] : [true, true];
    if (!inWinner && !inLoser) return;
    const reach = reachOf(entry);
    const scale = result.forked || acts ? 1 / reach : 1;
    // What the other edits already explain says less about this one.
    const toPass = inWinner ? 1 / (1 + credit - (credits[index] as number)) : 0;
    const toFail = inLoser ? 1 / (1 + blame - (blames[index] as number)) : 0;
    const { pairs = 0, passes = 0, parentPasses = 0 } = (fork ? entry.forked : entry.pooled)[number] ?? {};
    const flips = entry.familyFlips[task.family] ?? 0;
    const weight = 1 / (1 + flips / FAMILY_CAP) ** 2;
    entry.familyFlips[task.family] = flips + 1;
    const odds = HYPOTHESES.map(({ shape, size, focus }, hypothesis) => {
      const spread = Math.min(size, reach) * scale;
      // An effect on a few tasks should show again where it has shown before.
      const strength = focus === 0 ? spread : (spread + Math.max(0, focus * (passes - parentPasses))) / (1 + pairs);
      const ifInWinner = Math.max(0.05, 1 + strength * toPass * (tilts.pass[shape] as number));
      const ifInLoser = Math.max(0.05, 1 + strength * toFail * (tilts.fail[shape] as number));
      const lead = (ifInWinner - ifInLoser) / (ifInWinner + ifInLoser);
      return (entry.odds[hypothesis] as number) * (1 + weight * (arm === winner ? lead : -lead));
    });
    const top = Math.max(...odds);
    entry.odds = odds.map((value) => value / top);
  });
}

/** Whether the edit acts in each arm's trial, if dry replay was asked. */
function actsIn({ id }: Entry, { watched }: Experiment, { acts }: PairResult): [boolean, boolean] | undefined {
  return acts && watched.includes(id) ? [acts[0].has(id), acts[1].has(id)] : undefined;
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
