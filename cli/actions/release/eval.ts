import type { Command } from "commander";
import { type EvalOptions, evaluate } from "../../../evolve/release/evaluate.ts";
import { OverlapError } from "../../../evolve/release/screening.ts";
import { chooseTasks, splitsOf, storedSplits } from "../../../evolve/workspace/tasks.ts";
import { next, quoted } from "../../hints.ts";
import { announceCost, inLab } from "../../lab.ts";
import { flagsOf } from "../../options.ts";
import { describeEval } from "../../outcomes.ts";
import { show } from "../../output.ts";
import { describeScope } from "../../splits.ts";
import { existingWorkspace } from "../../workspace.ts";

export async function evalRelease(command: Command, release?: string): Promise<void> {
  const flags = flagsOf<Pick<EvalOptions, "attempts" | "base" | "against" | "sentenceModel">>(command);
  const workspace = await existingWorkspace(flags);
  const splits = flags.path
    ? (storedSplits(workspace) ?? { train: [], validation: [], test: [] })
    : await splitsOf(workspace, flags);
  const tasks = flags.path ? chooseTasks(workspace, flags) : splits.test;
  const { attempts, base, against, sentenceModel } = flags;
  try {
    const event = await inLab(workspace, tasks, (lab, { progress }) => {
      const onPlan = (rollouts: number): void => announceCost(workspace, lab, rollouts);
      return evaluate(
        { workspace, lab, splits },
        { release, tasks, attempts, base, against, sentenceModel, progress, onPlan },
      );
    });
    show(command, event, [
      ...describeEval(event),
      ...describeScope(event.repositories),
      next(command, `export ${quoted(event.release.name)}`, "report"),
    ]);
  } catch (error) {
    if (!(error instanceof OverlapError)) throw error;
    const { overlaps, message } = error;
    show(command, { refused: true, overlaps }, [...overlaps.map(({ task, why }) => `  ${task} ${why}`), message]);
    process.exitCode = 1;
  }
}
