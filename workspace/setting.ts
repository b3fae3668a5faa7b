import { readTrials } from "../kernel/trial/read.ts";
import { rolloutCost, rolloutsLeft } from "../measure/forecast.ts";
import type { Lab } from "../measure/lab.ts";
import { appendLog, type LogEvent } from "./log.ts";
import type { Splits } from "./tasks.ts";
import type { Workspace } from "./workspace.ts";

/** What evolving, gating and merging work with. */
export interface Setting {
  workspace: Workspace;
  lab: Lab;
  splits: Splits;
  /** Hears each event as it is logged. */
  onEvent?(event: LogEvent): void;
  /** Hears, before any is paid for, how many rollouts the work would take and how many its budget covers. */
  onPlan?(rollouts: number, covered?: number): void;
  /** Hears what became of the warm-up and the optimizer. */
  onNote?(text: string): void;
}

export function logEvent({ workspace, onEvent }: Setting, event: LogEvent): void {
  appendLog(workspace, event);
  onEvent?.(event);
}

/** How many more rollouts the caps cover, at the mean cost of the stored ones. */
export function affordableRollouts({ workspace, lab }: Setting): number {
  const { trialsDir, config } = workspace;
  const { usd, tokens, deadline } = lab.budget.caps;
  const trials = (usd ?? tokens ?? deadline) === undefined ? [] : readTrials(trialsDir, config.reward);
  return rolloutsLeft(lab.budget, rolloutCost(lab.solver, trials, config.max_steps), config.concurrency);
}

/** The setting of `evolve` and `gate`, whose budget leaves the held-back share for `merge` and `eval`. */
export function forSearch(setting: Setting): Setting {
  const { lab, workspace } = setting;
  return { ...setting, lab: lab.within(lab.budget.child(1 - workspace.config.budget.held_back)) };
}
