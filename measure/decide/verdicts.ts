import { isLopsided } from "../stats/unscored.ts";
import { type Belief, beliefsOf } from "./belief.ts";
import { type Decision, evidenceOf, type Reason, VERDICTS } from "./evidence.ts";
import { isSwitchable, type Ledger, reachOf, restOf } from "./ledger.ts";
import { ACCEPT_AT, LEAST_STAKE, POOL_SIZE, PRUNE_AT, REJECT_AT } from "./policy.ts";

type Stage = keyof typeof ACCEPT_AT;

/** No edit is accepted or rejected on the proposer's record and a lucky pair or two. */
const FEWEST_PAIRS = 6;
/** The power to which settled evidence is raised when it fades. */
const FADING = 0.7;
/** Below this chance of a gain, an edit that was well tested is rejected as useless. */
const USELESS_AT = 0.1;
export const WELL_TESTED = 20;

/** The pending edits that have earned a place, best first. The guard has yet to see them. */
export function acceptable(ledger: Ledger, beliefs: readonly Belief[], stage: Stage): Belief[] {
  return beliefs
    .filter((belief) => belief.merit && belief.gain >= ACCEPT_AT[stage] && pairsOf(belief) >= FEWEST_PAIRS)
    .filter(({ entry }) => ledger.pending.includes(entry))
    .sort((a, b) => b.worth - a.worth);
}

/** The pending edits that are no longer worth a place in the pool, and the kept ones that have lost theirs. */
export function dismissals(
  ledger: Ledger,
  beliefs: readonly Belief[],
  stage: Stage,
): { belief: Belief; reason: Reason }[] {
  const lapsed = beliefs
    .filter(
      ({ entry, gain, worth }) =>
        gain < PRUNE_AT ||
        isLopsided(entry.unscoredByArm) ||
        (stage === "last" && (gain < ACCEPT_AT.last || worth <= 0)),
    )
    .filter(({ entry }) => ledger.kept.includes(entry) && isSwitchable(ledger, entry));
  const hopeless = beliefs
    .filter(({ entry, merit }) => ledger.pending.includes(entry) && !merit)
    .sort((a, b) => b.stake - a.stake)
    .filter((belief, rank) => rank >= POOL_SIZE || (pairsOf(belief) >= FEWEST_PAIRS && belief.stake < LEAST_STAKE));
  return [
    ...lapsed.map((belief) => ({ belief, reason: "lapsed" as const })),
    ...hopeless.map((belief) => ({ belief, reason: reasonToClose(belief) })),
  ];
}

/** A new edit may do a kept one's job, or clash with it. So evidence that was settled fades, and is put to the test again. */
export function reopenKept(ledger: Ledger, beliefs: readonly Belief[]): void {
  for (const { entry, stake } of beliefs) {
    if (stake < LEAST_STAKE && ledger.kept.includes(entry)) entry.odds = entry.odds.map((odds) => odds ** FADING);
  }
}

export function reasonToClose(belief: Belief): Reason {
  if (pairsOf(belief) < FEWEST_PAIRS) return "unproven";
  const isRefuted = belief.loss >= REJECT_AT || (belief.gain < USELESS_AT && pairsOf(belief) >= WELL_TESTED);
  if (!isRefuted) return "unproven";
  if (belief.loss < 0.5) return "useless";
  return belief.logCost > 0.1 ? "costly" : "hurts";
}

/** Moves the edit to where its verdict puts it, and tells the listener. */
export function decide(ledger: Ledger, belief: Belief, ground: Reason, listener?: (decision: Decision) => void): void {
  const { entry } = belief;
  const reason = ledger.pending.includes(entry) && isLopsided(entry.unscoredByArm) ? "lopsided" : ground;
  const verdict = VERDICTS[reason];
  ledger.pending = ledger.pending.filter((other) => other !== entry);
  ledger.kept = ledger.kept.filter((other) => other !== entry);
  if (verdict === "accepted") ledger.kept.push(entry);
  else ledger.closed.push(belief.likelihood);
  if (reason === "simpler") entry.fixed = true;
  if (verdict === "accepted" || verdict === "pruned") {
    // Even an edit that replays identically leaves the recordings under another harness than the parent.
    ledger.stale = Math.min(1, ledger.stale + Math.max(0.001, reachOf(entry) * restOf(entry)));
  }
  listener?.({ id: entry.id, verdict, reason, evidence: evidenceOf(ledger, belief) });
  if (verdict !== "accepted" || entry.excludes.length === 0) return;
  const rivals = beliefsOf(ledger).filter(
    (other) => ledger.pending.includes(other.entry) && entry.excludes.includes(other.entry.id),
  );
  for (const rival of rivals) decide(ledger, rival, "superseded", listener);
}

function pairsOf({ entry }: Belief): number {
  return entry.logCost.pairs;
}
