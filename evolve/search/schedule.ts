import { Testbed } from "../../gates/benefit/testbed.ts";
import { LIVE_TASKS } from "../../gates/live.ts";
import { harnessOf } from "../../kernel/harness/harness.ts";
import { beliefsOf } from "../../measure/decide/beliefs.ts";
import { RULE } from "../../measure/decide/constants.ts";
import { inDoubt } from "../../measure/decide/pairs.ts";
import { planRound } from "../../measure/decide/schedule.ts";
import type { Config } from "../../workspace/config.ts";
import { affordableRollouts, type Setting } from "../../workspace/setting.ts";
import { allTasks, type Splits } from "../../workspace/tasks.ts";
import type { RoundPlan, Search } from "./state.ts";
import { contenders } from "./turns.ts";

/** The most rollouts that one edit gets when the user asks for evidence on it. */
export const DEFAULT_ALLOWANCE = 200;
/** What it takes to write one edit, run it live and give it the fewest pairs that can accept it. */
export const LEAST_ROLLOUTS = RULE.tracesPerEdit + LIVE_TASKS + 2 * RULE.fewestPairs;

export type Ending = "epochs" | "plateau" | "budget";

/** What a search may still do. */
export interface Terms {
  /** The most rollouts of its pairs, over all its rounds. */
  most: number;
  hasIdeas: boolean;
}

export function usualTerms(search: Search, config: Config, splits: Splits): Terms {
  const hasIdeas = hasEpochsLeft(search, config, splits) && contenders(search).length > 0;
  return { most: fullRollouts(config, splits), hasIdeas };
}

/** Why a search that has played its last round went no further. */
export function endingOf(search: Search, config: Config, splits: Splits): Ending {
  if (contenders(search).length === 0) return "plateau";
  return hasEpochsLeft(search, config, splits) ? "budget" : "epochs";
}

/** All the epochs, and as much again for the edits that are then in doubt. */
export function fullRollouts(config: Config, splits: Splits): number {
  const epochs = epochRollouts(config, splits);
  return epochs + Math.max(epochs, DEFAULT_ALLOWANCE);
}

export function nextPlan(setting: Setting, search: Search, { most, hasIdeas }: Terms): RoundPlan {
  const { workspace, lab, splits } = setting;
  const { concurrency, evolve } = workspace.config;
  const { pool } = search;
  const uncounted = new Testbed(lab, pool, harnessOf(search.base), allTasks(splits)).uncounted();
  const left = Math.max(0, Math.min(affordableRollouts(setting) - uncounted, most - 2 * pool.pairs.length));
  const finished = pool.pairs.filter(({ results }) => results).length;
  const traces = 2 * finished - search.mined;
  const roundSize = evolve.batch_tasks * evolve.attempts;
  const plan = { ...planRound(pool, { left, concurrency, roundSize, traces, hasIdeas }), left };
  const hasArrivals = search.verdicts.some(({ id, decision }) => decision === "pending" && !(id in pool.edits));
  const isIdle = !plan.needsTraces && plan.edits === 0 && !hasArrivals && inDoubt(pool, beliefsOf(pool)).length === 0;
  return isIdle ? { ...plan, pairs: 0, lag: 0, isLast: true } : plan;
}

/** A last round that is for one edit. */
export function planFor(asked: NonNullable<RoundPlan["asked"]>): RoundPlan {
  return { pairs: 0, lag: 0, needsTraces: false, edits: 0, isLast: true, left: asked.rollouts, asked };
}

function hasEpochsLeft({ mined, seen = 0 }: Search, config: Config, splits: Splits): boolean {
  return mined / epochRollouts(config, splits) + seen / (config.evolve.epochs * splits.train.length) < 1;
}

/** An epoch is `attempts` rollouts for each task. */
function epochRollouts({ evolve }: Config, { train, validation }: Splits): number {
  return evolve.epochs * evolve.attempts * (train.length + validation.length);
}
