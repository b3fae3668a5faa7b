import { join, resolve } from "node:path";
import type { Proposal } from "../../gates/verdict.ts";
import { type Edit, editBetween, type Harness, harnessOf } from "../../kernel/harness/harness.ts";
import { hashOf } from "../../kernel/support/hash.ts";
import { BudgetError } from "../../measure/budget.ts";
import type { PlanName } from "../../measure/prices.ts";
import type { Witness } from "../../measure/replay.ts";
import type { Finding } from "../../mining/detect/finding.ts";
import { taskKey } from "../../mining/store/summary.ts";
import type { ModuleName } from "../../modules/contract.ts";
import type { Setting } from "../../workspace/setting.ts";
import { accessIn, allTasks } from "../../workspace/tasks.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { studyAid } from "../experiment/aid.ts";
import { appendToLedger, ledgerPath, readLedger } from "../experiment/ledger/entries.ts";
import { describeLedger } from "../experiment/ledger/review.ts";
import { probesFor } from "../experiment/probes.ts";
import { openPurse } from "../experiment/purse.ts";
import { Study } from "../experiment/study.ts";
import { type Conduct, optimizerAid } from "../optimizer/aid.ts";
import { stockOptimizer } from "../optimizer/folder.ts";
import { evolveOptimizer, type OptimizerRound, optimizerFor } from "../optimizer/versions.ts";
import type { Agenda } from "../propose/agenda.ts";
import { agentIn } from "../propose/agent.ts";
import type { Brief, Proposer } from "../propose/proposer.ts";
import { describeSolver } from "../propose/solver.ts";
import { bestFor } from "./plans.ts";
import { chooseProposers } from "./proposers.ts";
import { editsTried, partOf, type Search } from "./state.ts";

/** What a round's proposer works with, and what is learnt while it does. */
export interface Inquiry {
  brief: Brief;
  proposers: readonly Proposer[];
  study: Study;
  conduct: Conduct;
}

/** A module's turn to propose. */
export interface Turn {
  module: ModuleName;
  /** How many edits. */
  wanted: number;
  /** Recent training trials. */
  witnesses: readonly Witness[];
  findings: readonly Finding[];
  /** Its part of the rollouts that the budget still covers. */
  left: number;
}

/** On a small budget, a turn's experiments get at most this share of what is left. */
const SHARE = 0.04;

/**
 * The one way by which anything reaches a proposer: training trials, their findings, and coarse verdicts. The trials
 * may have run under any harnesses. The same ones, in any order, give the same requests.
 */
export async function openInquiry(
  setting: Setting,
  search: Search,
  { module, wanted, witnesses, findings, left }: Turn,
): Promise<Inquiry> {
  const { workspace, lab, splits } = setting;
  const tried = editsTried(workspace, module, search.name);
  const { blind, experiments, idea } = workspace.config.evolve;
  const [round, harness] = [search.round + 1, harnessOf(search.harness)];
  const affordable = Math.floor(SHARE * left);
  const batch = witnesses.map(({ trial }) => trial);
  const named = new Set([...batch.map(({ task }) => task), ...findings.flatMap(({ tasks }) => tasks)].map(taskKey));
  const earlier = readLedger(ledgerPath(workspace)).filter((entry) => entry.module === module && entry.round < round);
  const study = new Study({
    ...{ lab, module, round, parent: harness, trials: batch, findings, blind, earlier },
    harnesses: new Map(witnesses.map(({ harness }) => [harness.hash, harness])),
    kept: tried.filter(({ decision }) => decision === "accepted").map(({ edit }) => edit),
    tasks: splits.train.filter(({ name }) => named.has(taskKey(name))),
    purse: openPurse(
      join(workspace.stateDir, "experiments.jsonl"),
      `${module}-${round}`,
      Math.min(experiments, affordable),
    ),
  });
  const place = optimizerPlace(workspace, study);
  const conduct: Conduct = { calls: [], crashes: [] };
  const brief: Brief = {
    module,
    harness,
    round,
    idea,
    wanted,
    starts: {
      cost: await startFor(search, module, "cost"),
      performance: await startFor(search, module, "performance"),
    },
    findings: study.findings,
    casebook: study.casebook,
    solver: describeSolver(lab.solver, workspace.config, study.casebook),
    agent: agentIn(lab, study.casebook.given),
    ledger: describeLedger(earlier).join("\n"),
    tried: tried.map(({ title, edit, decision, reasons }) => ({ title, edit, decision, reasons })),
    elsewhere: search.verdicts
      .filter((verdict) => verdict.module !== module && ["pending", "accepted"].includes(verdict.decision))
      .map(({ module, title }) => ({ module, title })),
    aids: [studyAid(study), optimizerAid(place ? await optimizerFor(place) : stockOptimizer(), conduct)],
    access: accessIn(workspace, allTasks(splits)),
  };
  return { brief, proposers: await chooseProposers(setting), study, conduct };
}

/** The proposers' edits and, in a warm-up, the probes. A copy of one that waits would only halve its evidence. */
export async function proposalsOf(
  { brief, proposers, study }: Inquiry,
  isWarmUp: boolean,
  agenda?: Agenda,
): Promise<Proposal[]> {
  const all: Proposal[] = [];
  for (const proposer of proposers) all.push(...(await proposer.propose({ ...brief, agenda })));
  if (isWarmUp) all.push(...(await probesFor(study.setup.lab, brief, study.witnesses)));
  const known = new Set(brief.tried.filter(({ decision }) => decision === "pending").map(({ edit }) => hashOf(edit)));
  return all.filter(({ edit }) => !known.has(hashOf(edit)) && known.add(hashOf(edit)));
}

/** Writes the round into the ledger and, if that is switched on, lets the optimizer revise itself from it. */
export async function closeInquiry(setting: Setting, { study, conduct }: Inquiry, after: Search): Promise<void> {
  const { workspace, lab, onNote } = setting;
  const own = after.verdicts.filter(({ round, module }) => round === after.round && module === study.setup.module);
  for (const verdict of own) study.predict(verdict);
  appendToLedger(ledgerPath(workspace), study.entries);
  const [crash] = conduct.crashes;
  if (crash) onNote?.(`A mechanism of the optimizer crashed, and was switched off: ${crash}`);
  const place = workspace.config.evolve.self_evolve && optimizerPlace(workspace, study);
  const model = place && conduct.calls.length > 0 && (await lab.model("proposer"));
  if (!place || !model) return;
  const verdicts = own
    .filter(({ author }) => author === "model")
    .map(({ title, decision, reasons }) => `${title} (${decision}) ${reasons.join(" ")}`);
  try {
    const change = await evolveOptimizer(place, model, { ...conduct, verdicts, ledger: describeLedger(study.ledger) });
    if (change) onNote?.(change);
  } catch (error) {
    // The round's verdicts are committed, and must not be lost for want of money for a revision.
    if (!(error instanceof BudgetError)) throw error;
  }
}

async function startFor(search: Search, module: ModuleName, plan: PlanName): Promise<Edit> {
  const own = (files: Search["harness"]): Harness => harnessOf(partOf(files, [module]));
  return editBetween(own(search.harness), own((await bestFor(search, plan)).files));
}

function optimizerPlace({ dir, stateDir, config }: Workspace, { setup }: Study): OptimizerRound | undefined {
  const { optimizer, self_evolve } = config.evolve;
  if (!optimizer && !self_evolve) return undefined;
  const versionsDir = join(stateDir, "optimizers");
  return { dir: resolve(dir, optimizer ?? "optimizer"), versionsDir, round: `${setup.module}-${setup.round}` };
}
