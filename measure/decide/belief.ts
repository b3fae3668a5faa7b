import { mean } from "../../kernel/support/collections.ts";
import { HYPOTHESES, likelihoodOf, movesOf, posteriorOf } from "./hypotheses.ts";
import { type Entry, type Ledger, liveEntries, reachOf } from "./ledger.ts";
import { DOUBLING_PRICE, MARGIN, SAVING_CAP } from "./policy.ts";

/** What the evidence so far says of an edit. Its worth is its effect on the pass rate less the price of its cost. */
export interface Belief {
  entry: Entry;
  likelihood: number[];
  worth: number;
  /** The standard deviation of `worth`. */
  doubt: number;
  /** The chances that it is a gain, and a loss. */
  gain: number;
  loss: number;
  /** What deciding now is expected to lose against knowing the truth. */
  stake: number;
  /** The expected size of each shape. */
  sizes: number[];
  /** The change in the logarithm of cost that is beyond doubt. */
  logCost: number;
}

/** The spread of the logarithm of one arm's cost over the other's, before any is seen. */
const COST_NOISE = 0.3;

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
  const credit = Math.min(SAVING_CAP, (-cost.sure * DOUBLING_PRICE) / Math.LN2);
  const likelihood = likelihoodOf(entry);
  const posterior = posteriorOf(prior, likelihood);
  const sizes = meanMoves.map(() => 0);
  let [worth, square, upside, gain, loss] = [0, 0, 0, 0, 0];
  HYPOTHESES.forEach(({ shape, size }, index) => {
    const chance = posterior[index] as number;
    const effect = Math.min(size, reach) * (meanMoves[shape] as number);
    const value = effect + credit;
    sizes[shape] = (sizes[shape] as number) + chance * Math.min(size, reach);
    worth += chance * value;
    square += chance * value ** 2;
    upside += chance * Math.max(0, value);
    if (value > MARGIN) gain += chance;
    if (value < -MARGIN) loss += chance;
  });
  const stake = upside - Math.max(0, worth) + (cost.unproven * DOUBLING_PRICE) / Math.LN2;
  const doubt = Math.sqrt(Math.max(0, square - worth ** 2));
  return { entry, likelihood, worth, doubt, gain, loss, stake, sizes, logCost: cost.sure };
}

/** A saving counts as far as it passes 2.5 standard errors, and an increase as far as it passes one. */
function costOf({ logCost: { pairs, weight, sum, squares } }: Entry): { sure: number; unproven: number } {
  if (pairs === 0) return { sure: 0, unproven: 0 };
  const change = sum / weight;
  const error = Math.sqrt((squares - change * sum + COST_NOISE ** 2) / pairs / weight);
  const sure = Math.min(0, change + 2.5 * error) + Math.max(0, change - error);
  return { sure, unproven: sure === 0 ? Math.max(0, -change - error) : 0 };
}
