/** The rule's defaults. Gains are shares of tasks passed, so 0.01 is one point. */

/** A round's allowance for each edit that it proposes. */
export const ROLLOUTS_PER_EDIT = 15;
/** The share of a search's budget that is kept for a last round, which proposes nothing and settles what is open. */
export const LAST_ROUND_SHARE = 0.15;

/** What an edit must gain to earn its place in the harness. */
export const PLACE_PRICE = 0.003;
/** What we would pay on top of that not to report a gain that is none. */
export const FALSE_GAIN_PRICE = 0.002;
/** The chance of a gain that accepts an edit while more evidence may still come, and when none will. */
export const ACCEPT_AT = { early: 0.9, last: 0.5 };
/** The chance of a gain below which an accepted edit is pruned. A last round holds it to `ACCEPT_AT.last`. */
export const PRUNE_AT = 0.4;
/** The chance of harm at which an edit that is given up counts as rejected, and not as undecided. */
export const REJECT_AT = 0.67;

/** The gain that a rollout is expected to buy elsewhere. Evidence worth less is not bought. */
export const ROLLOUT_PRICE = 0.00001;
/** An edit is not tested further once being wrong about it is expected to lose less than this. */
export const LEAST_STAKE = 0.0007;
/** The most edits that one pair of rollouts tests. */
export const POOL_SIZE = 48;

/** What doubling the cost of a rollout must earn. Halving it is worth as much. */
export const DOUBLING_PRICE = 0.05;
/** The most that a saving is worth, so that giving up early never pays. */
export const SAVING_CAP = 0.02;
/** The largest expected loss of pass rate at which an edit is kept for its saving alone. */
export const SAVING_RISK = 0.005;

/** How often a recorded trial is forked for one edit, and in all before it is recorded anew. */
export const FORK_CAP = { edit: 4, trial: 24 };
/** What rebuilding a sandbox costs, as a share of what it skips. */
export const REBUILD_COST = 0.1;
