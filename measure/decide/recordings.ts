import { sum } from "../../kernel/support/collections.ts";
import { noteRollout } from "./absorb.ts";
import type { Belief } from "./belief.ts";
import { forkPrice, inDoubt } from "./design.ts";
import { idsOf, type Ledger, taskAt } from "./ledger.ts";
import { FORK_CAP, ROLLOUTS_PER_EDIT } from "./policy.ts";
import type { Testbed } from "./testbed.ts";

/** The fewest trials that reach is judged on, if there are as many tasks. */
const FEWEST = 12;

/** Whether forks would save the edits that wait for them more than renewing the recordings costs. */
export function renewalPays(ledger: Ledger, beliefs: readonly Belief[], allowance: number): boolean {
  const worn = ledger.recordings.filter(({ forks }) => forks >= FORK_CAP.trial).length;
  if (ledger.stale === 0 && worn < ledger.recordings.length / 4) return false;
  const doubted = inDoubt(ledger, beliefs);
  const waiting = doubted.filter(({ entry }) => ledger.pending.includes(entry));
  const saving = sum(waiting.map(({ entry }) => ROLLOUTS_PER_EDIT * Math.max(0, 1 - forkPrice(entry, doubted.length))));
  return worn + ledger.stale * ledger.recordings.length < Math.min(saving, allowance / 2);
}

/** Brings the recordings up to date with the kept edits, adds `more` tasks to them, and replays the pending edits. */
export async function renew(ledger: Ledger, testbed: Testbed, more: number): Promise<void> {
  const size = Math.min(ledger.tasks.length, Math.max(FEWEST, Math.floor(ledger.recordings.length + more)));
  const recordings = Array.from({ length: size }, (_, task) => {
    const old = ledger.recordings[task];
    return old && old.forks < FORK_CAP.trial ? old : { task, take: old ? old.take + 1 : 0, forks: 0 };
  });
  const recorded = await testbed.record(recordings, idsOf(ledger.kept));
  for (const { task, passed, spent } of recorded) {
    ledger.spent += spent;
    if (passed !== undefined) noteRollout(taskAt(ledger, task), passed);
    if (passed && ledger.kept.length === 0 && !ledger.anchorPassed.includes(task)) ledger.anchorPassed.push(task);
  }
  Object.assign(ledger, { recordings, stale: 0 });
  for (const entry of ledger.pending) Object.assign(entry, await testbed.reach(entry.id));
}
