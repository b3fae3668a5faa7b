import { counted, percent } from "../../kernel/support/format.ts";
import { RULE } from "../../measure/decide/constants.ts";
import type { Reason } from "../../measure/decide/decide.ts";
import type { Evidence } from "../../measure/decide/evidence.ts";
import type { Interval } from "../../measure/stats/paired.ts";

/** The rule's reasons, and the two by which an edit is kept without it. */
export type Ground = Reason | "simpler" | "trusted";

export const GROUNDS: Record<Ground, string> = {
  helps: "it is expected to pass more tasks",
  cheaper: "it costs less at no clear loss",
  simpler: "it shrinks the code and replays identically",
  trusted: "kept on the user's word, not by evidence",
  hurts: "it is expected to pass fewer tasks",
  costly: "it costs more than it earns",
  useless: "it was well tested and showed no gain",
  swaps: "it loses nearly every task that passed without it",
  unproven: "not enough evidence",
  lopsided: "no verdict, since the unscored trials with and without it differ by more than chance",
  superseded: "not enough evidence before an edit that excludes it was accepted",
  lapsed: "further rollouts did not bear its gain out",
};

const METHODS: Record<Evidence["method"], string> = {
  replay: "dry replay",
  forks: "forks",
  multiplexed: "rollouts shared with other edits",
  whole: "whole rollouts",
};

const MAX_NAMES = 8;

/** A line for each point. It names validation tasks, so it is not for a proposer. */
export function describeEvidence(evidence: Evidence): string[] {
  const { reach, method, pairs, unscoredPairs, unscored, passRate, cost, flipped, rollouts } = evidence;
  const spend = [
    `${counted(pairs, "pair")} for ${Math.round(rollouts)} rollouts`,
    unscoredPairs > 0 &&
      `${unscoredPairs} more unscored${unscored ? ` (${unscored.other} with it, ${unscored.base} without)` : ""}`,
  ];
  const lines = [
    passRate && `pass rate ${describeChange(passRate, " points")} by ${METHODS[method]}`,
    describeReach(reach),
    cost && `cost ${describeChange(cost, "%")}`,
    flipped.fixed.length > 0 && `fixed ${listOf(flipped.fixed)}`,
    flipped.broken.length > 0 && `broke ${listOf(flipped.broken)}`,
    rollouts > 0 ? spend.filter(Boolean).join("; ") : "no rollout spent",
  ];
  return lines.filter((line) => typeof line === "string");
}

/** The bar that the edit met or missed, where its chance of a gain decided. */
export function describeBar(ground: Ground, evidence: Evidence): string[] {
  const chance = `chance of a gain ${chanceOf(evidence)}`;
  const isSure = evidence.chanceOfGain >= RULE.acceptAt;
  const met = isSure
    ? `${chance}, which meets the bar of ${percent(RULE.acceptAt)}`
    : `${chance}: short of ${percent(RULE.acceptAt)}, but a good bet now that no more evidence will come`;
  const under = `${chance}, under the ${percent(RULE.rejectAt)} at which an edit is given up`;
  const bars: Partial<Record<Ground, string>> = {
    ...{ helps: met, cheaper: met, hurts: under, costly: under, useless: under },
    unproven: `${chance}: short of ${percent(RULE.acceptAt)}, and its expected gain does not outweigh the risk`,
    lapsed: `${chance}: under ${percent(RULE.pruneAt)}, or expected to lose when no more evidence will come`,
  };
  return evidence.pairs > 0 ? [bars[ground] ?? chance] : [];
}

export function chanceOf({ chanceOfGain }: Pick<Evidence, "chanceOfGain">): string {
  return percent(Math.min(0.99, chanceOfGain));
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
