import { findManifest } from "../corpus/split/manifest.ts";
import type { Overrides } from "../evolve/workspace/config.ts";
import { capsOf, mayCost, withLab } from "../evolve/workspace/lab.ts";
import { ensureWorkspace, openWorkspace, type Workspace } from "../evolve/workspace/workspace.ts";
import { compact, counted, dollars } from "../kernel/support/format.ts";
import type { Task } from "../kernel/task/task.ts";
import { readTrials } from "../kernel/trial/read.ts";
import type { Caps, Spend } from "../measure/budget.ts";
import { rolloutCost } from "../measure/forecast.ts";
import type { Lab } from "../measure/lab.ts";
import { overridesOf, type SharedFlags } from "./options.ts";
import { say } from "./output.ts";
import { type LiveLine, rolloutWatcher, withLiveLine } from "./progress.ts";

export const SIMULATED = "Simulated: the solver was sim, not a real model.";

/** The workspace that the flags name. Tasks or a model on the command line are enough to start a new one. */
export function workspaceFor(flags: SharedFlags, evolve: Overrides["evolve"] = {}): Promise<Workspace> {
  const overrides = overridesOf(flags);
  const open = flags.path || flags.model ? ensureWorkspace : openWorkspace;
  return open(flags.workspace, { ...overrides, evolve: { ...overrides.evolve, ...evolve } });
}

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

/** Says what `rollouts` are likely to cost and what caps them, if the solver may cost money. */
export function announceCost(workspace: Workspace, lab: Lab, rollouts: number): void {
  if (!mayCost(lab.solver)) return;
  const { usd, tokens, trials } = rolloutCost(lab.solver, readTrials(workspace.trialsDir, workspace.config.reward));
  const total = [usd !== undefined && dollars(usd * rollouts), `${compact(tokens * rollouts)} tokens`].filter(Boolean);
  const basis =
    trials > 0 ? `from ${counted(trials, "stored trial")}` : "assuming a typical task; lorimer plan measures it";
  say(`Estimated cost of ${counted(rollouts, "rollout")}: ${total.join(", ")} (${basis}).`);
  const { usd: maxUsd, tokens: maxTokens, rollouts: maxRollouts } = capsOf(workspace.config);
  const isDefault = (maxUsd ?? maxTokens ?? maxRollouts) === undefined;
  say(
    `${isDefault ? "Default cap" : "Cap"}: ${describeCaps(lab.budget.caps)}. Spent so far: ${describeSpend(lab.budget.spent)}.`,
  );
}

/** `evolve` with a place for whatever the workspace still lacks. */
export function evolveWords({ stateDir, config }: Workspace, what: string): string {
  const hasTasks = config.solver?.name === "sim" || findManifest(stateDir);
  return `evolve ${what}${hasTasks ? "" : " -p TASKS"}${config.solver ? "" : " -m MODEL"}`;
}

export function describeSpend({ usd, tokens, rollouts }: Pick<Spend, "usd" | "tokens" | "rollouts">): string {
  return `${usd > 0 ? `${dollars(usd)}, ` : ""}${compact(tokens)} tokens, ${counted(rollouts, "rollout")}`;
}

export function describeCaps({ usd, tokens, rollouts, deadline }: Caps): string {
  const caps = [
    usd !== undefined && dollars(usd),
    tokens !== undefined && `${compact(tokens)} tokens`,
    rollouts !== undefined && counted(rollouts, "rollout"),
    deadline !== undefined && `until ${new Date(deadline).toLocaleString()}`,
  ];
  return caps.filter(Boolean).join(", ") || "none";
}
