import type { Decision, Evidence, Reason } from "../../measure/decide/evidence.ts";
import type { Interval } from "../../measure/stats/paired.ts";

const REASONS: Record<Reason, string> = {
  helps: "it passes more tasks",
  cheaper: "it costs less at no loss",
  simpler: "it shrinks the code and replays identically",
  hurts: "it passes fewer tasks",
  costly: "it costs more than it earns",
  useless: "it was well tested and showed no gain",
  breaks: "it breaks a task that passed reliably, and fresh rollouts confirmed that",
  drifts: "with it, the harness loses tasks that it passed when the search began",
  unreached: "not enough evidence, since it reaches none of the validation trials",
  unproven: "not enough evidence",
  unguarded: "not enough evidence, since it looks like a gain but could not be checked for regressions",
  lopsided: "no verdict, since the unscored trials with and without it differ by more than chance",
  superseded: "not enough evidence before an edit that excludes it was accepted",
  lapsed: "further rollouts did not bear its gain out",
};

const METHODS: Record<Evidence["method"], string> = {
  replay: "dry replay",
  forks: "forks",
  multiplexed: "multiplexed rollouts",
  whole: "whole rollouts",
};

const MAX_NAMES = 8;

/** The verdict and its evidence, a line for each point. It names validation tasks, so it is not for a proposer. */
export function describeDecision(decision: Decision): string[] {
  const { reach, method, pairs, unscoredPairs, unscored, passRate, cost, flipped, rollouts, fellBack, chanceOfGain } =
    decision.evidence;
  const spend = [
    `${pairs} ${pairs === 1 ? "pair" : "pairs"} for ${Math.round(rollouts)} rollouts`,
    unscoredPairs > 0 &&
      `${unscoredPairs} more unscored${unscored ? ` (${unscored.other} with it, ${unscored.base} without)` : ""}`,
    fellBack > 0 && `${Math.round(100 * fellBack)}% of forks fell back to whole rollouts`,
  ];
  const lines = [
    `${decision.verdict}: ${REASONS[decision.reason]}`,
    describeReach(reach),
    passRate && `pass rate ${describeChange(passRate, " points")} by ${METHODS[method]}`,
    cost && `cost ${describeChange(cost, "%")}`,
    passRate && `chance of a gain ${Math.min(99, Math.round(100 * chanceOfGain))}%`,
    flipped.fixed.length > 0 && `fixed ${listOf(flipped.fixed)}`,
    flipped.broken.length > 0 && `broke ${listOf(flipped.broken)}`,
    rollouts > 0 ? spend.filter(Boolean).join("; ") : "no rollout spent",
  ];
  return lines.filter((line) => typeof line === "string");
}

/** What a proposer may hear: the verdict and counts, with no task and no score. */
export function coarseVerdict({ verdict, reason, evidence: { reach } }: Decision): string {
  return `${verdict}: ${REASONS[reason]} (reaches ${reach.reached} of ${reach.trials} validation trials)`;
}

export function describeReach({ reached, trials, step }: Evidence["reach"]): string {
  return `reaches ${reached} of ${trials} trials${reached > 0 ? `, from step ${Math.round(step)} on average` : ""}`;
}

function describeChange({ mean, low, high }: Interval, unit: string): string {
  const signed = (share: number): string => `${share < -0.0005 ? "-" : "+"}${Math.abs(100 * share).toFixed(1)}`;
  return `${signed(mean)}${unit} (95% interval ${signed(low)} to ${signed(high)})`;
}

function listOf(names: readonly string[]): string {
  const more = names.length - MAX_NAMES;
  return `${names.slice(0, MAX_NAMES).join(", ")}${more > 0 ? ` and ${more} more` : ""}`;
}
