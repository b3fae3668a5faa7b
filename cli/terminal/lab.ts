import { compact, counted, dollars } from "../../kernel/support/format.ts";
import type { Task } from "../../kernel/task/task.ts";
import { readTrials } from "../../kernel/trial/read.ts";
import type { Spend } from "../../measure/account.ts";
import { rolloutCost, rolloutsLeft } from "../../measure/forecast.ts";
import type { Lab } from "../../measure/lab.ts";
import { describeCaps, describeSpend } from "../../report/data/wording.ts";
import { capsOf } from "../../workspace/caps.ts";
import { mayCost, withLab } from "../../workspace/lab.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { say } from "./output.ts";
import { type LiveLine, rolloutWatcher, withLiveLine } from "./progress.ts";

/** Runs `work` with the workspace's lab, showing its rollouts on a live line. */
export function inLab<T>(
  workspace: Workspace,
  tasks: readonly Task[],
  work: (lab: Lab, line: LiveLine) => Promise<T>,
): Promise<T> {
  return withLiveLine((line) => {
    let spent: Spend | undefined;
    return withLab(workspace, { tasks, watcher: rolloutWatcher(line, () => spent), notice: say }, (lab) => {
      spent = lab.budget.spent;
      return work(lab, line);
    });
  });
}

/**
 * Says what the `wanted` rollouts are likely to cost and what caps them, if the solver may cost money.
 * `covered` is for work that may not use the whole cap.
 */
export function announceCost(workspace: Workspace, lab: Lab, wanted: number, covered?: number): void {
  if (!mayCost(lab.solver)) return;
  const cost = rolloutCost(
    lab.solver,
    readTrials(workspace.trialsDir, workspace.config.reward),
    workspace.config.max_steps,
  );
  const { usd, tokens, trials } = cost;
  const rollouts = Math.min(Math.ceil(wanted), covered ?? rolloutsLeft(lab.budget, cost, workspace.config.concurrency));
  const total = [usd !== undefined && dollars(usd * rollouts), `${compact(tokens * rollouts)} tokens`].filter(Boolean);
  const basis =
    trials > 0 ? `from ${counted(trials, "stored trial")}` : "assuming a typical task; the plan command measures it";
  const limit = rollouts < wanted ? ", all that the cap covers" : "";
  say(`Estimated cost of ${counted(rollouts, "rollout")}${limit}: ${total.join(", ")} (${basis}).`);
  const { usd: maxUsd, tokens: maxTokens, rollouts: maxRollouts } = capsOf(workspace.config);
  const isDefault = (maxUsd ?? maxTokens ?? maxRollouts) === undefined;
  announceCap(lab, isDefault ? "Default cap" : "Cap");
}

export function announceCap({ budget }: Lab, label = "Cap"): void {
  say(`${label}: ${describeCaps(budget.caps)}. Spent so far: ${describeSpend(budget.spent)}.`);
}
