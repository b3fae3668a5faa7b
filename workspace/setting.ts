import { rolloutsLeft } from "../measure/forecast.ts";
import type { Lab } from "../measure/lab.ts";
import { appendLog, type LogEvent } from "./log.ts";
import { cappedCost, divideBudget } from "./shares.ts";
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
export function affordableRollouts(setting: Setting): number {
  return rolloutsLeft(setting.lab.budget, cappedCost(setting), setting.workspace.config.concurrency);
}

/** The setting of `evolve` and `gate`, whose budget leaves `merge` and `eval` their shares, at the cost measured so far. */
export function forSearch(setting: Setting): Setting {
  return upTo(setting, divideBudget(setting).search.upTo);
}

/** The same setting under a share of each cap. */
export function upTo(setting: Setting, share: number): Setting {
  const { lab } = setting;
  return { ...setting, lab: lab.within(lab.budget.child(share)) };
}
