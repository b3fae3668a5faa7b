import type { Reach, Recording } from "./ledger.ts";

/** Two fresh rollouts of one task. */
export interface Pair {
  serial: number;
  task: number;
  /** Each arm's edits, in the order in which they apply to the anchor. */
  arms: [string[], string[]];
  /** Continue the task's recorded trial, which the first arm replays, from where the second arm differs. */
  fork: boolean;
  /** Edits to fill `acts` in for. */
  watched: string[];
}

export interface PairResult {
  /** Left out if either arm is unscored. */
  passed?: [boolean, boolean];
  /** Which arms were unscored, if any was. */
  unscored?: [boolean, boolean];
  /** Each arm's whole cost, in any unit. */
  costs: [number, number];
  /** What was paid, in whole rollouts. */
  spent: number;
  /** False if whole rollouts were run, as when the sandbox could not be rebuilt. */
  forked: boolean;
  /**
   * For each watched edit, whether switching it would have changed each arm's trial, by dry replay. That asks the same
   * of the arm with the edit as of the arm without. May be left out where the arms agree.
   */
  acts?: Map<string, [boolean, boolean]>;
}

export interface Recorded {
  task: number;
  /** Set if a new whole rollout was run and scored. */
  passed?: boolean;
  spent: number;
}

/** Where the rule gets its evidence: real trials, or a simulated world. Results come in the order asked. */
export interface Testbed {
  /** Brings the recorded trials up to date with the harness that has these edits. */
  record(recordings: readonly Recording[], edits: readonly string[]): Promise<Recorded[]>;
  /** Dry replay of the recorded trials with one more edit. Free. `recorded` leaves out unscored trials. */
  reach(edit: string): Promise<{ reached: Reach[]; recorded: number }>;
  run(pairs: readonly Pair[]): Promise<PairResult[]>;
  /** Whether two edits cannot share an arm. */
  excludes(edit: string, other: string): Promise<boolean>;
}
