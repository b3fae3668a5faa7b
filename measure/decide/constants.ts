import { PRICES } from "../prices.ts";

/** Every constant of the rule. docs/judging.md has the equations. Gains are shares of tasks, so 0.01 is one point. */
export const RULE = {
  /** A task's possible pass rates. At 0 no edit helps. How common each is starts as a guess worth `weight` tasks. */
  rates: [0, 0.004, 0.03, 0.2, 0.5, 0.8, 0.97],
  commonRates: { shares: [0.25, 0.04, 0.16, 0.09, 0.08, 0.1, 0.28], weight: 5, steps: 4 },
  /** The shares of failures that an edit may rescue, or of passes that it may break. Each does both by `churn`. */
  sizes: [0.015, 0.05, 0.11, 0.22, 0.45, 0.9],
  churn: 0.01,
  /** A few edits do much of both. Each two of these sizes have this chance. */
  trades: { sizes: [0.2, 0.45, 0.9], chance: 0.0015 },
  /** An author's possible shares of edits that help, or that harm, and the possible mean sizes of its edits. */
  authorShares: [0.05, 0.17, 0.32, 0.47, 0.65],
  meanSizes: { values: [0.025, 0.06, 0.16], shares: [0.3, 0.48, 0.22] },
  /** What is expected of an author at first, and how many edits' evidence that is worth. Known mechanisms start ahead. */
  newAuthor: { helps: 0.25, harms: 0.35, weight: 2.5 },
  catalog: { helps: 0.42, harms: 0.17, weight: 8 },
  /** The evidence is read this often, with the priors of the last reading. No outcome is less likely than `fluke`. */
  sweeps: 2,
  fluke: 0.001,
  /** The share of its passes that a harness must gain to double its cost. */
  price: PRICES.balance as number,
  /** The first guess at the noise in a pair's log ratio of costs, and the standard errors within which a change is noise. */
  cost: { noise: 0.3, errors: 2, sweeps: 8, fewestFamilies: 3 },

  /** At the end, an edit's worth must pass `keepAbove`, and `caution` times its risk. A gain of `cushion` halves risks. */
  keepAbove: 0.001,
  caution: 0.6,
  cushion: 0.06,
  /** Before that: the chance of a gain that accepts, prunes and rejects, and the fewest pairs for an early verdict. */
  acceptAt: 0.95,
  pruneAt: 0.3,
  rejectAt: 0.04,
  fewestPairs: 8,
  /** An edit that leads in its own pairs by this many standard errors is not pruned. */
  clearLead: 1.5,
  /** A swap passes under this share of the pairs that the harness without it passed, of at least this many. */
  swap: { share: 0.1, pairs: 10 },

  /** The most edits that one pair switches. */
  switched: 16,
  /** An edit is tested until deciding it is expected to lose less than this, or it has had this many pairs a task. */
  leastStake: 0.0002,
  mostPairsPerTask: 12,
  /** It is also tested on while its arms' unscored counts are further apart than this share of chance would leave them. */
  suspectAt: 0.3,
  /** Beliefs are renewed after this many pairs, or this share of all so far. A long run's rounds grow by that share too. */
  renewal: { pairs: 4, share: 0.1 },
  /** What a new edit takes: traces to be written from, rollouts for its live run, and the fewest rollouts after it. */
  tracesPerEdit: 8,
  rolloutsPerEdit: { live: 2, after: 6 },
  /** The pairs that may be under way for each slot. They take at most the first share of the budget, and a round both. */
  lagPerSlot: 2,
  mostOfBudget: { whole: 0.11, left: 0.33 },
};

export type Rule = typeof RULE;
