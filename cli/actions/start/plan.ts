import type { Command } from "commander";
import { type Outlay, PILOT, type Plan, planWork } from "../../../evolve/search/plan.ts";
import { compact, counted, dollars, duration } from "../../../kernel/support/format.ts";
import { describeCaps, SIMULATED } from "../../../report/data/wording.ts";
import { findAgent } from "../../../workspace/run.ts";
import { next, withSameFlags } from "../../terminal/hints.ts";
import { announceCost, inLab } from "../../terminal/lab.ts";
import { flagsOf } from "../../terminal/options.ts";
import { show, table } from "../../terminal/output.ts";
import { splitsFor } from "../../terminal/splits.ts";
import { workspaceFor } from "../../terminal/workspace.ts";

export async function plan(command: Command): Promise<void> {
  const flags = flagsOf<{ pilot?: number | false }>(command);
  const workspace = await workspaceFor(flags);
  await findAgent(workspace, "base");
  const splits = await splitsFor(workspace, flags);
  const pilotTasks = flags.pilot === false ? 0 : (flags.pilot ?? PILOT.tasks);
  // Caps that are given here are a what-if, so they are not stored.
  const { plan, caps } = await inLab({ ...workspace, givenCaps: {} }, splits.train, async (lab) => {
    if (pilotTasks > 0) announceCost(workspace, lab, pilotTasks * PILOT.attempts);
    return { plan: await planWork({ workspace, lab, splits }, pilotTasks), caps: lab.budget.caps };
  });
  const { pilot, rollout } = plan;
  show(command, { ...plan, caps }, [
    rollout.trials > 0
      ? `From ${counted(rollout.trials, "trial")}, of which ${pilot.passed} passed. Caps: ${describeCaps(caps)}.`
      : `Nothing is measured yet, so this assumes a typical task of 25 steps. Caps: ${describeCaps(caps)}.`,
    "",
    ...table([
      ["", "rollouts", "cost", "tokens", `time at -n ${workspace.config.concurrency}`],
      row("one rollout", { ...rollout, rollouts: 1 }),
      row("one module, all epochs", plan.full),
      row(`evolving within the caps: about ${counted(plan.evolve.edits, "edit")}`, plan.evolve),
      row(`eval: ${counted(plan.eval.attempts, "attempt")} on ${counted(plan.eval.tasks, "test task")}`, plan.eval),
    ]),
    "The proposer's calls and the sandbox's start come on top.",
    "",
    describePower(plan),
    ...(plan.simulated ? [SIMULATED] : []),
    next(command, withSameFlags(command, "evolve observation")),
  ]);
}

function row(label: string, { rollouts, usd, tokens, seconds }: Outlay): string[] {
  return [
    label,
    `${rollouts}`,
    usd === undefined ? "no price" : dollars(usd),
    compact(tokens),
    seconds > 0 ? duration(seconds) : "-",
  ];
}

function describePower({ smallestGain, eval: { attempts, families } }: Plan): string {
  if (attempts === 0)
    return "The held-back budget does not cover one attempt on each test task, so no gain could be shown. Raise the cap.";
  const tested = `${counted(families, "test family", "test families")}`;
  if (smallestGain === null)
    return `With ${tested}, no gain could be shown, however large. Add tasks of other families.`;
  const gain = `about ${Math.round(100 * smallestGain)} points`;
  return `With ${tested}, eval would show a gain of ${gain} or more, four times in five. More families lower that most.`;
}
