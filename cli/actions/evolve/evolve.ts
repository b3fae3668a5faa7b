import { resolve } from "node:path";
import type { Command } from "commander";
import { type EvolveResult, evolveModule } from "../../../evolve/search/evolve.ts";
import { evolveAll } from "../../../evolve/search/race.ts";
import { fullRollouts } from "../../../evolve/search/schedule.ts";
import { canWarmUp, hasWarmedUp, type WarmUpResult, warmUp } from "../../../evolve/search/warm-up.ts";
import { InputError, StoppedError } from "../../../kernel/support/errors.ts";
import { counted } from "../../../kernel/support/format.ts";
import type { Spend } from "../../../measure/budget.ts";
import { MODULES, type ModuleName } from "../../../modules/contract.ts";
import { describeSpend, SIMULATED } from "../../../report/data/wording.ts";
import type { Overrides } from "../../../workspace/config.ts";
import { BASE_BRANCH, branchOf } from "../../../workspace/repository.ts";
import { affordableRollouts, holdingBack, type Setting } from "../../../workspace/setting.ts";
import { sayEvent } from "../../terminal/events.ts";
import { next, withSameFlags } from "../../terminal/hints.ts";
import { announceCost, inLab } from "../../terminal/lab.ts";
import { flagsOf } from "../../terminal/options.ts";
import { say, show } from "../../terminal/output.ts";
import { showRace } from "../../terminal/race.ts";
import { splitsFor } from "../../terminal/splits.ts";
import { sayUncommitted, workspaceFor } from "../../terminal/workspace.ts";

type Modules = readonly [ModuleName, ...ModuleName[]];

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

/** The modules share their batches and their pairs, so five take little more than one. */
const ALL_MODULES_COST = 1.3;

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
  const modules: Modules = module ? [module] : MODULES;
  const evolving = <T>(work: (setting: Setting) => Promise<T>): Promise<{ result: T; spent: Spend }> =>
    inLab(workspace, [...splits.train, ...splits.validation], async (lab) => {
      const setting = { workspace, lab, splits, onEvent: sayEvent, onNote: say };
      const rollouts = (module ? 1 : ALL_MODULES_COST) * fullRollouts(workspace.config, splits);
      announceCost(workspace, lab, rollouts, await holdingBack(setting, async () => affordableRollouts(setting)));
      const warmed = await warmUpIfAsked(setting, modules);
      return { result: { ...(await work(setting)), warmUp: warmed }, spent: lab.budget.spent };
    });
  if (!module) return showRace(command, await evolving(evolveAll));
  const { result, spent } = await evolving((setting) => evolveModule(setting, module));
  const { rounds, accepted, rejected, undecided, pruned, ending, shortfall } = result;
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
  if (!shortfall) return;
  const held = `${Math.round(100 * workspace.config.budget.held_back)}% is held back for merge and eval`;
  const { left, needed } = shortfall;
  const why =
    left < needed
      ? `it covers ${counted(left, "more rollout")} and a round needs ${needed}`
      : "the next model call might pass the cap";
  throw new StoppedError(`Stopped by the budget: ${why} (${held}).\nRaise the cap and run the same command to go on.`);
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

async function warmUpIfAsked(setting: Setting, modules: Modules): Promise<WarmUpResult | undefined> {
  const rounds = setting.workspace.config.evolve.warm_up;
  if (!rounds || (await hasWarmedUp(setting.workspace))) return undefined;
  if (!(await canWarmUp(setting.workspace))) {
    throw new InputError(
      "A warm-up makes the base that modules share, and one has begun already. Give --warm-up 0, or use a new workspace.",
    );
  }
  const result = await warmUp(setting, modules, rounds);
  // Once a module has begun there can be no warm-up, so going on would lose it for good.
  if (result.rounds === 0) {
    throw new StoppedError("Stopped by the budget: it covers no round of warm-up. Raise the cap, or give --warm-up 0.");
  }
  const { accepted, underExplored, seeds } = result;
  say(
    `Warm-up: ${accepted.length} accepted, ${underExplored.length} under-explored. Seeds: ${seeds.join(", ") || "none"}.`,
  );
  return result;
}
