import { resolve } from "node:path";
import type { Command } from "commander";
import {
  BASE_BRANCH,
  branchOf,
  describeSpend,
  type EvolveResult,
  evolveAll,
  evolveIdea,
  evolveModule,
  gateUncommitted,
  gateWaiting,
  InputError,
  type LogEvent,
  MODULES,
  type ModuleName,
  NoVerdictError,
  type Overrides,
  type RaceResult,
  type Setting,
  SIMULATED,
  type Spend,
  StoppedError,
  type Waiting,
  waitingEdits,
  withSetting,
} from "../../index.ts";
import { counted } from "../../kernel/support/format.ts";
import { describeEvent, describePool } from "../terminal/events.ts";
import { next, withSameFlags } from "../terminal/hints.ts";
import { flagsOf } from "../terminal/options.ts";
import { describeRace } from "../terminal/outcomes.ts";
import { show } from "../terminal/output.ts";
import { listening } from "../terminal/progress.ts";
import { existingWorkspace, sayUncommitted, workspaceFor } from "../terminal/workspace.ts";

interface Flags {
  all?: boolean;
  idea?: string;
  attempts?: number;
  batch?: number;
  epochs?: number;
  proposerCommand?: string;
  proposerEnv?: string[];
  proposerRead?: string[];
  experiments?: number;
  warmUp?: number;
  blind?: boolean;
  selfEvolve?: boolean;
  optimizer?: string;
}

const ENDINGS: Record<EvolveResult["ending"], string> = {
  epochs: "All epochs are done; --epochs adds more.",
  plateau: "The proposer has nothing more to try.",
  idea: "The idea has had its round.",
  budget: "The budget for evolving is used up.",
};

export async function evolve(command: Command, named?: ModuleName): Promise<void> {
  const flags = flagsOf<Flags>(command);
  if (named ? flags.all : !flags.all && flags.idea === undefined)
    throw new InputError(`Give either --all or one module: ${MODULES.join(", ")}.`);
  const workspace = await workspaceFor(flags, settingsOf(flags));
  await sayUncommitted(command, workspace);
  const evolving = <T>(work: (setting: Setting) => Promise<T>): Promise<{ result: T; spent: Spend }> =>
    listening(command, (listeners) =>
      withSetting(workspace, { ...flags, ...listeners }, async (setting) => ({
        result: await work(setting),
        spent: setting.lab.budget.spent,
      })),
    );
  const idea = flags.idea ?? workspace.config.evolve.idea;
  if (!named && idea === undefined) return showRace(command, await evolving(evolveAll), waitingEdits(workspace));
  const { result, spent } = await evolving((setting) =>
    idea === undefined ? evolveModule(setting, named as ModuleName) : evolveIdea(setting, idea, named),
  );
  const { module, rounds, accepted, rejected, undecided, pruned, ending, stopped } = result;
  const branch = (await workspace.repository.resolve(branchOf(module))) ? branchOf(module) : BASE_BRANCH;
  const waiting = waitingEdits(workspace).filter((edit) => edit.module === module);
  show(command, { ...result, spent, waiting }, [
    `${module}, after ${counted(rounds, "round")}: ${accepted} accepted, ${rejected} rejected, ${undecided} undecided, ${pruned} pruned.`,
    ...result.edits.filter(({ verdict }) => verdict === "accepted").map(({ title }) => `  + ${title}`),
    ...describePool(waiting),
    `${ENDINGS[ending]} This workspace has spent ${describeSpend(spent)}.`,
    ...(result.simulated ? [SIMULATED] : []),
    ...(accepted > 0 ? [`The edits are on the branch ${branch} of harness/.`] : []),
    accepted > 0
      ? next(command, ...["merge", "evolve --all"].map((words) => withSameFlags(command, words)))
      : next(command, "log"),
  ]);
  if (stopped) throw new StoppedError(stopped);
}

function settingsOf(flags: Flags): Overrides["evolve"] {
  return {
    attempts: flags.attempts,
    batch_tasks: flags.batch,
    epochs: flags.epochs,
    proposer_command: flags.proposerCommand,
    proposer_env: flags.proposerEnv,
    proposer_read: flags.proposerRead?.map((path) => resolve(path)),
    experiments: flags.experiments,
    warm_up: flags.warmUp,
    blind: flags.blind,
    self_evolve: flags.selfEvolve,
    optimizer: flags.optimizer && resolve(flags.optimizer),
  };
}

/** Prints what `evolve --all` did. A budget that could not give every module a turn stops it with exit status 3. */
function showRace(command: Command, { result, spent }: { result: RaceResult; spent: Spend }, waiting: Waiting[]): void {
  show(command, { ...result, spent, waiting }, [
    ...describeRace(result),
    ...describePool(waiting),
    `This workspace has spent ${describeSpend(spent)}.`,
    ...(result.simulated ? [SIMULATED] : []),
    next(command, result.accepted > 0 ? withSameFlags(command, "merge") : "log"),
  ]);
  if (result.stopped) throw new StoppedError(result.stopped);
}

export async function gate(command: Command, module?: ModuleName): Promise<void> {
  const flags = flagsOf<{ title?: string; allowance?: number; edit?: string; keep?: boolean }>(command);
  const { title, allowance, keep, edit } = flags;
  if (!module && !edit) throw new InputError("Give the module that you edited, or --edit ID for an edit that waits.");
  const workspace = await existingWorkspace(flags);
  const events: LogEvent[] = [];
  const branch = branchOf(waitingEdits(workspace).find(({ id }) => id === edit)?.module ?? module ?? MODULES[0]);
  const unchanged = `${edit ? "The" : "Your edit is still in harness/, and the"} branch ${branch} is unchanged.`;
  const onEvent = (event: LogEvent): void => void events.push(event);
  const result = await listening(command, (listeners) =>
    withSetting(workspace, { ...flags, ...listeners, onEvent }, (setting) =>
      edit
        ? gateWaiting(setting, edit, { allowance, keep })
        : gateUncommitted(setting, module as ModuleName, { title, allowance, keep }),
    ),
  ).catch((error: unknown) => {
    if (error instanceof NoVerdictError) {
      show(command, { accepted: false, failedGate: error.gate, reasons: [error.message] }, [unchanged]);
    }
    throw error;
  });
  const more =
    result.verdict === "undecided"
      ? ` ${edit ? "The same command" : "A larger --allowance"} tests it further, and --keep accepts it on your word.`
      : "";
  show(command, result, [
    ...events.flatMap((event) => describeEvent(event, true)),
    ...(result.simulated ? [SIMULATED] : []),
    result.accepted
      ? `Committed on the branch ${branch}.\n${next(command, withSameFlags(command, "merge"))}`
      : `${unchanged}${more}`,
  ]);
  if (!result.accepted) process.exitCode = 1;
}
