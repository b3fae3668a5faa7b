import type { Manifest, Split } from "../../corpus/manifest.ts";
import { tokensOf } from "../../kernel/model/model.ts";
import { groupBy, mean } from "../../kernel/support/collections.ts";
import { readTrials } from "../../kernel/trial/read.ts";
import type { Outcome } from "../../kernel/trial/trial.ts";
import { type Interval, meanInterval, pairedEffect } from "../../measure/stats/paired.ts";
import type { TrialSummary } from "../../mining/store/summary.ts";
import { membershipsOf } from "../../workspace/membership.ts";
import type { Workspace } from "../../workspace/workspace.ts";

/** What must be said beside a figure. */
export interface Labels {
  simulated: boolean;
  synthesizedTests: boolean;
}

/** A whole rollout of an agent, Lorimer's own or imported. */
export interface Row extends Labels {
  summary: TrialSummary;
  family: string;
  /** Left out for a task that is in no split. */
  split?: Split;
  outcome: Outcome;
  /** True if a gate, a merge or an evaluation asked for it. */
  measured: boolean;
  /** Left out for an imported trial. */
  cost?: { usd: number; tokens: number };
}

export function rowsOf(workspace: Workspace, summaries: readonly TrialSummary[], manifest?: Manifest): Row[] {
  const own = new Map(readTrials(workspace.trialsDir, workspace.config.reward).map((trial) => [trial.name, trial]));
  const listed = membershipsOf(manifest);
  return summaries.map((summary) => {
    const [trial, task] = [own.get(summary.name), listed.get(summary.task)];
    return {
      summary,
      family: task?.family ?? trial?.family ?? summary.task,
      split: task?.split,
      outcome: summary.outcome,
      measured: trial !== undefined && !/^\d+$/.test(trial.attempt),
      simulated: summary.simulated,
      synthesizedTests: trial?.synthesizedTests ?? false,
      cost: trial && { usd: trial.usage.usd, tokens: tokensOf(trial.usage) },
    };
  });
}

/** Whoever reads a trace may go on to edit the harness, so none is shown of a task that measures edits. */
export function readableOf(rows: readonly Row[]): Row[] {
  const measuring = new Set(rows.filter(({ measured }) => measured).map(({ summary }) => summary.task));
  return rows.filter(({ split, summary }) => (split ? split === "train" : !measuring.has(summary.task)));
}

export function labelsOf(things: readonly Partial<Labels>[]): Labels {
  return {
    simulated: things.some(({ simulated }) => simulated),
    synthesizedTests: things.some(({ synthesizedTests }) => synthesizedTests),
  };
}

/** The mean over tasks, with a 95% interval by family. Left out if nothing was scored. */
export function passRateOf(rows: readonly Row[]): Interval | undefined {
  const scored = rows.filter(({ outcome }) => outcome !== "unscored");
  if (scored.length === 0) return undefined;
  const { mean, low, high } = pairedEffect(
    scored.map(({ summary, family, outcome }) => ({
      task: summary.task,
      family,
      difference: outcome === "passed" ? 1 : -1,
    })),
  );
  return { mean: (1 + mean) / 2, low: (1 + low) / 2, high: (1 + high) / 2 };
}

/** The mean over families of one rollout's cost. Left out with one family, which shows no spread. */
export function costOf(rows: readonly Row[], unit: "usd" | "tokens"): Interval | undefined {
  const scored = rows.filter(({ outcome }) => outcome !== "unscored");
  const families = [...groupBy(scored, ({ family }) => family).values()];
  if (families.length < 2) return undefined;
  const cost = meanInterval(families.map((family) => mean(family.map((row) => row.cost?.[unit] ?? 0))));
  return { ...cost, low: Math.max(0, cost.low) };
}
