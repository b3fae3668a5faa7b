/** Every constant of the rule. docs/statistics.md has the equations. Gains are shares of tasks, so 0.01 is one point. */
export const RULE = {
  /** A task's possible pass rates, and how common each is before any rollout. At 0 no edit can help it. */
  rates: [0, 0.004, 0.03, 0.15, 0.35, 0.6, 0.8, 0.97],
  rateShares: [0.25, 0.04, 0.16, 0.07, 0.05, 0.05, 0.1, 0.28],
  /** How many tasks' evidence those shares are worth. */
  rateWeight: 10,

  /** An edit's possible sizes: the share of failures that it rescues, or of passes that it breaks. */
  sizes: [0.01, 0.03, 0.06, 0.11, 0.2, 0.35, 0.6, 0.9],
  /** An author's possible shares of edits that help and that harm, and the possible mean sizes of its edits. */
  helpShares: [0.04, 0.1, 0.2, 0.33, 0.5, 0.7],
  harmShares: [0.05, 0.15, 0.3, 0.45, 0.6, 0.8],
  meanSizes: [0.025, 0.06, 0.15, 0.35],
  /** What is expected of an author at first. Known mechanisms start ahead. */
  newAuthor: { helps: 0.22, harms: 0.33 },
  catalog: { helps: 0.4, harms: 0.2 },
  /** How many edits' evidence that expectation is worth. */
  authorWeight: 3,
  /** The mean size that is expected at first, and the spread of its logarithm. */
  size: { typical: 0.06, spread: 0.8 },
  /** How alike an edit's effects are within a task family. Repeats on one family count for less by it. */
  familyLikeness: 0.1,
  /** Whatever else it does, an edit rescues this share of failures and breaks this share of passes. */
  trade: 0.01,
  /** A task's rate drifts as the harness changes, so it is learnt afresh after this many pairs. */
  stint: 6,
  sweeps: 3,

  /** The share of its pass rate that a harness must gain to pay for twice the cost, under each plan. */
  prices: { cost: 0.25, balance: 0.1, performance: 0.02 },
  /** The spreads of the logarithm of cost: between a pair's arms by chance, and between edits. */
  costNoise: 0.3,
  costSpread: 0.1,

  /** The worth that an edit needs to be kept when no more evidence will come. */
  keepAbove: 0.001,
  /** Its worth must then also pass this share of what keeping it is expected to lose. */
  caution: 0.4,
  /** While more may come: the chance of a gain that accepts an edit, prunes an accepted one, and rejects one. */
  acceptAt: 0.95,
  pruneAt: 0.3,
  rejectAt: 0.04,
  /** No early verdict rests on fewer pairs. */
  fewestPairs: 8,
  /** A swap passes under this share of the pairs that the harness without it passed, of at least this many. */
  swap: { share: 0.1, pairs: 10 },

  /** The most edits that one pair switches. */
  switched: 16,
  /** The share of pairs that set all of those against none, which measures their author. */
  allAgainstNone: 0.2,
  /** An edit is not tested while deciding it now is expected to lose less than this. */
  leastStake: 0.0002,
  /** What each task gets of the pairs whatever it promises, beside a mean of 1 for its promise. */
  evenShare: 0.1,
  /** The traces that a new edit takes. */
  tracesPerEdit: 8,
  /** The last share of the budget brings no new edit. */
  lastShare: 0.04,
};

export type Rule = typeof RULE;
export type Plan = keyof Rule["prices"];
