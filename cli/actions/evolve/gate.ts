import type { Command } from "commander";
import { gateUncommitted } from "../../../evolve/search/gate.ts";
import { NoVerdictError } from "../../../gates/verdict.ts";
import type { ModuleName } from "../../../modules/contract.ts";
import { SIMULATED } from "../../../report/data/wording.ts";
import type { LogEvent } from "../../../workspace/log.ts";
import { branchOf } from "../../../workspace/repository.ts";
import { describeEvent } from "../../terminal/events.ts";
import { next, withSameFlags } from "../../terminal/hints.ts";
import { announceCost, inLab } from "../../terminal/lab.ts";
import { flagsOf } from "../../terminal/options.ts";
import { show } from "../../terminal/output.ts";
import { splitsFor } from "../../terminal/splits.ts";
import { existingWorkspace } from "../../terminal/workspace.ts";

export async function gate(command: Command, module: ModuleName): Promise<void> {
  const flags = flagsOf<{ title?: string; allowance?: number }>(command);
  const workspace = await existingWorkspace(flags);
  const splits = await splitsFor(workspace, flags);
  const events: LogEvent[] = [];
  const { title, allowance } = flags;
  const unchanged = `Your edit is still in harness/, and the branch ${branchOf(module)} is unchanged.`;
  const result = await inLab(workspace, [...splits.train, ...splits.validation], async (lab) => {
    const onPlan = (rollouts: number, covered?: number): void => announceCost(workspace, lab, rollouts, covered);
    const setting = { workspace, lab, splits, onEvent: (event: LogEvent) => events.push(event), onPlan };
    return gateUncommitted(setting, module, { title, allowance });
  }).catch((error: unknown) => {
    if (error instanceof NoVerdictError) {
      show(command, { accepted: false, failedGate: error.gate, reasons: [error.message] }, [unchanged]);
    }
    throw error;
  });
  const more = result.verdict === "undecided" ? " A larger --allowance buys more evidence." : "";
  show(command, result, [
    ...events.flatMap((event) => describeEvent(event, true)),
    ...(result.simulated ? [SIMULATED] : []),
    result.accepted
      ? `Committed on the branch ${branchOf(module)}.\n${next(command, withSameFlags(command, "merge"))}`
      : `${unchanged}${more}`,
  ]);
  if (!result.accepted) process.exitCode = 1;
}
