import { sum } from "../../kernel/support/collections.ts";
import { noteUnscored } from "./absorb.ts";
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
/** Fresh losses, with no pass between them, that confirm a break. A coin toss gives that once in 500 times. */
const CONFIRMATIONS = 5;
/** The anchor is run when the losses that may have slipped through since it last found none add up to this. */
const DRIFT = 0.08;
const ANCHOR_PAIRS = 16;

/** The guard chooses tasks by their outcomes, so its pairs can veto an edit but never count towards its effect. */
export function guard(ledger: Ledger, entry: Entry): Guarding {
  const checks = Object.entries(entry.checks).map(([task, check]) => ({ task: Number(task), ...check }));
  const broken = checks.find(({ losses }) => losses >= CONFIRMATIONS);
  if (broken) return { type: "veto", reason: "breaks", task: broken.task };
  const unresolved = checks.filter(({ cleared }) => !cleared).map(({ task }) => task);
  const tasks = unresolved.length > 0 ? unresolved : checks.length > 0 ? [] : tasksToCheck(ledger, entry);
  if (tasks.length > 0) return { type: "check", tasks };

  // Losses to the anchor that were too few to veto one edit still count against the next.
  const clean = ledger.kept.findLastIndex(({ anchor }) => anchor && anchor.losses <= anchor.wins);
  const sinceClean = [...ledger.kept.slice(clean + 1), entry];
  if (entry.anchor) {
    const wins = sum(sinceClean.map(({ anchor }) => anchor?.wins ?? 0));
    const losses = sum(sinceClean.map(({ anchor }) => anchor?.losses ?? 0));
    return losses - wins > 1.65 * Math.sqrt(losses + wins) ? { type: "veto", reason: "drifts" } : { type: "clear" };
  }
  if (ledger.kept.length === 0 || ledger.anchorPassed.length === 0 || driftOf(ledger, sinceClean) < DRIFT)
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

export function noteGuardPair(entry: Entry, type: "check" | "anchor", { task }: Pair, result: PairResult): void {
  const { passed, spent } = result;
  entry.spent += spent;
  noteUnscored(entry, 1, result);
  if (!passed) return;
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
  const seen = [...talliesOf(entry.pooled), ...talliesOf(entry.forked)].filter(({ parentPasses }) => parentPasses >= 1);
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
  const rate = (task: number): number => taskAt(ledger, task).passes / taskAt(ledger, task).runs;
  const untried = [...ledger.tasks.keys()]
    .filter((task) => rate(task) > 0 && !entry.pooled[task] && !entry.forked[task] && !untouched.has(task))
    .sort((a, b) => rate(b) - rate(a));
  return [...new Set([...suspects, ...untried.slice(0, Math.max(0, COVER - covered.size))])];
}

/** The loss that these edits have shown on the tasks that the anchor passed. */
function driftOf(ledger: Ledger, edits: readonly Entry[]): number {
  return sum(
    edits.map((edit) => {
      const tallies = ledger.anchorPassed.flatMap((task) => edit.pooled[task] ?? edit.forked[task] ?? []);
      const lost = sum(tallies.map(({ pairs, passes, parentPasses }) => (parentPasses - passes) / pairs));
      // An edit that was hardly run on those tasks may have cost them anything.
      return (lost + DRIFT) / (tallies.length + 1);
    }),
  );
}
