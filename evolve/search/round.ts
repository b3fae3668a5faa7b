import { type BenefitResult, weighEdits } from "../../gates/benefit/gate.ts";
import { type Harness, harnessOf } from "../../kernel/harness/harness.ts";
import { allFinished } from "../../kernel/support/collections.ts";
import { type Trial, tally } from "../../kernel/trial/trial.ts";
import { BudgetError } from "../../measure/budget.ts";
import type { Finding } from "../../mining/finding.ts";
import { mineBatch } from "../mine.ts";
import type { Brief, Proposer } from "../propose/proposer.ts";
import { eventHead, type RoundEvent } from "../workspace/log.ts";
import { gateEarly, propose, summaryOf } from "./candidates.ts";
import { closeInquiry, openInquiry } from "./inquiry.ts";
import { type Destination, recordDecision } from "./record.ts";
import { logEvent, type Setting } from "./setting.ts";
import {
  branchOfSearch,
  type Candidate,
  moduleOfCandidate,
  type RoundPlan,
  roundTrailer,
  type Search,
} from "./state.ts";

/** One round, which gives the search as it stands afterwards. Playing it again is free and does the same. */
export async function playRound(
  setting: Setting,
  search: Search,
  plan: RoundPlan,
  proposer: Proposer,
): Promise<Search> {
  if (plan.last) return commit(setting, search, plan, [], await weigh(setting, search, plan, []));

  const batch = await rollOut(setting, harnessOf(search.harness), plan);
  const findings = await mine(setting, search, batch);

  const inquiry = await openInquiry(setting, search, plan, { batch, findings });
  const proposals = await propose(inquiry, proposer, search.warmUp);
  logEvent(setting, roundEvent(setting, search, inquiry.brief, batch, proposals.length));

  const candidates = await gateEarly(setting, inquiry, proposals);
  const weighed = await weigh(setting, search, plan, candidates, inquiry.study.rollouts);

  const after = await commit(setting, search, plan, candidates, weighed);
  await closeInquiry(setting, inquiry, after);
  return after;
}

export function rollOut(
  { lab, splits }: Setting,
  harness: Harness,
  { batch, attempts }: Pick<RoundPlan, "batch" | "attempts">,
): Promise<Trial[]> {
  // Numbered attempts are the ones that `run` and the other modules' searches make too, so they are shared.
  const rollouts = batch.flatMap(({ task: name, epoch }) => {
    const labels = Array.from({ length: attempts }, (_, index) => `${epoch * attempts + index + 1}`);
    return splits.train
      .filter((task) => task.name === name)
      .flatMap((task) => labels.map((label) => lab.trial(harness, task, label)));
  });
  return allFinished(rollouts);
}

async function mine({ workspace, lab, splits }: Setting, search: Search, batch: readonly Trial[]): Promise<Finding[]> {
  const [model, harness] = [await lab.model("diagnoser"), harnessOf(search.harness)];
  const { blind } = workspace.config.evolve;
  return mineBatch(workspace, { batch, train: splits.train, module: search.module, model, harness, blind });
}

/** The benefit gate. At a cap it settles for the evidence so far; after an outage the round is played again. */
async function weigh(
  { lab, splits }: Setting,
  search: Search,
  plan: RoundPlan,
  candidates: readonly Candidate[],
  spentOnExperiments = 0,
): Promise<BenefitResult> {
  const proposed = candidates.filter(({ verdict }) => verdict === "pending");
  const { base, perEdit, most } = plan.allowance;
  const allowance = Math.min(most - spentOnExperiments, base + perEdit * proposed.length);
  const round = { lab, tasks: splits.validation, base: harnessOf(search.base), last: plan.last };
  const result = await weighEdits(search.benefit, { ...round, proposed, allowance });
  if (result.stopped && !(result.stopped instanceof BudgetError)) throw result.stopped;
  if (!result.stopped || !plan.last) return result;
  const settled = await weighEdits(result.state, { ...round, proposed: [], allowance: 0 });
  return { ...settled, decisions: [...result.decisions, ...settled.decisions] };
}

async function commit(
  setting: Setting,
  search: Search,
  plan: RoundPlan,
  fresh: readonly Candidate[],
  weighed: BenefitResult,
): Promise<Search> {
  const destinationOf = (candidate: Candidate): Destination => ({
    module: moduleOfCandidate(candidate) ?? search.module,
    branch: branchOfSearch(search),
    trailer: roundTrailer(search),
  });
  const candidates = new Map([...search.candidates, ...fresh].map((candidate) => [candidate.id, candidate]));
  let harness = harnessOf(search.harness);
  for (const decision of weighed.decisions) {
    const candidate = candidates.get(decision.id) as Candidate;
    const recorded = await recordDecision(setting, destinationOf(candidate), candidate, decision, harness);
    candidates.set(decision.id, recorded.candidate);
    harness = decision.harness;
  }
  const isFruitful = fresh.some(({ verdict }) => verdict === "pending");
  return {
    ...search,
    harness: harness.files,
    round: search.round + 1,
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
    ...eventHead(lab, `${search.id} round ${round}`),
    ...{ type: "round", module, round, harness: harness.hash, trials: batch.map(({ name }) => name) },
    ...{ passed, failed, unscored, findings: findings.map(summaryOf), proposed },
  };
}
