import { type BenefitResult, weighEdits } from "../../gates/benefit/gate.ts";
import { earlyGates } from "../../gates/gates.ts";
import { diffOf } from "../../kernel/harness/diff.ts";
import { type Harness, harnessOf } from "../../kernel/harness/harness.ts";
import { allFinished } from "../../kernel/support/collections.ts";
import { type Trial, tally } from "../../kernel/trial/trial.ts";
import { BudgetError } from "../../measure/budget.ts";
import type { Finding } from "../../mining/finding.ts";
import { mineBatch } from "../mine.ts";
import type { Brief, Proposal, Proposer } from "../propose/proposer.ts";
import { eventHead, type RoundEvent } from "../workspace/log.ts";
import { branchOf } from "../workspace/repository.ts";
import { allTasks } from "../workspace/tasks.ts";
import { recordDecision, recordRejection } from "./record.ts";
import { EDITS_PER_ROUND } from "./schedule.ts";
import { logEvent, type Setting } from "./setting.ts";
import { type Candidate, type RoundPlan, roundTrailer, type Search } from "./state.ts";

const MAX_REPAIRS = 2;

/** One round, which gives the search as it stands afterwards. Playing it again is free and does the same. */
export async function playRound(
  setting: Setting,
  search: Search,
  plan: RoundPlan,
  proposer: Proposer,
): Promise<Search> {
  const { workspace, lab, splits } = setting;
  const { module } = search;
  const harness = harnessOf(search.harness);
  const candidates: Candidate[] = [];

  if (!plan.last) {
    const batch = await rollOut(setting, harness, plan);
    const model = await lab.model("diagnoser");
    const findings = await mineBatch(workspace, { batch, train: splits.train, module, model, harness });
    const brief = {
      module,
      harness,
      findings,
      tried: search.candidates,
      wanted: EDITS_PER_ROUND,
      round: search.round + 1,
    };
    const proposals = findings.length > 0 ? await proposer.propose(brief) : [];
    logEvent(setting, roundEvent(setting, search, brief, batch, proposals.length));
    for (const [index, proposal] of proposals.entries()) {
      const id = `${module}-${brief.round}-${index + 1}`;
      candidates.push(await gateEarly(setting, { id, brief, proposer, batch }, proposal));
    }
  }
  const weighed = await weigh(setting, search, plan, candidates);
  return commit(setting, search, plan, candidates, weighed);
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

interface Slot {
  id: string;
  brief: Brief;
  proposer: Proposer;
  batch: readonly Trial[];
}

/** The static, review and live gates. A proposer that can repair its edit hears why it was stopped. */
async function gateEarly(setting: Setting, slot: Slot, proposal: Proposal, repairs = 0): Promise<Candidate> {
  const { id, brief, proposer, batch } = slot;
  const { module, harness: parent } = brief;
  const { passed, verdicts } = await earlyGates({
    lab: setting.lab,
    parent,
    proposal,
    module,
    tasks: allTasks(setting.splits),
    batch,
  });
  const reasons = passed ? [] : (verdicts.at(-1)?.reasons ?? []);
  const repaired = !passed && repairs < MAX_REPAIRS && (await proposer.repair?.(brief, proposal, reasons));
  if (repaired) return gateEarly(setting, slot, repaired, repairs + 1);

  const { title, rationale, edit, targets } = proposal;
  const finding = brief.findings.find(({ symptom }) => symptom === targets);
  const candidate: Candidate = {
    ...{ id, round: brief.round, proposer: proposer.name, title, rationale, edit, diff: diffOf(parent, edit) },
    ...{ finding: finding && summaryOf(finding), gates: verdicts, verdict: passed ? "pending" : "rejected", reasons },
  };
  if (!passed) recordRejection(setting, { module, branch: branchOf(module) }, candidate);
  return candidate;
}

/** The benefit gate. At a cap it settles for the evidence so far; after an outage the round is played again. */
async function weigh(
  { lab, splits }: Setting,
  search: Search,
  plan: RoundPlan,
  candidates: readonly Candidate[],
): Promise<BenefitResult> {
  const proposed = candidates.filter(({ verdict }) => verdict === "pending");
  const { base, perEdit, most } = plan.allowance;
  const allowance = Math.min(most, base + perEdit * proposed.length);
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
  const destination = { module: search.module, branch: branchOf(search.module), trailer: roundTrailer(search) };
  const candidates = new Map([...search.candidates, ...fresh].map((candidate) => [candidate.id, candidate]));
  let harness = harnessOf(search.harness);
  for (const decision of weighed.decisions) {
    const recorded = await recordDecision(
      setting,
      destination,
      candidates.get(decision.id) as Candidate,
      decision,
      harness,
    );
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

function summaryOf({ symptom, hook, summary, tasks }: Finding): RoundEvent["findings"][number] {
  return { symptom, hook, summary, tasks: tasks.length };
}
