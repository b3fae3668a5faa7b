import { existsSync, readdirSync } from "node:fs";
import { basename, join } from "node:path";
import { staticGate } from "../../gates/static.ts";
import { editBetween } from "../../kernel/harness/harness.ts";
import { InputError } from "../../kernel/support/errors.ts";
import type { Task } from "../../kernel/task/task.ts";
import { readTrial, readTrials } from "../../kernel/trial/read.ts";
import type { Trial } from "../../kernel/trial/trial.ts";
import { opaqueId } from "../../mining/blind.ts";
import { taskKey } from "../../mining/store/summary.ts";
import { allTasks, type Splits, storedSplits } from "../../workspace/tasks.ts";
import { findHarness, type Workspace } from "../../workspace/workspace.ts";
import type { Ground } from "./screen.ts";
import { canaryAmong, MAX_TARGETS, type Verification } from "./verify.ts";

/** A scored training trial, by its name, its folder or its opaque id. */
export function trainingTrial(workspace: Workspace, given: string): Ground {
  const { trialsDir, config } = workspace;
  const names = existsSync(trialsDir) ? readdirSync(trialsDir) : [];
  const name = names.find((stored) => stored === basename(given) || opaqueId("trial", stored) === given);
  const trial = name && readTrial(join(trialsDir, name), config.reward);
  if (!trial) throw new InputError(`No finished trial in ${trialsDir} is called ${given}. lorimer mine cites some.`);
  if (!trial.model)
    throw new InputError(`${trial.name} ran a solution or a replay, so it has no steps. Give an agent's trial.`);
  if (trial.outcome === "unscored")
    throw new InputError(`${trial.name} is unscored, so it has no outcome to compare with.`);
  const task = trainingTask(splitsIn(workspace), trial.task);
  if (task.hash !== trial.taskHash)
    throw new InputError(`${task.name} has changed since ${trial.name} ran. Roll it out again.`);
  return { task, trial };
}

/** The uncommitted edit in `harness/`, with the targets and a canary. */
export async function draftByHand(
  workspace: Workspace,
  names: readonly string[],
  canaryName?: string,
): Promise<Verification> {
  if (names.length > MAX_TARGETS)
    throw new InputError(`Give at most ${MAX_TARGETS} targets. For more, use lorimer run.`);
  const splits = splitsIn(workspace);
  const targets = [...new Set(names.map((name) => trainingTask(splits, name)))];
  const parent = await workspace.repository.harnessAt("HEAD");
  const edit = editBetween(parent, await findHarness(workspace));
  if (Object.keys(edit).length === 0)
    throw new InputError(`${workspace.repository.dir} has no uncommitted edit to verify.`);
  const { passed, reasons } = await staticGate({ parent, edit, tasks: allTasks(splits) });
  if (!passed) throw new InputError(reasons.join("\n"));
  const ofParent = (): Trial[] =>
    readTrials(workspace.trialsDir, workspace.config.reward).filter(({ harness }) => harness === parent.hash);
  const canary = canaryName ? trainingTask(splits, canaryName) : canaryAmong(splits.train, ofParent(), targets);
  return { parent, edit, targets, canary };
}

function splitsIn(workspace: Workspace): Splits {
  const splits = storedSplits(workspace);
  if (!splits)
    throw new InputError("Experiments run on training tasks, and this workspace has none. Run lorimer init -p TASKS.");
  return splits;
}

function trainingTask({ train }: Splits, name: string): Task {
  const task = train.find((one) => taskKey(one.name) === taskKey(name) || opaqueId("task", one.name) === name);
  if (!task) throw new InputError(`${name} is not a training task, and experiments run on no others.`);
  return task;
}
