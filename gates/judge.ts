import { applyEdits, type Harness } from "../kernel/harness/harness.ts";
import { loadProblem } from "../kernel/harness/load.ts";
import { allFinished } from "../kernel/support/collections.ts";
import { InputError } from "../kernel/support/errors.ts";
import type { Task } from "../kernel/task/task.ts";
import type { Trial } from "../kernel/trial/trial.ts";
import { type Budget, BudgetError } from "../measure/budget.ts";
import type { Decision } from "../measure/decide/evidence.ts";
import type { Lab } from "../measure/lab.ts";
import { coarseVerdict, describeDecision } from "./benefit/describe.ts";
import { weighEdits } from "./benefit/gate.ts";
import { keptHarness, newPool, type Pool } from "./benefit/pool.ts";
import { liveGate } from "./live.ts";
import { atMergeBar, withoutClashes } from "./merge-bar.ts";
import { reviewGate } from "./review.ts";
import { silentRemovals, type Witness } from "./silent.ts";
import { staticGate } from "./static.ts";
import { type Check, NoVerdictError, type Proposal, type Verdict } from "./verdict.ts";

/** What the gates judge by. */
export interface Hearing {
  lab: Lab;
  /** Of every split. The code may name none of them. */
  tasks: readonly Task[];
  validation: readonly Task[];
  /** What the pool's edits apply to. The proposals were made against it, with the edits that the pool keeps. */
  base: Harness;
  /** The evidence so far, and the verdicts on the edits that it is about. Left out, there is none. */
  earlier?: { pool: Pool; verdicts: readonly Verdict[] };
  /** Trials of the proposals' parent on training tasks. It is called only for an edit that passes review. */
  batch(): Promise<readonly Trial[]> | readonly Trial[];
  /** The rollouts that the benefit gate may spend, given how many edits have come as far as it. */
  allowance(arrivals: number): number;
  /** A tighter budget for the benefit gate alone. */
  benefitBudget?: Budget;
  /** Decide every edit, since no more evidence will come. */
  isLast: boolean;
  /** `merge` is stricter about a gain, and lets code go if nothing is lost. */
  bar: "search" | "merge";
  /** Withholds the message of a crash, which can quote a task. */
  blind?: boolean;
  /** Trials of other harnesses, which can show that taking a change back makes no difference. */
  witnesses?: readonly Witness[];
  idOf(proposal: Proposal, index: number): string;
  /** Whether the edit is Lorimer's own work, which no model reviews. */
  isShipped(proposal: Proposal): boolean;
  /** A new version of an edit that was stopped before the benefit gate, if its author can write one. */
  repair?(proposal: Proposal, reasons: readonly string[]): Promise<Proposal | undefined> | undefined;
}

export interface Judgement {
  /** Each proposal's verdict from the first three gates, and then the benefit gate's decisions as they were made. */
  verdicts: Verdict[];
  pool: Pool;
  /** Set if a cap cut the benefit gate short. A last hearing has then settled for the evidence so far. */
  cutShort?: BudgetError;
}

const MAX_REPAIRS = 2;

/** The only way to a verdict: the four gates, cheapest first. An outage throws `StoppedError`, and judges nothing. */
export async function judge(hearing: Hearing, proposals: readonly Proposal[]): Promise<Judgement> {
  const { pool = newPool(), verdicts: earlier = [] } = hearing.earlier ?? {};
  const parent = keptHarness(pool, hearing.base);
  const silent = await silentRemovals(hearing, parent, proposals);
  const checked = await allFinished(
    proposals.map((proposal, index) =>
      checkEarly(hearing, parent, proposal, hearing.idOf(proposal, index), silent.get(proposal)),
    ),
  );
  // Repairs draw on shared experiments, so they take turns.
  const fresh: Verdict[] = [];
  for (const verdict of checked) fresh.push(await repaired(hearing, parent, verdict));

  const { decisions, ...weighed } = await weigh(hearing, pool, fresh);
  const known = new Map([...earlier, ...fresh].map((verdict) => [verdict.id, verdict]));
  const decided = decisions.map((decision) => decidedBy(hearing, known.get(decision.id) as Verdict, decision));
  const verdicts = [...fresh, ...decided];
  return { ...weighed, verdicts: hearing.bar === "merge" ? await withoutClashes(parent, verdicts) : verdicts };
}

/** `silentIn` is how many trials replay identically without the change that the proposal takes back, if all do. */
async function checkEarly(
  hearing: Hearing,
  parent: Harness,
  proposal: Proposal,
  id: string,
  silentIn?: number,
): Promise<Verdict> {
  const gates: Check[] = [];
  const soFar = (identical = false): Verdict => {
    const stop = gates.find(({ passed }) => !passed);
    return { ...proposal, id, gates, identical, decision: stop ? "rejected" : "pending", reasons: stop?.reasons ?? [] };
  };
  const passes = (check: Check): boolean => gates.push(check) > 0 && check.passed;

  // The base's own code is not on trial. It need only load.
  if (proposal.restoresBase) {
    const problem = await loadProblem(applyEdits(parent, proposal.edit));
    if (!passes({ gate: "static", passed: !problem, reasons: [problem ?? "It loads."] }) || !silentIn) return soFar();
    gates.push({ gate: "live", passed: true, reasons: [`${silentIn} trials replay identically without it`] });
    return { ...soFar(true), decision: "accepted" };
  }
  if (!passes(await staticGate({ ...proposal, parent, tasks: hearing.tasks }))) return soFar();
  if (!passes(await review(hearing, parent, proposal))) return soFar();
  const { identical, ...live } = await liveGate({
    ...hearing,
    parent,
    edit: proposal.edit,
    trials: await hearing.batch(),
  });
  gates.push(live);
  return soFar(identical);
}

async function review({ lab, isShipped }: Hearing, parent: Harness, proposal: Proposal): Promise<Check> {
  if (isShipped(proposal))
    return { gate: "review", passed: true, reasons: ["It is Lorimer's own edit, so no model read it."] };
  const model = await lab.model("reviewer");
  if (!model && !lab.solver.simulated) {
    throw new InputError("With a real solver, a model must review each edit. Set a reviewer model in lorimer.toml.");
  }
  const { title, rationale, edit } = proposal;
  return reviewGate({ parent, proposal: { title, rationale, edit }, model });
}

async function repaired(hearing: Hearing, parent: Harness, first: Verdict): Promise<Verdict> {
  let verdict = first;
  for (let repairs = 0; verdict.decision === "rejected" && repairs < MAX_REPAIRS; repairs++) {
    const proposal = await hearing.repair?.(verdict, verdict.reasons);
    if (!proposal) break;
    verdict = await checkEarly(hearing, parent, proposal, verdict.id);
  }
  return verdict;
}

/** At a cap, a last hearing settles for the evidence so far. After an outage it must be held again. */
async function weigh(
  hearing: Hearing,
  before: Pool,
  fresh: readonly Verdict[],
): Promise<Omit<Judgement, "verdicts"> & { decisions: Decision[] }> {
  const { lab, benefitBudget, validation: tasks, base, isLast: last } = hearing;
  const proposed = fresh.filter(({ decision }) => decision === "pending");
  const round = { lab: benefitBudget ? lab.within(benefitBudget) : lab, tasks, base, last };
  const { pool, decisions, stopped } = await weighEdits(before, {
    ...round,
    proposed,
    allowance: hearing.allowance(proposed.length),
  });
  if (stopped && !(stopped instanceof BudgetError)) throw new NoVerdictError("benefit", stopped);
  if (!stopped || !last) return { pool, decisions, cutShort: stopped };
  const settled = await weighEdits(pool, { ...round, proposed: [], allowance: 0 });
  return { pool: settled.pool, decisions: [...decisions, ...settled.decisions], cutShort: stopped };
}

function decidedBy({ bar }: Hearing, before: Verdict, made: Decision): Verdict {
  const [usual = "", ...figures] = describeDecision(made);
  const { decision = made.verdict, why } = (bar === "merge" && atMergeBar(before, made)) || {};
  const benefit: Check = {
    gate: "benefit",
    passed: decision === "accepted",
    reasons: [why ? `${decision}: ${why}` : usual, ...figures],
  };
  const gates = [...before.gates.filter(({ gate }) => gate !== "benefit"), benefit];
  return { ...before, decision, gates, reasons: [coarseVerdict(made)], evidence: made.evidence };
}
