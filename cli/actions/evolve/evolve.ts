import { resolve } from "node:path";
import type { Command } from "commander";
import { type EvolveResult, evolveAll, evolveModule } from "../../../evolve/search/evolve.ts";
import { InputError, StoppedError } from "../../../kernel/support/errors.ts";
import { counted } from "../../../kernel/support/format.ts";
import type { Spend } from "../../../measure/account.ts";
import { MODULES, type ModuleName } from "../../../modules/contract.ts";
import { describeSpend, SIMULATED } from "../../../report/data/wording.ts";
import type { Overrides } from "../../../workspace/config.ts";
import { BASE_BRANCH, branchOf } from "../../../workspace/repository.ts";
import type { Setting } from "../../../workspace/setting.ts";
import { sayEvent } from "../../terminal/events.ts";
import { next, withSameFlags } from "../../terminal/hints.ts";
import { announceCost, inLab } from "../../terminal/lab.ts";
import { flagsOf } from "../../terminal/options.ts";
import { say, show } from "../../terminal/output.ts";
import { showRace } from "../../terminal/race.ts";
import { splitsFor } from "../../terminal/splits.ts";
import { sayUncommitted, workspaceFor } from "../../terminal/workspace.ts";

interface Flags {
  all?: boolean;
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
  budget: "The budget for evolving is used up.",
};

export async function evolve(command: Command, module?: ModuleName): Promise<void> {
  const flags = flagsOf<Flags>(command);
  if (!module === !flags.all) throw new InputError(`Give either --all or one module: ${MODULES.join(", ")}.`);
  const workspace = await workspaceFor(flags, settingsOf(flags));
  const splits = await splitsFor(workspace, flags);
  await sayUncommitted(command, workspace);
  const evolving = <T>(work: (setting: Setting) => Promise<T>): Promise<{ result: T; spent: Spend }> =>
    inLab(workspace, [...splits.train, ...splits.validation], async (lab) => {
      const onPlan = (rollouts: number, covered?: number): void => announceCost(workspace, lab, rollouts, covered);
      return {
        result: await work({ workspace, lab, splits, onEvent: sayEvent, onNote: say, onPlan }),
        spent: lab.budget.spent,
      };
    });
  if (!module) return showRace(command, await evolving(evolveAll));
  const { result, spent } = await evolving((setting) => evolveModule(setting, module));
  const { rounds, accepted, rejected, undecided, pruned, ending, stopped } = result;
  const branch = (await workspace.repository.resolve(branchOf(module))) ? branchOf(module) : BASE_BRANCH;
  show(command, { ...result, spent }, [
    `${module}, after ${counted(rounds, "round")}: ${accepted} accepted, ${rejected} rejected, ${undecided} undecided, ${pruned} pruned.`,
    ...result.edits.filter(({ verdict }) => verdict === "accepted").map(({ title }) => `  + ${title}`),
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
