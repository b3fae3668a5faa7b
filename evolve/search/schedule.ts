import { LAST_ROUND_SHARE, ROLLOUTS_PER_EDIT } from "../../measure/decide/policy.ts";
import type { Config } from "../../workspace/config.ts";
import type { Splits } from "../../workspace/tasks.ts";
import { batchFrom } from "./batch.ts";
import type { RoundPlan, Search } from "./state.ts";
import { contenders } from "./turns.ts";

export const EDITS_PER_ROUND = 3;
/** A search ends when this many rounds in a row bring no edit to the benefit gate. */
const MAX_IDLE_ROUNDS = 3;
/** On a small budget, the batch takes at most this share of what is left: the rest is for evidence. */
const BATCH_SHARE = 0.25;
/** A small search has few edits to share its pairs, so its last round may take this much, whatever its share. */
const SMALL_LAST_ROUND = 300;
const SMALLEST_BATCH = { tasks: 2, attempts: 2 };

export type Ending = "epochs" | "plateau" | "budget";

/** Why no further round will propose, if none will. `left` is how many rollouts the budget still covers. */
export function endingOf(search: Search, config: Config, splits: Splits, left: number): Ending | undefined {
  if (search.seen >= config.evolve.epochs * splits.train.length) return "epochs";
  if (search.idle >= MAX_IDLE_ROUNDS || contenders(search).length === 0) return "plateau";
  return left < leastRollouts(search, splits) + keptForLast(search) ? "budget" : undefined;
}

/** What the smallest useful round takes. */
export function leastRollouts(search: Search, { validation }: Splits): number {
  const recordings = search.pool.recordings.length > 0 ? 0 : validation.length;
  return SMALLEST_BATCH.tasks * SMALLEST_BATCH.attempts + recordings + ROLLOUTS_PER_EDIT;
}

/** What all the epochs would take if every round had edits to test. */
export function fullRollouts({ evolve }: Config, { train, validation }: Splits): number {
  const rounds = Math.ceil((evolve.epochs * train.length) / evolve.batch_tasks);
  const perRound = Math.min(evolve.batch_tasks, train.length) * evolve.attempts + EDITS_PER_ROUND * ROLLOUTS_PER_EDIT;
  const proposing = validation.length + rounds * perRound;
  return Math.round(proposing + Math.max(SMALL_LAST_ROUND, lastShareOf(proposing)));
}

export function planRound(search: Search, config: Config, splits: Splits, left: number): RoundPlan {
  const { epochs, batch_tasks, attempts: wanted } = config.evolve;
  const unseen = epochs * splits.train.length - search.seen;
  const affordable = BATCH_SHARE * (left - keptForLast(search));
  const attempts = affordable < batch_tasks * wanted ? Math.min(wanted, SMALLEST_BATCH.attempts) : wanted;
  const size = Math.max(SMALLEST_BATCH.tasks, Math.min(batch_tasks, unseen, Math.floor(affordable / attempts)));
  const batch = batchFrom(splits.train, search.seen, size, config.seed);
  const recordings = search.pool.recordings.length > 0 ? 0 : splits.validation.length;
  const spare = left - keptForLast(search) - batch.length * attempts;
  // The guard needs something left to check what this round's evidence brings forward.
  const most = Math.min((1 - LAST_ROUND_SHARE) * spare, Number.MAX_SAFE_INTEGER);
  return { batch, attempts, allowance: { base: recordings, perEdit: ROLLOUTS_PER_EDIT, most }, turns: 1, last: false };
}

/** The round that decides what still waits. A small budget goes to it whole; a large one gives it its share. */
export function planLastRound(search: Search, left: number): RoundPlan {
  const { spent, pending } = search.pool.ledger;
  const wanted = Math.max(lastShareOf(spent), Math.min(SMALL_LAST_ROUND, 8 * ROLLOUTS_PER_EDIT * pending.length));
  const base = Math.min(wanted, left);
  return { batch: [], attempts: 0, allowance: { base, perEdit: 0, most: base }, turns: 0, last: true };
}

/** What proposing must leave for the last round, so that edits which are waiting get decided before more are made. */
function keptForLast({ pool: { ledger } }: Search): number {
  const small = Math.min(SMALL_LAST_ROUND / 2, 2 * ROLLOUTS_PER_EDIT * ledger.pending.length);
  return ledger.pending.length > 0 ? Math.max(small, lastShareOf(ledger.spent)) : 0;
}

function lastShareOf(spentBefore: number): number {
  return (spentBefore * LAST_ROUND_SHARE) / (1 - LAST_ROUND_SHARE);
}
