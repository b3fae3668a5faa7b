import { type BenefitResult, weighUpToCap } from "../../gates/benefit/gate.ts";
import { LIVE_TASKS } from "../../gates/live.ts";
import { type Harness, harnessOf } from "../../kernel/harness/harness.ts";
import { allFinished, sum } from "../../kernel/support/collections.ts";
import { type Trial, tally } from "../../kernel/trial/trial.ts";
import type { ModuleName } from "../../modules/contract.ts";
import { eventHead, type RoundEvent } from "../../workspace/log.ts";
import { mineBatch } from "../../workspace/mine.ts";
import { affordableRollouts, logEvent, type Setting } from "../../workspace/setting.ts";
import type { Brief } from "../propose/proposer.ts";
import { gateEarly, propose, summaryOf } from "./candidates.ts";
import { closeInquiry, type Inquiry, openInquiry } from "./inquiry.ts";
import { chooseProposers } from "./proposers.ts";
import { recordDecision } from "./record.ts";
import {
  branchFor,
  type Candidate,
  moduleOfCandidate,
  type RoundPlan,
  roundTrailer,
  type Search,
  saveSearch,
  WARM_UP,
} from "./state.ts";
import { contenders, mustWait } from "./turns.ts";

/** Edits share their pairs, so more new ones than this add nothing to a round's allowance. */
const EDITS_PAID_FOR = 5;

/** What one module brings to a round. */
interface Turn {
  inquiry: Inquiry;
  candidates: Candidate[];
}

/** One round, which gives the search as it stands afterwards. Playing it again is free and does the same. */
export async function playRound(setting: Setting, search: Search, plan: RoundPlan): Promise<Search> {
  const batch = await rollOut(setting, harnessOf(search.harness), plan);
  const turns: Turn[] = [];
  for (const module of plan.last ? [] : contenders(search)) {
    if (mustWait(search, module, turns.filter((turn) => pendingOf([turn]).length > 0).length)) continue;
    if (!claimTurn(setting, search, plan, turns)) break;
    turns.push(await takeTurn(setting, search, plan, module, batch));
  }
  const after = await commit(setting, search, plan, turns, await weigh(setting, search, plan, turns));
  for (const { inquiry } of turns) await closeInquiry(setting, inquiry, after);
  return after;
}

export function rollOut(
  { lab, splits }: Setting,
  harness: Harness,
  { batch, attempts }: Pick<RoundPlan, "batch" | "attempts">,
): Promise<Trial[]> {
  // Numbered attempts are the ones that `run` and other searches make too, so they are shared.
  const rollouts = batch.flatMap(({ task: name, epoch }) => {
    const labels = Array.from({ length: attempts }, (_, index) => `${epoch * attempts + index + 1}`);
    return splits.train
      .filter((task) => task.name === name)
      .flatMap((task) => labels.map((label) => lab.trial(harness, task, label)));
  });
  return allFinished(rollouts);
}

/** Half of the allowance is kept for evidence, whatever proposing costs. A yes is stored, since a resumed round has less left. */
function claimTurn(setting: Setting, search: Search, plan: RoundPlan, taken: readonly Turn[]): boolean {
  const half = plan.allowance.most / 2;
  if (spentOn(taken) > half) return false;
  if (taken.length < plan.turns) return true;
  if (affordableRollouts(setting) < half) return false;
  saveSearch(setting.workspace, { ...search, plan: { ...plan, turns: taken.length + 1 } });
  return true;
}

/** Mines the batch for one module, proposes, and runs the early gates. */
async function takeTurn(
  setting: Setting,
  search: Search,
  plan: RoundPlan,
  module: ModuleName,
  batch: readonly Trial[],
): Promise<Turn> {
  const { workspace, lab, splits } = setting;
  const [model, harness] = [await lab.model("diagnoser"), harnessOf(search.harness)];
  const { blind } = workspace.config.evolve;
  const findings = await mineBatch(workspace, { batch, train: splits.train, module, model, harness, blind });

  const inquiry = await openInquiry(setting, search, plan, { module, batch, findings });
  const proposals = await propose(inquiry, await chooseProposers(setting), search.name === WARM_UP);
  logEvent(setting, roundEvent(setting, search, inquiry.brief, batch, proposals.length));

  return { inquiry, candidates: await gateEarly(setting, inquiry, proposals) };
}

function pendingOf(turns: readonly Turn[]): Candidate[] {
  return turns.flatMap(({ candidates }) => candidates).filter(({ verdict }) => verdict === "pending");
}

/** The rollouts that experiments, screening and the live gate took. */
function spentOn(turns: readonly Turn[]): number {
  return sum(turns.map(({ inquiry }) => inquiry.study.rollouts)) + LIVE_TASKS * pendingOf(turns).length;
}

/** The benefit gate, with the edits of all modules in one pool. */
function weigh(
  { lab, splits }: Setting,
  search: Search,
  plan: RoundPlan,
  turns: readonly Turn[],
): Promise<BenefitResult> {
  const proposed = pendingOf(turns);
  const { base, perEdit, most } = plan.allowance;
  const allowance = Math.min(most - spentOn(turns), base + perEdit * Math.min(proposed.length, EDITS_PAID_FOR));
  const round = { lab, tasks: splits.validation, base: harnessOf(search.base), last: plan.last };
  return weighUpToCap(search.benefit, { ...round, proposed, allowance });
}

async function commit(
  setting: Setting,
  search: Search,
  plan: RoundPlan,
  turns: readonly Turn[],
  weighed: BenefitResult,
): Promise<Search> {
  const fresh = turns.flatMap(({ candidates }) => candidates);
  const candidates = new Map([...search.candidates, ...fresh].map((candidate) => [candidate.id, candidate]));
  let harness = harnessOf(search.harness);
  for (const decision of weighed.decisions) {
    const candidate = candidates.get(decision.id) as Candidate;
    const module = moduleOfCandidate(candidate);
    const destination = { module, branch: branchFor(search.name, module), trailer: roundTrailer(search) };
    const recorded = await recordDecision(setting, destination, candidate, decision, harness);
    candidates.set(decision.id, recorded.candidate);
    harness = decision.harness;
  }
  const isFruitful = pendingOf(turns).length > 0;
  return {
    ...search,
    harness: harness.files,
    round: search.round + 1,
    turns: [...search.turns, ...turns.map(({ inquiry: { brief } }) => ({ module: brief.module, round: brief.round }))],
    seen: search.seen + plan.batch.length,
    idle: isFruitful ? 0 : search.idle + Number(!plan.last),
    settled: plan.last || (search.settled && !isFruitful),
    plan: undefined,
    candidates: [...candidates.values()],
    benefit: weighed.state,
  };
}

function roundEvent(
  { lab }: Setting,
  search: Search,
  brief: Brief,
  batch: readonly Trial[],
  proposed: number,
): RoundEvent {
  const { module, round, harness, findings } = brief;
  const { passed, failed, unscored } = tally(batch);
  return {
    ...eventHead(lab, `${search.id} ${module} round ${round}`),
    ...{ type: "round", module, round, harness: harness.hash, trials: batch.map(({ name }) => name) },
    ...{ passed, failed, unscored, findings: findings.map(summaryOf), proposed },
  };
}
