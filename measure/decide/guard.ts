import { sum } from "../../kernel/support/collections.ts";
import { type Belief, expectedMove } from "./belief.ts";
import { movesOf } from "./hypotheses.ts";
import { type Entry, idsOf, type Ledger, talliesOf, taskAt } from "./ledger.ts";
import type { Pair, PairResult } from "./testbed.ts";

/** The regression guard's answer on an edit that is about to be accepted. */
export type Guarding =
  | { type: "clear" }
  | { type: "veto"; reason: "breaks"; task: number }
  | { type: "veto"; reason: "drifts" }
  | { type: "check" | "anchor"; tasks: number[] };

/** An edit must have been seen on this many of the tasks that pass without it, or on all of them. */
const COVER = 12;
/** How many of the tasks that it seems to break are run again. */
const SUSPECTS = 5;
/** Fresh losses, with no pass between them, that confirm a break. Chance gives that under once in 100 times. */
const CONFIRMATIONS = 4;
/** The anchor is run when the losses that may have slipped through since it last ran add up to this. */
const DRIFT = 0.06;
const ANCHOR_PAIRS = 16;

/** The guard chooses tasks by their outcomes, so its pairs can veto an edit but never count towards its effect. */
export function guard(ledger: Ledger, beliefs: readonly Belief[], entry: Entry): Guarding {
  const checks = Object.entries(entry.checks).map(([task, check]) => ({ task: Number(task), ...check }));
  const broken = checks.find(({ losses }) => losses >= CONFIRMATIONS);
  if (broken) return { type: "veto", reason: "breaks", task: broken.task };
  const unresolved = checks.filter(({ cleared }) => !cleared).map(({ task }) => task);
  const tasks = unresolved.length > 0 ? unresolved : checks.length > 0 ? [] : tasksToCheck(ledger, entry);
  if (tasks.length > 0) return { type: "check", tasks };

  if (entry.anchor) {
    const { wins, losses } = entry.anchor;
    return losses - wins > 1.65 * Math.sqrt(losses + wins) ? { type: "veto", reason: "drifts" } : { type: "clear" };
  }
  if (ledger.kept.length === 0 || ledger.anchorPassed.length === 0 || driftOf(ledger, beliefs, entry) < DRIFT)
    return { type: "clear" };
  const passed = ledger.anchorPassed;
  const start = ledger.kept.filter(({ anchor }) => anchor).length * ANCHOR_PAIRS;
  return {
    type: "anchor",
    tasks: Array.from({ length: ANCHOR_PAIRS }, (_, turn) => passed[(start + turn) % passed.length] as number),
  };
}

/** About how many rollouts the guard will need: a pair for each task, and some to confirm and for the anchor. */
export function guardCost(ledger: Ledger, entry: Entry): number {
  return 3 * tasksToCheck(ledger, entry).length + 6;
}

/** Whole rollouts of the harness with the edit, against the harness without it or against the anchor. */
export function guardPairs(
  ledger: Ledger,
  entry: Entry,
  { type, tasks }: Extract<Guarding, { tasks: number[] }>,
): Pair[] {
  const kept = idsOf(ledger.kept);
  const arms: Pair["arms"] = [type === "anchor" ? [] : kept, [...kept, entry.id]];
  return tasks.map((task) => ({ serial: ledger.serial++, task, arms, fork: false, watched: [] }));
}

export function noteGuardPair(
  entry: Entry,
  type: "check" | "anchor",
  { task }: Pair,
  { passed, spent }: PairResult,
): void {
  entry.spent += spent;
  if (!passed) {
    entry.unscored++;
    return;
  }
  const [parent, candidate] = passed;
  if (type === "anchor") {
    entry.anchor ??= { pairs: 0, wins: 0, losses: 0 };
    entry.anchor.pairs++;
    if (parent !== candidate) entry.anchor[candidate ? "wins" : "losses"]++;
    return;
  }
  entry.checks[task] ??= { losses: 0, bothFailed: 0, cleared: false };
  const check = entry.checks[task];
  if (!candidate) check[parent ? "losses" : "bothFailed"]++;
  // A task that fails without the edit is not one that passed reliably.
  check.cleared = candidate || check.bothFailed > Math.min(1, check.losses);
}

/** The tasks that the edit seems to break, and enough of those that pass without it and were not yet tried with it. */
function tasksToCheck(ledger: Ledger, entry: Entry): number[] {
  const seen = [...talliesOf(entry.pooled), ...talliesOf(entry.forked)].filter(({ parentPasses }) => parentPasses > 0);
  const suspects = seen
    .filter(({ pairs, passes, parentPasses }) => passes <= pairs / 4 && parentPasses >= pairs / 2)
    .sort((a, b) => (b.parentPasses - b.passes) ** 2 / b.pairs - (a.parentPasses - a.passes) ** 2 / a.pairs)
    .slice(0, SUSPECTS)
    .map(({ task }) => task);
  const covered = new Set(seen.map(({ task }) => task));
  // Dry replay has shown that a trial out of the edit's reach goes just as it did.
  const reached = new Set(entry.reached.map(({ task }) => task));
  const untouched = new Set(
    ledger.recordings.map(({ task }) => task).filter((task) => ledger.stale === 0 && !reached.has(task)),
  );
  const untried = [...ledger.tasks.keys()]
    .filter((task) => taskAt(ledger, task).passes > taskAt(ledger, task).runs / 3)
    .filter((task) => !covered.has(task) && !untouched.has(task));
  return [...new Set([...suspects, ...untried.slice(0, Math.max(0, COVER - covered.size))])];
}

/** The loss on a task that always passed, expected of the edits kept since the anchor last ran and of this one. */
function driftOf(ledger: Ledger, beliefs: readonly Belief[], entry: Entry): number {
  const unchecked = [...ledger.kept.slice(ledger.kept.findLastIndex(({ anchor }) => anchor) + 1), entry];
  const moves = movesOf({ passes: 100, runs: 100 });
  return -sum(
    beliefs.filter((belief) => unchecked.includes(belief.entry)).map((belief) => expectedMove(belief, moves)),
  );
}
