import { join, resolve } from "node:path";
import { harnessOf } from "../../kernel/harness/harness.ts";
import type { Trial } from "../../kernel/trial/trial.ts";
import { BudgetError } from "../../measure/budget.ts";
import type { Finding } from "../../mining/detect/finding.ts";
import type { ModuleName } from "../../modules/contract.ts";
import type { Setting } from "../../workspace/setting.ts";
import { accessIn, allTasks } from "../../workspace/tasks.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { studyAid } from "../experiment/aid.ts";
import { describeLedger } from "../experiment/ledger/describe.ts";
import { appendToLedger, readLedger } from "../experiment/ledger/entries.ts";
import { ledgerPath } from "../experiment/ledger/stored.ts";
import { openPool } from "../experiment/pool.ts";
import { Study } from "../experiment/study.ts";
import { notesOf } from "../experiment/views.ts";
import { type Conduct, optimizerAid } from "../optimizer/aid.ts";
import { stockOptimizer } from "../optimizer/folder.ts";
import { evolveOptimizer, type OptimizerRound, optimizerFor } from "../optimizer/versions.ts";
import type { Brief } from "../propose/proposer.ts";
import { EDITS_PER_ROUND } from "./schedule.ts";
import { editsTried, moduleOfCandidate, type RoundPlan, type Search } from "./state.ts";

/** What a round's proposer works with, and what is learnt while it does. */
export interface Inquiry {
  brief: Brief;
  study: Study;
  conduct: Conduct;
}

/** On a small budget, experiments and screening each get about this share of what the round has for evidence. Its modules share that. */
const SHARE = 0.1;
const MAX_GROUND = 6;

/** The one way by which anything reaches a proposer: the training batch, its findings, and coarse verdicts. */
export async function openInquiry(
  { workspace, lab, splits }: Setting,
  search: Search,
  plan: RoundPlan,
  { module, batch, findings }: { module: ModuleName; batch: readonly Trial[]; findings: readonly Finding[] },
): Promise<Inquiry> {
  const tried = editsTried(workspace, module, search.name);
  const { blind, experiments } = workspace.config.evolve;
  const [round, harness] = [search.round + 1, harnessOf(search.harness)];
  const affordable = Math.max(0, Math.floor((SHARE * plan.allowance.most) / search.modules.length));
  const study = new Study({
    ...{ lab, module, round, parent: harness, trials: batch, findings, blind },
    kept: tried.filter(({ verdict }) => verdict === "accepted").map(({ edit }) => edit),
    tasks: plan.batch.flatMap(({ task }) => splits.train.filter(({ name }) => name === task)),
    pool: openPool(
      join(workspace.stateDir, "experiments.jsonl"),
      `${module}-${round}`,
      Math.min(experiments, affordable),
    ),
    groundTasks: Math.min(MAX_GROUND, Math.floor(affordable / EDITS_PER_ROUND)),
    earlier: readLedger(ledgerPath(workspace)).filter((entry) => entry.module === module && entry.round < round),
  });
  const place = optimizerPlace(workspace, study);
  const conduct: Conduct = { calls: [], crashes: [] };
  const brief: Brief = {
    ...{ module, harness, round, wanted: EDITS_PER_ROUND, findings: study.findings, notes: notesOf(study) },
    tried,
    aids: [studyAid(study), optimizerAid(place ? await optimizerFor(place) : stockOptimizer(), conduct)],
    access: accessIn(workspace, allTasks(splits)),
  };
  return { brief, study, conduct };
}

/** Writes the round into the ledger and, if that is switched on, lets the optimizer revise itself from it. */
export async function closeInquiry(setting: Setting, { study, conduct }: Inquiry, after: Search): Promise<void> {
  const { workspace, lab, onNote } = setting;
  appendToLedger(ledgerPath(workspace), study.entries);
  const [crash] = conduct.crashes;
  if (crash) onNote?.(`A mechanism of the optimizer crashed, and was switched off: ${crash}`);
  const place = workspace.config.evolve.self_evolve && optimizerPlace(workspace, study);
  const model = place && conduct.calls.length > 0 && (await lab.model("proposer"));
  if (!place || !model) return;
  const verdicts = after.candidates
    .filter(({ round, proposer }) => round === after.round && proposer === "model")
    .filter((candidate) => moduleOfCandidate(candidate) === study.setup.module)
    .map(({ title, verdict, reasons }) => `${title} (${verdict}) ${reasons.join(" ")}`);
  try {
    const change = await evolveOptimizer(place, model, { ...conduct, verdicts, ledger: describeLedger(study.ledger) });
    if (change) onNote?.(change);
  } catch (error) {
    // The round's verdicts are committed, and must not be lost for want of money for a revision.
    if (!(error instanceof BudgetError)) throw error;
  }
}

function optimizerPlace({ dir, stateDir, config }: Workspace, { setup }: Study): OptimizerRound | undefined {
  const { optimizer, self_evolve } = config.evolve;
  if (!optimizer && !self_evolve) return undefined;
  const versionsDir = join(stateDir, "optimizers");
  return { dir: resolve(dir, optimizer ?? "optimizer"), versionsDir, round: `${setup.module}-${setup.round}` };
}
