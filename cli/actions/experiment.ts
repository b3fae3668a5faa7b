import type { Command } from "commander";
import { minimizeTrial, replayTrial, SIMULATED, StoppedError, verifyUncommitted } from "../../index.ts";
import { counted } from "../../kernel/support/format.ts";
import { next, withSameFlags } from "../terminal/hints.ts";
import { flagsOf } from "../terminal/options.ts";
import { show, table } from "../terminal/output.ts";
import { listening } from "../terminal/progress.ts";
import { existingWorkspace } from "../terminal/workspace.ts";

export async function replay(
  command: Command,
  name: string,
  change?: { step: number; command?: string },
): Promise<void> {
  const workspace = await existingWorkspace(flagsOf(command));
  const { trial, ...result } = await listening(command, (listeners) =>
    replayTrial(workspace, name, { ...listeners, change }),
  );
  const failing = (tests: readonly string[]): string => (tests.length > 0 ? `: ${tests.join(", ")}` : "");
  show(command, { trial: trial.name, ...result, simulated: trial.simulated }, [
    `The trial ${trial.outcome}${failing(trial.failedTests)}`,
    `The ${change ? "changed trial" : "replay"} ${result.outcome}${failing(result.failedTests)}`,
    ...(result.continuation ? [`It is stored as ${result.continuation}.`] : []),
    result.same ? "They end alike." : "They end differently.",
    ...(trial.simulated ? [SIMULATED] : []),
  ]);
  if (result.fault) throw new StoppedError(result.fault);
  if (!change && !result.same) process.exitCode = 1;
}

export async function minimize(command: Command, name: string): Promise<void> {
  const flags = flagsOf<{ maxReplays?: number }>(command);
  const workspace = await existingWorkspace(flags);
  const { trial, summary, ...minimized } = await listening(command, (listeners) =>
    minimizeTrial(workspace, name, { ...listeners, maxReplays: flags.maxReplays }),
  );
  const isCut = minimized.result === "minimal" || minimized.result === "shortened";
  show(command, { trial: trial.name, ...minimized, simulated: trial.simulated }, [
    `${counted(minimized.from, "step")}, ${counted(minimized.replays, "replay")}. ${summary}`,
    ...(isCut ? minimized.steps.flatMap(({ step, commands }) => commands.map((text) => `  ${step}: ${text}`)) : []),
    ...(trial.simulated ? [SIMULATED] : []),
  ]);
  if (!isCut) process.exitCode = 1;
}

export async function verify(command: Command, names: readonly string[]): Promise<void> {
  const flags = flagsOf<{ canary?: string }>(command);
  const workspace = await existingWorkspace(flags);
  const { module, results: verified } = await listening(command, (listeners) =>
    verifyUncommitted(workspace, names, { ...listeners, canary: flags.canary }),
  );
  const results = verified.map((one) => ({ ...one, trials: one.trials.map(({ name }) => name) }));
  const simulated = verified.some(({ trials }) => trials[0]?.simulated);
  const hasPassed = results.every(({ result }) => result === "passed");
  const hasCanary = results.some(({ role }) => role === "canary");
  show(command, { results, simulated }, [
    ...table(results.map(({ role, task, result, fired }) => [role, task, result, fired ? "fired" : "did not fire"])),
    ...(hasCanary
      ? []
      : ["Nothing checked for harm (--canary), since no other training task has passed under the committed harness."]),
    ...(simulated ? [SIMULATED] : []),
    ...(hasPassed ? [next(command, withSameFlags(command, `gate ${module}`))] : []),
  ]);
  if (!hasPassed) process.exitCode = 1;
}
