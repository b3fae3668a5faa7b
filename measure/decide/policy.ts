/** The rule's defaults. Gains are shares of tasks passed, so 0.01 is one point. */

/** A round's allowance for each edit that it proposes. */
export const ROLLOUTS_PER_EDIT = 25;
/** The share of a search's budget that is kept for a last round, which proposes nothing and settles what is open. */
export const LAST_ROUND_SHARE = 0.15;

/** The least that counts as a gain or a loss. */
export const MARGIN = 0.003;
/** The chance of a gain that accepts an edit while more evidence may still come, and when none will. */
export const ACCEPT_AT = { early: 0.85, last: 0.47 };
/** The chance of a gain below which an accepted edit is pruned. */
export const PRUNE_AT = { early: 0.4, last: 0.45 };
/** The chance of a loss that rejects an edit. */
export const REJECT_AT = 0.85;

/** The gain that a rollout is expected to buy elsewhere. Evidence worth less is not bought. */
export const ROLLOUT_PRICE = 0.00001;
/** An edit is not tested further once being wrong about it is expected to lose less than this. */
export const LEAST_STAKE = 0.0008;
/** The most edits that one pair of rollouts tests. */
export const POOL_SIZE = 32;

/** What doubling the cost of a rollout must earn. Halving it is worth as much. */
export const DOUBLING_PRICE = 0.05;
/** The most that a saving is worth, so that giving up early never pays. */
export const SAVING_CAP = 0.02;

/** How often a recorded trial is forked for one edit, and in all before it is recorded anew. */
export const FORK_CAP = { edit: 4, trial: 24 };
/** What rebuilding a sandbox costs, as a share of what it skips. */
export const REBUILD_COST = 0.1;
