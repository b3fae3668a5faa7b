import type { Command } from "commander";
import { mergeBranches } from "../../evolve/merge/merge.ts";
import { type EvalOptions, evaluate } from "../../evolve/release/evaluate.ts";
import { exportRelease } from "../../evolve/release/export/export.ts";
import { promote } from "../../evolve/release/promote.ts";
import { OverlapError } from "../../evolve/release/screening.ts";
import type { LogEvent } from "../../evolve/workspace/log.ts";
import { BASE_BRANCH } from "../../evolve/workspace/repository.ts";
import { chooseTasks, splitsOf, storedSplits } from "../../evolve/workspace/tasks.ts";
import { openWorkspace } from "../../evolve/workspace/workspace.ts";
import { counted } from "../../kernel/support/format.ts";
import { sayEvent } from "../events.ts";
import { announceCost, describeSpend, inLab } from "../lab.ts";
import { flagsOf, overridesOf, withSameFlags } from "../options.ts";
import { describeEval, describeMerge } from "../outcomes.ts";
import { next, quoted, show } from "../output.ts";

export async function merge(command: Command): Promise<void> {
  const flags = flagsOf<{ allowance?: number }>(command);
  const workspace = await openWorkspace(flags.workspace, overridesOf(flags));
  const splits = await splitsOf(workspace);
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

export async function evalRelease(command: Command, release?: string): Promise<void> {
  const flags = flagsOf<Pick<EvalOptions, "attempts" | "base" | "against" | "sentenceModel">>(command);
  const workspace = await openWorkspace(flags.workspace, overridesOf(flags));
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
    show(command, event, [...describeEval(event), next(command, `export ${quoted(event.release.name)}`, "report")]);
  } catch (error) {
    if (!(error instanceof OverlapError)) throw error;
    const { overlaps, message } = error;
    show(command, { refused: true, overlaps }, [...overlaps.map(({ task, why }) => `  ${task} ${why}`), message]);
    process.exitCode = 1;
  }
}

export async function exportFolder(command: Command, release?: string): Promise<void> {
  const flags = flagsOf<{ out?: string }>(command);
  const exported = await exportRelease(await openWorkspace(flags.workspace), release, flags.out);
  show(command, exported, [
    `${exported.name}, with ${counted(exported.mechanisms, "mechanism")}, is in ${exported.path}.`,
    ...(exported.evaluated ? [] : ["It has not been through lorimer eval, so its notes claim no gain."]),
    ...(exported.simulated ? ["Its evidence is simulated, and its notes say so."] : []),
    'Next, in that folder: npm install, then node run.mjs -m provider/model "an instruction"',
  ]);
}

export async function promoteRelease(command: Command, release?: string): Promise<void> {
  const promotion = await promote(await openWorkspace(flagsOf(command).workspace), release);
  show(command, promotion, [
    `${promotion.tag} is now the base, on the branch ${BASE_BRANCH}.`,
    ...(promotion.archived.length > 0 ? [`The modules' branches are kept as ${promotion.archived.join(", ")}.`] : []),
    next(command, "evolve --all"),
  ]);
}
