import { harnessWith } from "../../gates/benefit/pool.ts";
import { Testbed } from "../../gates/benefit/testbed.ts";
import { type Hearing, type Judgement, judge } from "../../gates/judge.ts";
import type { Proposal } from "../../gates/verdict.ts";
import { diffOf } from "../../kernel/harness/diff.ts";
import { editBetween, type Harness, harnessOf } from "../../kernel/harness/harness.ts";
import { allFinished } from "../../kernel/support/collections.ts";
import { type Trial, tally } from "../../kernel/trial/trial.ts";
import { RULE } from "../../measure/decide/constants.ts";
import { idsIn } from "../../measure/decide/pool.ts";
import type { Witness } from "../../measure/replay.ts";
import type { Finding } from "../../mining/detect/finding.ts";
import { MODULES, type ModuleName } from "../../modules/contract.ts";
import { type EditEvent, eventHead, type RoundEvent } from "../../workspace/log.ts";
import { mineBatch } from "../../workspace/mine.ts";
import { logEvent, type Setting } from "../../workspace/setting.ts";
import { allTasks } from "../../workspace/tasks.ts";
import { isShipped } from "../catalog/edits.ts";
import { Agenda } from "../propose/agenda.ts";
import type { Played } from "./advance.ts";
import { closeInquiry, type Inquiry, openInquiry, proposalsOf } from "./inquiry.ts";
import { commitPlans } from "./plans.ts";
import { recordVerdict } from "./record.ts";
import { describeWaiting, waitingIn } from "./standing.ts";
import { branchFor, type RoundPlan, roundTrailer, type Search, WARM_UP } from "./state.ts";
import { seatsFor } from "./turns.ts";

interface Round extends Setting {
  search: Search;
  plan: RoundPlan;
  harness: Harness;
  /** The training trials of the pairs that had finished when it began, oldest first. */
  witnesses: readonly Witness[];
  /** One for each module that has had its turn to propose. */
  inquiries: Map<ModuleName | undefined, Inquiry>;
}

/** One round: pairs run while the proposers work on the pairs before them. Playing it again is free and does the same. */
export async function playRound(setting: Setting, search: Search, plan: RoundPlan): Promise<Played> {
  const { workspace, lab, splits } = setting;
  const [base, harness, tasks] = [harnessOf(search.base), harnessOf(search.harness), allTasks(splits)];
  const training = new Set(splits.train.map(({ name }) => name));
  const witnesses = await new Testbed(lab, search.pool, base, tasks).witnesses(training);
  const round: Round = { ...setting, search, plan, harness, witnesses, inquiries: new Map() };
  const { asked } = plan;
  const places = new Map<ModuleName | undefined, number>();
  const hearing: Hearing = {
    lab,
    tasks,
    validation: splits.validation,
    base,
    earlier: search,
    batch: () => witnesses,
    meanwhile: asked ? undefined : plan,
    afterwards: asked && { rollouts: asked.rollouts, concurrency: workspace.config.concurrency, focus: [asked.id] },
    trusted: asked?.keep ? asked.id : undefined,
    isLast: plan.isLast,
    bar: "search",
    blind: workspace.config.evolve.blind,
    idOf({ module }) {
      places.set(module, (places.get(module) ?? 0) + 1);
      return `${module}-${search.round + 1}-${places.get(module)}`;
    },
    isShipped: (proposal) => isShipped(harness, proposal),
    repair(proposal, reasons) {
      const inquiry = round.inquiries.get(proposal.module);
      const author = inquiry?.proposers.find(({ name }) => name === proposal.author);
      return inquiry && author?.repair?.(inquiry.brief, proposal, reasons);
    },
  };
  const judgement = await judge(hearing, () => propose(round));
  return { search: await commit(round, judgement), isCutShort: judgement.isCutShort };
}

/** The modules take turns to mine the latest trials, so that they share its diagnoses, and then propose at once. */
async function propose(round: Round): Promise<Proposal[]> {
  const { workspace, lab, splits, search, plan, harness, witnesses, inquiries } = round;
  const { batch_tasks, attempts, blind, idea } = workspace.config.evolve;
  const trials = witnesses.map(({ trial }) => trial);
  const recent = Math.max(batch_tasks * attempts, plan.edits * RULE.tracesPerEdit);
  const [earlier, batch] = [trials.slice(0, -recent), trials.slice(-recent)];
  const seats =
    idea && plan.edits > 0 ? search.modules.map((module) => [module, 1] as const) : [...seatsFor(search, plan.edits)];
  for (const [module, wanted] of seats) {
    const model = await lab.model("diagnoser");
    const findings = await mineBatch(workspace, { batch, earlier, harness, train: splits.train, blind, module, model });
    const turn = { module, wanted, findings, witnesses: witnesses.slice(-recent), left: plan.left / seats.length };
    inquiries.set(module, await openInquiry(round, search, turn));
  }
  const turns = [...inquiries.values()];
  const agenda = turns.length > 1 ? new Agenda() : undefined;
  const proposals = await allFinished(turns.map((inquiry) => proposalsOf(inquiry, search.name === WARM_UP, agenda)));
  for (const [index, inquiry] of turns.entries()) logTurn(round, inquiry, batch, proposals[index]?.length ?? 0);
  return proposals.flat();
}

function logTurn(round: Round, { brief }: Inquiry, batch: readonly Trial[], proposed: number): void {
  const { module, findings, harness } = brief;
  logEvent(round, {
    ...eventHead(round.lab, `${round.search.id} ${module} round ${brief.round}`),
    ...tally(batch),
    type: "round",
    module,
    round: brief.round,
    harness: harness.hash,
    trials: batch.map(({ name }) => name),
    findings: findings.map(summaryOf),
    proposed,
  });
}

/** Logs each verdict, and commits those that change the harness to their modules' branches. */
async function commit(round: Round, { verdicts, pool, isCutShort, isScreened }: Judgement): Promise<Search> {
  const { search, plan } = round;
  const known = new Map(search.verdicts.map((verdict) => [verdict.id, verdict]));
  const kept = new Set(idsIn(search.pool, "kept"));
  let { harness } = round;
  for (const verdict of verdicts) {
    const { id, decision, module = MODULES[0] } = verdict;
    const stored = { ...(known.get(id) ?? notesOn(round, verdict)), ...verdict };
    known.set(id, stored);
    if (decision === "pending") continue;
    if (decision === "accepted") kept.add(id);
    else kept.delete(id);
    const next = harnessWith(pool, harnessOf(search.base), [...kept]);
    await recordVerdict(round, stored, {
      branch: branchFor(search.name, module),
      change: editBetween(harness, next),
      trailer: roundTrailer(search),
    });
    harness = next;
  }
  // Turns that a cap stopped are had again, for free as far as they went, once it is raised.
  const inquiries = isScreened ? [...round.inquiries.values()] : [];
  const after: Search = {
    ...search,
    harness: harness.files,
    round: search.round + Number(inquiries.length > 0),
    turns: [...search.turns, ...inquiries.map(({ brief }) => ({ module: brief.module, round: brief.round }))],
    mined: search.mined + (inquiries.length > 0 ? plan.edits * RULE.tracesPerEdit : 0),
    settled: plan.isLast || isCutShort,
    plan: undefined,
    verdicts: [...known.values()],
    pool,
  };
  for (const inquiry of inquiries) await closeInquiry(round, inquiry, after);
  if (after.settled && search.name !== WARM_UP) await commitPlans(round.workspace, after);
  const waiting = after.settled ? [] : waitingIn(after);
  if (waiting.length > 0) round.onNote?.(describeWaiting(waiting));
  return after;
}

/** What the log says of a new edit, beside its verdict. */
function notesOn(
  { search, harness, inquiries }: Round,
  { module, edit, targets }: Proposal,
): Pick<EditEvent, "round" | "diff" | "finding"> {
  const finding = inquiries.get(module)?.brief.findings.find(({ symptom }) => symptom === targets);
  return {
    round: search.round + 1,
    diff: diffOf(harness, edit),
    finding: finding && { ...summaryOf(finding), citations: finding.citations },
  };
}

function summaryOf({ symptom, hook, summary, tasks }: Finding): RoundEvent["findings"][number] {
  return { symptom, hook, summary, tasks: tasks.length };
}
