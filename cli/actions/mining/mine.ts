import type { Command } from "commander";
import { InputError, StoppedError } from "../../../kernel/support/errors.ts";
import { compact, counted } from "../../../kernel/support/format.ts";
import { textOf } from "../../../mining/trace/trace.ts";
import type { ModuleName } from "../../../modules/contract.ts";
import { describeCaps, SIMULATED } from "../../../report/data/wording.ts";
import { modelFor } from "../../../workspace/config.ts";
import {
  comparePair,
  DEFAULT_CASES,
  mineWorkspace,
  readTrace,
  type WorkspaceFindings,
  type WorkspaceOptions,
} from "../../../workspace/mine.ts";
import { openWorkspace, type Workspace } from "../../../workspace/workspace.ts";
import { next } from "../../terminal/hints.ts";
import { inLab } from "../../terminal/lab.ts";
import { flagsOf } from "../../terminal/options.ts";
import { say, show, styled } from "../../terminal/output.ts";
import { withLiveLine } from "../../terminal/progress.ts";
import { evolveWords, existingWorkspace } from "../../terminal/workspace.ts";
import { describeComparison, describeFindings } from "./mine-lines.ts";

interface Flags {
  agent?: string;
  pair?: string[];
  show?: string;
  detectors?: boolean;
  cases?: number;
}

/** A digest, a step or two read in full, and the report. */
const TOKENS_PER_CASE = 20_000;

export async function mine(command: Command, module?: ModuleName): Promise<void> {
  const flags = flagsOf<Flags>(command);
  const workspace = await existingWorkspace(flags);
  if (flags.show) return showTrace(command, workspace, flags.show);
  if (flags.pair) {
    const comparison = comparePair(workspace, flags.pair);
    return show(command, comparison, describeComparison(comparison, process.stdout.columns || 140));
  }
  const options = { module, agent: flags.agent, maxCases: flags.cases ?? DEFAULT_CASES };
  const asksModel =
    !flags.detectors && flags.proposer !== "catalog" && modelFor(workspace.config, "diagnoser") !== undefined;
  const detect = (): Promise<WorkspaceFindings> =>
    withLiveLine(({ progress }) => mineWorkspace(workspace, { ...options, progress }));
  try {
    const mined = await (asksModel ? diagnose(workspace, options) : detect());
    const [top] = mined.findings;
    show(command, mined, [
      ...describeFindings(command, mined, asksModel),
      ...(top ? [next(command, evolveWords(await openWorkspace(workspace.dir), top.module))] : []),
    ]);
  } catch (error) {
    if (!(error instanceof StoppedError)) throw error;
    const mined = await detect();
    show(command, { ...mined, stopped: error.message }, describeFindings(command, mined, true));
    throw error;
  }
}

function diagnose(workspace: Workspace, options: WorkspaceOptions & { maxCases: number }): Promise<WorkspaceFindings> {
  return inLab(workspace, [], async (lab, { progress }) => {
    const model = await lab.model("diagnoser");
    const tokens = compact(options.maxCases * TOKENS_PER_CASE);
    say(
      `Asking ${model?.info.name} about up to ${counted(options.maxCases, "task")}, at about ${tokens} tokens in all. Cap: ${describeCaps(lab.budget.caps)}.`,
    );
    return mineWorkspace(workspace, { ...options, model, progress });
  });
}

function showTrace(command: Command, workspace: Workspace, address: string): void {
  const [, name = address, id] = /^(.+):(\d+)$/.exec(address) ?? [];
  const { trial, steps: all } = readTrace(workspace, name);
  const steps = all.filter((step) => id === undefined || step.id === Number(id));
  if (steps.length === 0) throw new InputError(`${name} has no ${id ? `step ${id}` : "trajectory"}.`);
  show(command, { trial, steps }, [
    ...steps.flatMap((step) => [
      [styled("bold", `Step ${step.id} (${step.subagent ?? step.source})`)],
      textOf(step),
      "",
    ]),
    ...(trial.simulated ? [SIMULATED] : []),
  ]);
}
