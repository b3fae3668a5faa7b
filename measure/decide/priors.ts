import { sum } from "../../kernel/support/collections.ts";
import type { Rule } from "./constants.ts";

/** The shares of failures that an edit rescues, and of passes that it breaks. */
export type Pull = { rescue: number; loss: number };

/** What an edit may do in the rollouts where it acts: nothing, rescue, break, or both. */
export function possiblePulls(reach: number, { sizes, trades, churn }: Rule): Pull[] {
  const whereItActs = (size: number): number => churn + Math.min(Math.max(...sizes), size / reach);
  const pull = (rescue: number, loss: number): Pull => ({ rescue: whereItActs(rescue), loss: whereItActs(loss) });
  const both = trades.sizes.flatMap((rescue) => trades.sizes.map((loss) => pull(rescue, loss)));
  return [pull(0, 0), ...sizes.map((size) => pull(size, 0)), ...sizes.map((size) => pull(0, size)), ...both];
}

/** For each of an author's edits, the chance of each pull given the evidence on all the others. */
export function priorsGiven(author: string, likelihoods: number[][], rule: Rule): number[][] {
  const { sizes, authorShares, meanSizes, trades } = rule;
  const first = author === "catalog" ? rule.catalog : rule.newAuthor;
  const dirichlet = (share: number, expected: number): number => share ** (first.weight * expected - 1);
  const both = Array<number>(trades.sizes.length ** 2).fill(trades.chance);
  const priors = likelihoods.map((likelihood) => scaled(likelihood, 0));
  for (const [index, mean] of meanSizes.values.entries()) {
    // Sizes are exponential, and each is rounded to the nearest that is listed.
    const beyond = [1, ...sizes.map((size, at) => Math.exp(-(size + (sizes[at + 1] ?? Infinity)) / 2 / mean))];
    const ofSize = sizes.map((_, at) => (beyond[at] as number) - (beyond[at + 1] as number));
    for (const helps of authorShares)
      for (const harms of authorShares.filter((harms) => helps + harms < 1)) {
        const chances = [1 - helps - harms].concat(scaled(ofSize, helps), scaled(ofSize, harms), both);
        const fits = likelihoods.map((likelihood) => dot(chances, likelihood));
        const idle = dirichlet(1 - helps - harms, 1 - first.helps - first.harms);
        const prior = dirichlet(helps, first.helps) * dirichlet(harms, first.harms) * idle;
        const posterior = fits.reduce((product, fit) => product * fit, prior * (meanSizes.shares[index] as number));
        fits.forEach((fit, edit) => void addTo(priors[edit] as number[], chances, posterior / fit));
      }
  }
  return priors.map(normalized);
}

/** How common each pass rate is, by expectation-maximization from the tasks' chances under the shares that were `used`. */
export function commonRatesGiven(tasks: number[][], used: number[], { commonRates: first }: Rule): number[] {
  let shares = used;
  for (let step = 0; step < first.steps; step++) {
    const ratios = over(shares, used);
    const counts = scaled(first.shares, first.weight);
    for (const chances of tasks) addTo(counts, times(chances, ratios), 1 / dot(chances, ratios));
    // A task beyond help looks like one that rarely passes, so their share is not learnt.
    shares = [used[0] as number, ...scaled(normalized(counts.slice(1)), 1 - (used[0] as number))];
  }
  return shares;
}

export const dot = (a: number[], b: number[]): number => a.reduce((all, one, at) => all + one * (b[at] as number), 0);
export const times = (a: number[], b: number[]): number[] => a.map((one, at) => one * (b[at] as number));
export const over = (a: number[], b: number[]): number[] => a.map((one, at) => one / (b[at] as number));
export const normalized = (weights: number[]): number[] => scaled(weights, 1 / sum(weights));
const scaled = (values: number[], factor: number): number[] => values.map((value) => value * factor);

function addTo(totals: number[], values: number[], factor: number): void {
  for (let at = 0; at < totals.length; at++) totals[at] = (totals[at] as number) + factor * (values[at] as number);
}
