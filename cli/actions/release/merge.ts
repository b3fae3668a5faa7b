import type { Command } from "commander";
import { mergeBranches } from "../../../release/merge/merge.ts";
import { describeSpend } from "../../../report/data/wording.ts";
import type { LogEvent } from "../../../workspace/log.ts";
import { splitsOf } from "../../../workspace/tasks.ts";
import { sayEvent } from "../../terminal/events.ts";
import { next, withSameFlags } from "../../terminal/hints.ts";
import { announceCost, inLab } from "../../terminal/lab.ts";
import { flagsOf } from "../../terminal/options.ts";
import { describeMerge } from "../../terminal/outcomes.ts";
import { show } from "../../terminal/output.ts";
import { existingWorkspace, sayUncommitted } from "../../terminal/workspace.ts";

export async function merge(command: Command): Promise<void> {
  const flags = flagsOf<{ allowance?: number }>(command);
  const workspace = await existingWorkspace(flags);
  const splits = await splitsOf(workspace);
  await sayUncommitted(command, workspace);
  const onEvent = (event: LogEvent): void => void (event.type === "edit" && sayEvent(event));
  const event = await inLab(workspace, [...splits.train, ...splits.validation], (lab) => {
    const onPlan = (rollouts: number): void => announceCost(workspace, lab, rollouts);
    return mergeBranches({ workspace, lab, splits, onEvent }, { allowance: flags.allowance, onPlan });
  });
  const isReleased = event.releases.length > 0;
  show(command, event, [
    ...describeMerge(event),
    `By then this workspace had spent ${describeSpend(event.spent)}.`,
    ...(isReleased ? [] : ["A larger --allowance measures again."]),
    next(command, withSameFlags(command, isReleased ? "eval" : "evolve --all")),
  ]);
  if (!isReleased) process.exitCode = 1;
}
