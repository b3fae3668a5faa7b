import { randomUUID } from "node:crypto";
import { existsSync, rmSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { z } from "zod";
import { addUsage, NO_USAGE } from "../model/model.ts";
import { groupBy, mean, unique } from "../support/collections.ts";
import { readJsonIfWhole, writeJson, writeText } from "../support/files.ts";
import { RESULT_FILE, readTrials } from "./read.ts";
import { agentOf, exceptionTypeOf, rewardsOf, sourceOf } from "./result.ts";
import type { Scoring, Trial } from "./trial.ts";

const identitySchema = z.object({ id: z.string(), started_at: z.string() });

/** It is there while the job's files may lag behind its trials. */
const OPEN_FILE = ".open";

export function markJobOpen(trialsDir: string): void {
  if (!existsSync(join(trialsDir, OPEN_FILE))) writeText(join(trialsDir, OPEN_FILE), "");
}

/** Brings the two files that make a folder of trials a Harbor job up to date. Lorimer itself needs neither. */
export function closeJob(trialsDir: string, scoring: Scoring): void {
  const opened = statSync(join(trialsDir, OPEN_FILE), { throwIfNoEntry: false });
  if (!opened) return;
  recordJob(trialsDir, scoring, opened.mtimeMs);
  rmSync(join(trialsDir, OPEN_FILE));
}

function recordJob(trialsDir: string, scoring: Scoring, startedAt: number): void {
  const trials = readTrials(trialsDir, scoring);
  const path = join(trialsDir, RESULT_FILE);
  const identity = readJsonIfWhole(path, identitySchema) ?? {
    id: randomUUID(),
    started_at: new Date(startedAt).toISOString(),
  };
  const agents = [...groupBy(trials, (trial) => `${agentOf(trial).name} ${trial.model}`).values()].flatMap((same) =>
    same.slice(0, 1).map((trial) => ({ name: agentOf(trial).name, model_name: trial.model || null })),
  );
  const usage = trials.map(({ usage }) => usage).reduce(addUsage, NO_USAGE);
  writeJson(join(trialsDir, "config.json"), { job_name: basename(trialsDir), jobs_dir: dirname(trialsDir), agents });
  writeJson(path, {
    ...identity,
    finished_at: new Date().toISOString(),
    n_total_trials: trials.length,
    stats: {
      n_completed_trials: trials.length,
      n_errored_trials: trials.filter(exceptionTypeOf).length,
      evals: Object.fromEntries([...groupBy(trials, evalKeyOf)].map(([key, group]) => [key, statsOf(group)])),
      n_input_tokens: usage.inputTokens,
      n_cache_tokens: usage.cachedTokens,
      n_output_tokens: usage.outputTokens,
      cost_usd: usage.usd,
    },
  });
}

function evalKeyOf(trial: Trial): string {
  const { name, model_info } = agentOf(trial);
  return [name, model_info?.name, sourceOf(trial) ?? "adhoc"].filter(Boolean).join("__");
}

/** Unscored trials are left out of the means. */
function statsOf(trials: readonly Trial[]): object {
  const rewarded = trials.filter(rewardsOf);
  const keys = unique(rewarded.flatMap((trial) => Object.keys(rewardsOf(trial) ?? {})));
  const means = keys.map((key) => [
    keys.length === 1 ? "mean" : key,
    mean(rewarded.map((trial) => rewardsOf(trial)?.[key] ?? 0)),
  ]);
  return {
    n_trials: rewarded.length,
    n_errors: trials.filter(exceptionTypeOf).length,
    metrics: keys.length > 0 ? [Object.fromEntries(means)] : [],
    reward_stats: Object.fromEntries(keys.map((key) => [key, namesBy(rewarded, (trial) => rewardsOf(trial)?.[key])])),
    exception_stats: namesBy(trials, exceptionTypeOf),
  };
}

function namesBy(trials: readonly Trial[], keyOf: (trial: Trial) => string | number | undefined): object {
  const groups = [...groupBy(trials, keyOf)].filter(([value]) => value !== undefined);
  return Object.fromEntries(groups.map(([value, group]) => [value, group.map(({ name }) => name)]));
}
