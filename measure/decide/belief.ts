import { mean } from "../../kernel/support/collections.ts";
import { HYPOTHESES, type Hypothesis, likelihoodOf, movesOf, posteriorOf } from "./hypotheses.ts";
import { type Entry, type Ledger, liveEntries, reachOf } from "./ledger.ts";
import { ACCEPT_AT, DOUBLING_PRICE, FALSE_GAIN_PRICE, PLACE_PRICE, SAVING_CAP, SAVING_RISK } from "./policy.ts";

/** What the evidence so far says of an edit. */
export interface Belief {
  entry: Entry;
  likelihood: number[];
  /** Its expected effect on the pass rate, less the price of its cost and of its place in the harness. */
  worth: number;
  /** The chances that its worth is above zero, and that it does harm. */
  gain: number;
  loss: number;
  /** Why it would be kept if it had to be decided now, if it would. */
  merit?: "helps" | "cheaper";
  /** What deciding now is expected to lose against knowing the truth. */
  stake: number;
  /** How far apart the truth and our belief would be, if we were wrong. Large gaps are quick to find. */
  mistake: number;
  /** The expected size of each shape. */
  sizes: number[];
  /** The change in the logarithm of cost that is beyond doubt. */
  logCost: number;
}

/** The spread of the logarithm of one arm's cost over the other's, before any is seen. */
const COST_NOISE = 0.3;
const SURPRISE = 0.04;
const PRICE_PER_LOG = DOUBLING_PRICE / Math.LN2;

/** The beliefs about all kept and pending edits. */
export function beliefsOf(ledger: Ledger): Belief[] {
  const moves = ledger.tasks.map((task) => movesOf(task));
  const meanMoves = (moves[0] ?? []).map((_, shape) => mean(moves.map((task) => task[shape] as number)));
  return liveEntries(ledger).map((entry) => beliefOf(entry, ledger.prior, meanMoves));
}

/** How far the edit is expected to move the pass rate of a task with these moves. */
export function expectedMove({ sizes }: Belief, moves: readonly number[]): number {
  return sizes.reduce((total, size, shape) => total + size * (moves[shape] as number), 0);
}

function beliefOf(entry: Entry, prior: readonly number[], meanMoves: readonly number[]): Belief {
  const reach = reachOf(entry);
  const cost = costOf(entry);
  const credit = Math.min(SAVING_CAP, -cost.sure * PRICE_PER_LOG);
  const likelihood = likelihoodOf(entry);
  const posterior = posteriorOf(prior, likelihood);
  const sizes = meanMoves.map(() => 0);
  // The first and second moments of its worth, where that is above zero and where it is not.
  const [up, down] = [
    { chance: 0, mean: 0, square: 0 },
    { chance: 0, mean: 0, square: 0 },
  ];
  let [helps, loss, risk] = [0, 0, 0];
  for (let index = 0; index < HYPOTHESES.length; index++) {
    const { shape, size } = HYPOTHESES[index] as Hypothesis;
    const chance = posterior[index] as number;
    const effect = Math.min(size, reach) * (meanMoves[shape] as number);
    const worth = effect + credit - PLACE_PRICE;
    const side = worth > 0 ? up : down;
    side.chance += chance;
    side.mean += chance * Math.abs(worth);
    side.square += chance * worth ** 2;
    sizes[shape] = (sizes[shape] as number) + chance * Math.min(size, reach);
    if (effect > PLACE_PRICE && worth > 0) helps += chance;
    if (effect + credit < -PLACE_PRICE) loss += chance;
    risk += chance * Math.max(0, -effect);
  }
  const worth = up.mean - down.mean;
  const merit = worth > 0 ? meritOf(helps, up.chance, risk) : undefined;
  const wrong = merit ? down : up;
  // The hypotheses are not all that can happen, so a first few pairs settle little.
  const surprise = SURPRISE * reach * Math.exp(-entry.logCost.pairs / 10);
  const stake = wrong.mean + surprise + (merit ? down.chance * FALSE_GAIN_PRICE : 0) + cost.unproven * PRICE_PER_LOG;
  const mistake = Math.max(wrong.square / (wrong.mean || 1), up.mean / (up.chance || 1), cost.unproven);
  return { entry, likelihood, worth, gain: up.chance, loss, merit, stake, mistake, sizes, logCost: cost.sure };
}

/** A saving alone keeps an edit only when the evidence leaves little room for a loss of passes. */
function meritOf(helps: number, gain: number, risk: number): Belief["merit"] {
  if (helps >= ACCEPT_AT.last) return "helps";
  return gain >= ACCEPT_AT.last && risk <= SAVING_RISK ? "cheaper" : undefined;
}

/** A saving counts as far as it passes 2.5 standard errors, and an increase as far as it passes 1.5. */
function costOf({ logCost: { pairs, weight, sum, squares } }: Entry): { sure: number; unproven: number } {
  if (pairs === 0) return { sure: 0, unproven: 0 };
  const change = sum / weight;
  const error = Math.sqrt((squares - change * sum + COST_NOISE ** 2) / pairs / weight);
  const sure = Math.min(0, change + 2.5 * error) + Math.max(0, change - 1.5 * error);
  return { sure, unproven: sure === 0 ? Math.max(0, -change - error) : 0 };
}
