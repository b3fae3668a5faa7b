import { groupBy, sum } from "../../kernel/support/collections.ts";
import { ALL_SCORED } from "../stats/unscored.ts";
import { absorb } from "./absorb.ts";
import { type Belief, beliefsOf } from "./belief.ts";
import { nextExperiments } from "./design.ts";
import type { Decision } from "./evidence.ts";
import { guard, guardCost, guardPairs, noteGuardPair } from "./guard.ts";
import { firstPrior, HYPOTHESES, learnPrior, SHAPE_COUNT } from "./hypotheses.ts";
import { type Entry, type Ledger, liveEntries } from "./ledger.ts";
import { renew, renewalPays } from "./recordings.ts";
import type { Pair, PairResult, Testbed } from "./testbed.ts";
import { acceptable, decide, dismissals, reasonToClose, reopenKept } from "./verdicts.ts";

export interface Newcomer {
  id: string;
  /** It makes the code smaller. */
  shrinks: boolean;
  /** Other edits may come to rely on it, so it cannot be switched off once it is kept. */
  fixed: boolean;
}

export interface Round {
  proposed: readonly Newcomer[];
  /** In whole rollouts. The first recordings may pass it, and so may a check by the guard that began within it. */
  allowance: number;
  /** Decide every edit, since no more evidence will come. */
  last: boolean;
  guard: boolean;
  /** Hears each decision as it is made. */
  onDecision?: (decision: Decision) => void;
}

/** After this many batches without one scored pair, more would only burn the allowance. */
const PATIENCE = 3;

/** Tasks are numbered so that families take turns. */
export function newLedger(tasks: readonly { name: string; family: string }[]): Ledger {
  const families = [...groupBy(tasks, ({ family }) => family).values()];
  const turns = families.flatMap((members, family) => members.map(({ name }, turn) => ({ name, family, turn })));
  return {
    tasks: turns
      .sort((a, b) => a.turn - b.turn)
      .map(({ name, family }) => ({ name, family, passes: 0, runs: 0, wear: 0 })),
    ...{ kept: [], pending: [], prior: firstPrior(), closed: [] },
    ...{ recordings: [], stale: 0, anchorPassed: [], serial: 0, spent: 0 },
  };
}

export function newEntry({ id, shrinks, fixed }: Newcomer): Entry {
  return {
    ...{ id, shrinks, fixed, excludes: [], reached: [], recorded: 0 },
    unscoredByArm: ALL_SCORED,
    odds: HYPOTHESES.map(() => 1),
    exposure: Array<number>(SHAPE_COUNT).fill(0),
    logCost: { pairs: 0, weight: 0, sum: 0, squares: 0 },
    ...{ flips: 0, familyFlips: {}, pooled: {}, forked: {}, checks: {}, shared: 0, fellBack: 0, unscored: 0, spent: 0 },
  };
}

/**
 * Takes in new edits, buys the evidence that is worth its price, and decides what can be decided. The ledger changes
 * only between batches, so if the testbed throws, it still holds the evidence so far.
 */
export async function decideRound(ledger: Ledger, testbed: Testbed, round: Round): Promise<void> {
  const end = ledger.spent + round.allowance;
  await admit(ledger, testbed, round);
  for (let idle = 0; idle < PATIENCE; ) {
    const beliefs = await settle(ledger, testbed, round, "early", end);
    ledger.prior = learnPrior(ledger.prior, [...ledger.closed, ...beliefs.map(({ likelihood }) => likelihood)]);
    const left = end - ledger.spent - (round.last && round.guard ? guardReserve(ledger, beliefs) : 0);
    if (renewalPays(ledger, beliefs, left)) {
      await renew(ledger, testbed, left / 4);
      continue;
    }
    const experiments = nextExperiments(ledger, beliefs, left);
    if (experiments.length === 0) break;
    const results = await run(ledger, testbed, experiments);
    experiments.forEach((experiment, index) => void absorb(ledger, experiment, results[index] as PairResult));
    idle = results.some(({ passed }) => passed) ? 0 : idle + 1;
  }
  if (!round.last) return;
  const beliefs = await settle(ledger, testbed, round, "last", end);
  for (const belief of beliefs.filter(({ entry }) => ledger.pending.includes(entry))) {
    decide(ledger, belief, reasonToClose(belief), round.onDecision);
  }
}

/** Replays the new edits. One that reaches no trial is decided there and then. */
async function admit(ledger: Ledger, testbed: Testbed, round: Round): Promise<void> {
  const entries = round.proposed.map(newEntry);
  for (const entry of entries) {
    for (const other of liveEntries(ledger)) {
      if (!(await testbed.excludes(entry.id, other.id))) continue;
      entry.excludes.push(other.id);
      other.excludes.push(entry.id);
    }
    ledger.pending.push(entry);
  }
  if (entries.length === 0) return;
  if (ledger.recordings.length > 0) for (const entry of entries) Object.assign(entry, await testbed.reach(entry.id));
  else await renew(ledger, testbed, round.allowance / 2);
  for (const entry of entries) {
    const isBlind = (): boolean => entry.reached.length === 0 && ledger.pending.includes(entry);
    // Only up-to-date trials can show that an edit reaches nothing. Two removals may each be harmless only alone.
    if (isBlind() && ledger.stale > 0) await renew(ledger, testbed, round.allowance / 2);
    if (!isBlind()) continue;
    const belief = beliefsOf(ledger).find((one) => one.entry === entry) as Belief;
    decide(ledger, belief, entry.shrinks && entry.recorded > 0 ? "simpler" : "unreached", round.onDecision);
  }
}

/** Makes every decision that the evidence allows, and returns the beliefs about the edits that remain. */
async function settle(
  ledger: Ledger,
  testbed: Testbed,
  round: Round,
  stage: "early" | "last",
  end: number,
): Promise<Belief[]> {
  const beliefs = beliefsOf(ledger);
  for (const { belief, reason } of dismissals(ledger, beliefs, stage)) decide(ledger, belief, reason, round.onDecision);
  for (const belief of acceptable(ledger, beliefs, stage)) {
    const { entry } = belief;
    if (!ledger.pending.includes(entry)) continue;
    const veto = round.guard ? await runGuard(ledger, testbed, entry, end) : undefined;
    if (veto === "unguarded" && stage === "early") continue;
    if (!veto && !round.last) reopenKept(ledger, beliefs);
    decide(ledger, belief, veto ?? belief.merit ?? "helps", round.onDecision);
  }
  const live = liveEntries(ledger);
  return beliefs.filter(({ entry }) => live.includes(entry));
}

/** Enough for the edits that now look good, and to begin on one that the last batch may bring forward. */
function guardReserve(ledger: Ledger, beliefs: readonly Belief[]): number {
  return 3 + sum(acceptable(ledger, beliefs, "last").map(({ entry }) => guardCost(ledger, entry)));
}

async function runGuard(
  ledger: Ledger,
  testbed: Testbed,
  entry: Entry,
  end: number,
): Promise<"breaks" | "drifts" | "unguarded" | undefined> {
  const affordable = ledger.spent < end;
  for (let idle = 0; idle < PATIENCE; ) {
    const guarding = guard(ledger, entry);
    if (guarding.type === "clear") return undefined;
    if (guarding.type === "veto") return guarding.reason;
    if (!affordable) break;
    const pairs = guardPairs(ledger, entry, guarding);
    const results = await run(ledger, testbed, pairs);
    pairs.forEach((pair, index) => void noteGuardPair(entry, guarding.type, pair, results[index] as PairResult));
    idle = results.some(({ passed }) => passed) ? 0 : idle + 1;
  }
  return "unguarded";
}

async function run(ledger: Ledger, testbed: Testbed, pairs: readonly Pair[]): Promise<PairResult[]> {
  const results = await testbed.run(pairs);
  ledger.spent += sum(results.map(({ spent }) => spent));
  return results;
}
