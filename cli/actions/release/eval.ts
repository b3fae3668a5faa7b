import type { Command } from "commander";
import { type EvalOptions, evaluate } from "../../../release/eval/evaluate.ts";
import { OverlapError } from "../../../release/eval/screening.ts";
import { chooseTasks, splitsOf, storedSplits } from "../../../workspace/tasks.ts";
import { next, quoted } from "../../terminal/hints.ts";
import { announceCost, inLab } from "../../terminal/lab.ts";
import { flagsOf } from "../../terminal/options.ts";
import { describeEval } from "../../terminal/outcomes.ts";
import { show } from "../../terminal/output.ts";
import { describeScope } from "../../terminal/splits.ts";
import { existingWorkspace } from "../../terminal/workspace.ts";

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
