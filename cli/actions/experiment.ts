import type { Command } from "commander";
import { draftByHand, trainingTrial } from "../../evolve/experiment/by-hand.ts";
import { describeMinimized, minimize } from "../../evolve/experiment/minimize.ts";
import { perturbed, type Recording, recordingOf, replay } from "../../evolve/experiment/replay.ts";
import { verifyEdit } from "../../evolve/experiment/verify.ts";
import { moduleOf } from "../../kernel/harness/harness.ts";
import { StoppedError } from "../../kernel/support/errors.ts";
import { counted } from "../../kernel/support/format.ts";
import type { Lab } from "../../measure/lab.ts";
import { SIMULATED } from "../../report/data/wording.ts";
import { next, withSameFlags } from "../terminal/hints.ts";
import { announceCost, inLab } from "../terminal/lab.ts";
import { flagsOf } from "../terminal/options.ts";
import { show, table } from "../terminal/output.ts";
import { existingWorkspace } from "../terminal/workspace.ts";

export function replayTrial(
  command: Command,
  name: string,
  change?: { step: number; replacement?: string },
): Promise<void> {
  return withRecording(command, name, async (lab, recording) => {
    const { trial } = recording;
    const result = await replay(lab, change ? perturbed(recording, change.step, change.replacement) : recording);
    const failing = (tests: readonly string[]): string => (tests.length > 0 ? `: ${tests.join(", ")}` : "");
    show(command, { trial: trial.name, ...result, simulated: trial.simulated }, [
      `The trial ${trial.outcome}${failing(trial.failedTests)}`,
      `The replay ${result.outcome}${failing(result.failedTests)}`,
      result.same ? "They end alike." : "They end differently.",
      ...(trial.simulated ? [SIMULATED] : []),
    ]);
    if (result.fault) throw new StoppedError(result.fault);
    if (!change && !result.same) process.exitCode = 1;
  });
}

export function minimizeTrial(command: Command, name: string): Promise<void> {
  return withRecording(command, name, async (lab, recording) => {
    const { trial } = recording;
    const minimized = await minimize(lab, recording, flagsOf<{ maxReplays?: number }>(command).maxReplays);
    const isCut = minimized.result === "minimal" || minimized.result === "shortened";
    show(command, { trial: trial.name, from: recording.steps.length, ...minimized, simulated: trial.simulated }, [
      `${counted(recording.steps.length, "step")}, ${counted(minimized.replays, "replay")}. ${describeMinimized(minimized)}`,
      ...(isCut ? minimized.steps.flatMap(({ step, commands }) => commands.map((text) => `  ${step}: ${text}`)) : []),
      ...(trial.simulated ? [SIMULATED] : []),
    ]);
    if (!isCut) process.exitCode = 1;
  });
}

export async function verifyDraft(command: Command, names: readonly string[]): Promise<void> {
  const flags = flagsOf<{ canary?: string }>(command);
  const workspace = await existingWorkspace(flags);
  const draft = await draftByHand(workspace, names, flags.canary);
  const tasks = [...draft.targets, ...(draft.canary ? [draft.canary] : [])];
  const verified = await inLab(workspace, tasks, (lab) => {
    lab.refuseUnsupported(tasks);
    announceCost(workspace, lab, tasks.length + draft.targets.length);
    return verifyEdit(lab, draft);
  });
  const results = verified.map((one) => ({ ...one, trials: one.trials.map(({ name }) => name) }));
  const simulated = verified.some(({ trials }) => trials[0]?.simulated);
  const hasPassed = results.every(({ result }) => result === "passed");
  show(command, { results, simulated }, [
    ...table(results.map(({ role, task, result, fired }) => [role, task, result, fired ? "fired" : "did not fire"])),
    ...(draft.canary ? [] : ["There was no canary: no other training task has passed under the committed harness."]),
    ...(simulated ? [SIMULATED] : []),
    ...(hasPassed ? [next(command, withSameFlags(command, `gate ${moduleOf(Object.keys(draft.edit)[0] ?? "")}`))] : []),
  ]);
  if (!hasPassed) process.exitCode = 1;
}

async function withRecording(
  command: Command,
  name: string,
  work: (lab: Lab, recording: Recording) => Promise<void>,
): Promise<void> {
  const flags = flagsOf(command);
  const workspace = await existingWorkspace(flags);
  const { task, trial } = trainingTrial(workspace, name);
  // No model is called, so none is connected and no key is needed. The sandbox stays the one that the solver implies.
  const { sandbox, solver } = workspace.config;
  const isReal = sandbox === "auto" && !trial.simulated && solver !== undefined;
  const config = { ...workspace.config, solver: undefined, sandbox: isReal ? "container" : sandbox } as const;
  await inLab({ ...workspace, config }, [task], (lab) => work(lab, recordingOf(lab, task, trial)));
}
