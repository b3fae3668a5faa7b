import { isShipped } from "../../evolve/catalog/edits.ts";
import { rollOutFirst } from "../../evolve/search/batch.ts";
import { recordVerdict } from "../../evolve/search/record.ts";
import { type Hearing, judge } from "../../gates/judge.ts";
import { LIVE_TASKS } from "../../gates/live.ts";
import type { Verdict } from "../../gates/verdict.ts";
import { diffOf } from "../../kernel/harness/diff.ts";
import { seedOf } from "../../kernel/support/hash.ts";
import { seededRandom } from "../../kernel/support/random.ts";
import { visits } from "../../measure/factorial/design.ts";
import type { Witness } from "../../measure/replay.ts";
import type { ModuleName } from "../../modules/contract.ts";
import type { Setting } from "../../workspace/setting.ts";
import { allTasks } from "../../workspace/tasks.ts";
import { type Branches, combine, piecesOf } from "./branches.ts";
import { integrationProposals, removal } from "./proposals.ts";

export interface Epoch {
  branches: Branches;
  modules: readonly ModuleName[];
  /** The merge's id. */
  id: string;
  rollouts: number;
  /** The workspace's count of rollouts that the benefit gate may not pass, so that the finalists get theirs. */
  ceiling?: number;
  /** Trials of other combinations. */
  witnesses: readonly Witness[];
}

/** Each gated edit takes two live rollouts. */
const ROLLOUTS_PER_EDIT = 10;

/** Prunes and integrates the merged harness. One pooled experiment weighs every removal and every edit. */
export async function integrate(setting: Setting, epoch: Epoch): Promise<Verdict[]> {
  const { workspace, lab, splits } = setting;
  const { branches, modules, id, rollouts, ceiling, witnesses } = epoch;
  const merged = combine(branches, modules);
  const pieces = piecesOf(branches, modules);
  const size = Math.max(2, Math.min(workspace.config.evolve.batch_tasks, Math.floor(rollouts / 6)));
  const batch = await rollOutFirst(setting, merged, size);
  const trials = batch.map(({ trial }) => trial);
  const found = await integrationProposals(setting, branches, pieces, { merged, trials });
  const edits = found.slice(0, Math.ceil(rollouts / ROLLOUTS_PER_EDIT));
  const copies = edits.flatMap(({ edit, duplicateOf }) => (duplicateOf ? [duplicateOf, ...Object.keys(edit)] : []));
  const removals = pieces
    .map((piece) => removal(branches, piece))
    .filter(({ edit }) => !copies.some((path) => path in edit));

  const count = Math.min(splits.validation.length, Math.ceil(rollouts / 3));
  const hearing: Hearing = {
    lab,
    tasks: allTasks(splits),
    validation: visits(splits.validation, count, seededRandom(seedOf(labelOf(id)))),
    base: merged,
    batch: () => batch,
    afterwards: {
      rollouts: rollouts - size - count - LIVE_TASKS * edits.length,
      concurrency: workspace.config.concurrency,
    },
    benefitBudget: lab.budget.child(1, ceiling),
    isLast: true,
    bar: "merge",
    blind: workspace.config.evolve.blind,
    witnesses,
    idOf: (_, index) => `merge-${id}-${index + 1}`,
    isShipped: (proposal) => isShipped(merged, proposal),
  };
  const { verdicts } = await judge(hearing, () => [...removals, ...edits]);
  for (const verdict of verdicts) await recordVerdict(setting, { ...verdict, diff: diffOf(merged, verdict.edit) });
  return verdicts;
}

/** A merge's key in the log, and the start of its trials' labels. */
export function labelOf(id: string): string {
  return `merge ${id}`;
}
