import { isShipped } from "../../evolve/catalog/edits.ts";
import { rollOut } from "../../evolve/search/round.ts";
import { batchFrom } from "../../evolve/search/schedule.ts";
import { type Decision, weighUpToCap } from "../../gates/benefit/gate.ts";
import { newBenefitState } from "../../gates/benefit/state.ts";
import { type EarlyVerdicts, earlyGates } from "../../gates/gates.ts";
import type { Verdict } from "../../gates/verdict.ts";
import { diffOf } from "../../kernel/harness/diff.ts";
import { applyEdits, type Harness } from "../../kernel/harness/harness.ts";
import { allFinished } from "../../kernel/support/collections.ts";
import { seedOf } from "../../kernel/support/hash.ts";
import { seededRandom } from "../../kernel/support/random.ts";
import type { Task } from "../../kernel/task/task.ts";
import { visits } from "../../measure/factorial/design.ts";
import type { ModuleName } from "../../modules/contract.ts";
import { eventHead } from "../../workspace/log.ts";
import { logEvent, type Setting } from "../../workspace/setting.ts";
import { allTasks } from "../../workspace/tasks.ts";
import { type Branches, combine, loadProblem, piecesOf } from "./branches.ts";
import { fits, type Idea } from "./idea.ts";
import { findIdeas, removal } from "./ideas.ts";
import { ruled, type Tried, weighed } from "./rulings.ts";
import { silentRemovals, type Witness } from "./silent.ts";

export interface Epoch {
  branches: Branches;
  modules: readonly ModuleName[];
  label: string;
  rollouts: number;
  /** The workspace's count of rollouts that the benefit gate may not pass, so that the finalists get theirs. */
  ceiling?: number;
  /** Trials of other combinations. */
  witnesses: readonly Witness[];
}

/** Each gated edit takes two live rollouts. */
const ROLLOUTS_PER_IDEA = 10;

/** Prunes and integrates the merged harness. One pooled experiment weighs every removal and every edit. */
export async function integrate(setting: Setting, epoch: Epoch): Promise<Tried[]> {
  const { workspace, lab, splits } = setting;
  const { branches, modules, label, rollouts } = epoch;
  const [merged, on] = [combine(branches, modules), piecesOf(branches, modules)];
  const size = Math.max(2, Math.min(workspace.config.evolve.batch_tasks, Math.floor(rollouts / 6)));
  const trials = await rollOut(setting, merged, {
    batch: batchFrom(splits.train, 0, size, workspace.config.seed),
    attempts: 1,
  });
  const ideas = (await findIdeas(setting, branches, on, { merged, trials })).slice(
    0,
    Math.ceil(rollouts / ROLLOUTS_PER_IDEA),
  );
  const copies = ideas.flatMap(({ edit, survivor }) => (survivor ? [survivor, ...Object.keys(edit)] : []));
  const removals = on
    .map((piece) => removal(branches, piece))
    .filter(({ edit }) => !copies.some((path) => path in edit));

  const count = Math.min(splits.validation.length, Math.ceil(rollouts / 3));
  const tasks = visits(splits.validation, count, seededRandom(seedOf(label)));
  // The label of the benefit gate's first recordings, which it then finds stored.
  const recordings = await allFinished(tasks.map((task) => lab.trial(merged, task, "recording 0")));
  const own = [...recordings, ...trials].filter(({ outcome }) => outcome !== "unscored");
  const witnesses = [...own.map((trial) => ({ trial, harness: merged })), ...epoch.witnesses];
  const silent = await silentRemovals(lab, merged, removals.toReversed(), witnesses);

  const check = { lab, parent: merged, tasks: allTasks(splits), batch: trials, blind: workspace.config.evolve.blind };
  const tried: Tried[] = [];
  for (const idea of [...removals, ...ideas]) {
    const id = `${label.replace(" ", "-")}-${tried.length + 1}`;
    const {
      passed,
      verdicts: gates,
      identical,
    } = idea.kind === "removal"
      ? await removalGates(merged, idea, silent.get(idea))
      : await earlyGates({ ...check, proposal: idea, isShipped: isShipped(merged, idea.edit, idea.proposer) });
    const verdict = passed ? "undecided" : "rejected";
    tried.push({ ...idea, id, gates, identical, verdict: silent.has(idea) ? "accepted" : verdict });
  }
  const open = tried.filter(({ verdict }) => verdict === "undecided");
  const decisions = await weigh(setting, epoch, merged, tasks, open, rollouts - size - 2 * ideas.length);
  for (const one of open) Object.assign(one, weighed(one, decisions));
  const standing = await withIdeas(merged, merged, tried);
  for (const one of tried) {
    if (one.verdict === "accepted" && !standing.applied.includes(one)) {
      Object.assign(one, ruled(one, "undecided", "an edit that was accepted before it excludes it"));
    }
    const { id, proposer, title, rationale, edit, verdict, gates, evidence } = one;
    logEvent(setting, {
      ...eventHead(lab, id),
      ...{ type: "edit", module: "integration", diff: diffOf(merged, edit) },
      ...{ id, proposer, title, rationale, verdict, gates, evidence },
    });
  }
  return tried;
}

/** A harness with those of the accepted ideas for `merged` that fit it and leave it whole. */
export async function withIdeas(
  start: Harness,
  merged: Harness,
  tried: readonly Tried[],
): Promise<{ harness: Harness; applied: Tried[] }> {
  let harness = start;
  const applied: Tried[] = [];
  for (const idea of tried.filter(({ verdict }) => verdict === "accepted")) {
    const next = applyEdits(harness, idea.edit);
    if (!fits(idea, merged, harness) || (await loadProblem(next))) continue;
    harness = next;
    applied.push(idea);
  }
  return { harness, applied };
}

/** A removal brings back the base's own code, so there is nothing to review. */
async function removalGates(merged: Harness, { edit }: Idea, silentIn?: number): Promise<EarlyVerdicts> {
  const problem = await loadProblem(applyEdits(merged, edit));
  const verdicts: Verdict[] = [{ gate: "static", passed: !problem, reasons: [problem ?? "It loads."] }];
  if (silentIn)
    verdicts.push({ gate: "live", passed: true, reasons: [`${silentIn} trials replay identically without it`] });
  return { passed: !problem, verdicts, identical: silentIn !== undefined };
}

async function weigh(
  { lab }: Setting,
  { ceiling }: Epoch,
  base: Harness,
  tasks: readonly Task[],
  proposed: readonly Tried[],
  allowance: number,
): Promise<Decision[]> {
  const share = lab.within(lab.budget.child(1, ceiling));
  return (await weighUpToCap(newBenefitState(), { lab: share, tasks, base, proposed, allowance, last: true }))
    .decisions;
}
