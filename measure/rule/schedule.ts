import { RULE, type Rule } from "./constants.ts";
import type { Batch } from "./pairs.ts";
import type { Pool } from "./pool.ts";

export interface Outlook {
  /** The rollouts that the budget still covers, beside those under way. */
  left: number;
  /** How many rollouts run at once, and how many a round should have. */
  concurrency: number;
  roundSize: number;
  /** How many finished rollouts no round has mined yet. */
  traces: number;
  /** False once the proposers have nothing more to try, or the epochs are over. */
  hasIdeas: boolean;
}

export interface RoundPlan extends Batch {
  /** How many new edits the traces are enough for. */
  edits: number;
  /** No more evidence will come, so every edit is decided. */
  isLast: boolean;
}

/** What an edit's live run takes. */
const ROLLOUTS_PER_EDIT = 2;

/** A round rolls pairs out while the proposer works on the traces of the rounds before it. */
export function planRound(pool: Pool, outlook: Outlook, rule: Rule = RULE): RoundPlan {
  const { left, concurrency, roundSize, traces, hasIdeas } = outlook;
  const whole = left + 2 * pool.pairs.length;
  const spare = left - (Number.isFinite(left) ? rule.lastShare * whole : 0);
  const edits = hasIdeas
    ? Math.max(0, Math.floor(Math.min(traces / rule.tracesPerEdit, spare / ROLLOUTS_PER_EDIT)))
    : 0;
  // Four rollouts a slot can be under way, so that a slow one holds up no other.
  const lag = Math.min(2 * concurrency, Math.floor(whole / 14), Math.floor(left / 6));
  const isOpening = pool.entries.length === 0 && hasIdeas;
  const wanted = isOpening
    ? rule.tracesPerEdit / 2 + (pool.pairs.length === 0 ? lag : 0)
    : Math.max(
        Math.min(lag, Math.max(4, Math.floor(left / 6))),
        Math.ceil(Math.min(roundSize, whole / 10, Math.max(8, left / 3)) / 2),
        Math.floor(Math.min(pool.pairs.length / 16, left / 6)),
      );
  const pairs = Math.min(wanted, Math.floor((left - ROLLOUTS_PER_EDIT * edits) / 2));
  const isLast = pairs < wanted && edits === 0;
  return { pairs: Math.max(0, pairs), lag: isLast ? 0 : lag, needsTraces: hasIdeas && spare > 0, edits, isLast };
}
