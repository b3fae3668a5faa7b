import { editOf } from "../../gates/benefit/pool.ts";
import { type Hearing, type Judgement, judge } from "../../gates/judge.ts";
import { LIVE_TASKS } from "../../gates/live.ts";
import type { Proposal } from "../../gates/verdict.ts";
import { diffOf } from "../../kernel/harness/diff.ts";
import { applyEdits, editBetween, type Harness, harnessOf } from "../../kernel/harness/harness.ts";
import { sum, unique } from "../../kernel/support/collections.ts";
import { type Trial, tally } from "../../kernel/trial/trial.ts";
import { idsOf } from "../../measure/decide/ledger.ts";
import type { Finding } from "../../mining/detect/finding.ts";
import { MODULES, type ModuleName } from "../../modules/contract.ts";
import { type EditEvent, eventHead, type RoundEvent } from "../../workspace/log.ts";
import { mineBatch } from "../../workspace/mine.ts";
import { affordableRollouts, logEvent, type Setting } from "../../workspace/setting.ts";
import { allTasks } from "../../workspace/tasks.ts";
import { isShipped } from "../catalog/edits.ts";
import { rollOutBatch } from "./batch.ts";
import { closeInquiry, type Inquiry, openInquiry, proposalsOf } from "./inquiry.ts";
import { recordVerdict } from "./record.ts";
import { branchFor, type RoundPlan, roundTrailer, type Search, saveSearch, WARM_UP } from "./state.ts";
import { contenders, mustWait } from "./turns.ts";

/** Edits share their pairs, so more new ones than this add nothing to a round's allowance. */
const EDITS_PAID_FOR = 5;

interface Round extends Setting {
  search: Search;
  plan: RoundPlan;
  harness: Harness;
  /** One for each module that has had its turn to propose. */
  inquiries: Map<ModuleName | undefined, Inquiry>;
}

/** One round, which gives the search as it stands afterwards. Playing it again is free and does the same. */
export async function playRound(setting: Setting, search: Search, plan: RoundPlan): Promise<Search> {
  const round: Round = { ...setting, search, plan, harness: harnessOf(search.harness), inquiries: new Map() };
  const trials = await rollOutBatch(round, round.harness, plan);
  const findings = await mine(round, trials);
  const proposals = await propose(round, trials, findings);
  const judgement = await gate(round, trials, proposals);
  return commit(round, judgement);
}

/** The findings of each module that may still propose, most promising module first. */
async function mine(round: Round, batch: readonly Trial[]): Promise<Map<ModuleName, Finding[]>> {
  const { workspace, lab, splits, search, plan, harness } = round;
  const options = { batch, harness, train: splits.train, blind: workspace.config.evolve.blind };
  const findings = new Map<ModuleName, Finding[]>();
  for (const module of plan.last ? [] : contenders(search)) {
    findings.set(module, await mineBatch(workspace, { ...options, module, model: await lab.model("diagnoser") }));
  }
  return findings;
}

/** The modules take turns, while the round has room for more edits. */
async function propose(
  round: Round,
  batch: readonly Trial[],
  byModule: Map<ModuleName, Finding[]>,
): Promise<Proposal[]> {
  const { lab, search, plan, harness, inquiries } = round;
  const proposals: Proposal[] = [];
  for (const [module, findings] of byModule) {
    if (mustWait(search, module, unique(proposals.map((proposal) => proposal.module)).length)) continue;
    if (!claimTurn(round, proposals.length)) break;
    const inquiry = await openInquiry(round, search, plan, { module, batch, findings });
    inquiries.set(module, inquiry);
    const own = await proposalsOf(inquiry, search.name === WARM_UP);
    proposals.push(...own);
    logEvent(round, {
      ...eventHead(lab, `${search.id} ${module} round ${search.round + 1}`),
      ...tally(batch),
      type: "round",
      module,
      round: search.round + 1,
      harness: harness.hash,
      trials: batch.map(({ name }) => name),
      findings: inquiry.brief.findings.map(summaryOf),
      proposed: own.length,
    });
  }
  return proposals;
}

/** The edits of all modules wait in one pool. */
function gate(round: Round, batch: readonly Trial[], proposals: readonly Proposal[]): Promise<Judgement> {
  const { workspace, lab, splits, search, plan, harness, inquiries } = round;
  const { base, perEdit, most } = plan.allowance;
  const placeOf = (proposal: Proposal): number =>
    proposals.filter(({ module }) => module === proposal.module).indexOf(proposal) + 1;
  const hearing: Hearing = {
    lab,
    tasks: allTasks(splits),
    validation: splits.validation,
    base: harnessOf(search.base),
    earlier: search,
    batch: () => batch,
    allowance: (arrivals) =>
      Math.min(most - spentBefore(round, arrivals), base + perEdit * Math.min(arrivals, EDITS_PAID_FOR)),
    isLast: plan.last,
    bar: "search",
    blind: workspace.config.evolve.blind,
    idOf: (proposal) => `${proposal.module}-${search.round + 1}-${placeOf(proposal)}`,
    isShipped: (proposal) => isShipped(harness, proposal),
    repair(proposal, reasons) {
      const inquiry = inquiries.get(proposal.module);
      return inquiry?.proposers
        .find(({ name }) => name === proposal.author)
        ?.repair?.(inquiry.brief, proposal, reasons);
    },
  };
  return judge(hearing, proposals);
}

/** Logs each verdict, and commits those that change the harness to their modules' branches. */
async function commit(round: Round, { verdicts, pool }: Judgement): Promise<Search> {
  const { search, plan, inquiries } = round;
  const known = new Map(search.verdicts.map((verdict) => [verdict.id, verdict]));
  const kept = new Map(idsOf(search.pool.ledger.kept).map((id) => [id, editOf(search.pool, id)]));
  let { harness } = round;
  for (const verdict of verdicts) {
    const { id, edit, decision, module = MODULES[0] } = verdict;
    const stored = { ...(known.get(id) ?? notesOn(round, verdict)), ...verdict };
    known.set(id, stored);
    if (decision === "pending") continue;
    if (decision === "accepted") kept.set(id, edit);
    else kept.delete(id);
    const next = applyEdits(harnessOf(search.base), ...kept.values());
    await recordVerdict(round, stored, {
      branch: branchFor(search.name, module),
      change: editBetween(harness, next),
      trailer: roundTrailer(search),
    });
    harness = next;
  }
  const isFruitful = verdicts.some(({ decision }) => decision === "pending");
  const after: Search = {
    ...search,
    harness: harness.files,
    round: search.round + 1,
    turns: [
      ...search.turns,
      ...[...inquiries.values()].map(({ brief }) => ({ module: brief.module, round: brief.round })),
    ],
    seen: search.seen + plan.batch.length,
    idle: isFruitful ? 0 : search.idle + Number(!plan.last),
    settled: plan.last || (search.settled && !isFruitful),
    plan: undefined,
    verdicts: [...known.values()],
    pool,
  };
  for (const inquiry of inquiries.values()) await closeInquiry(round, inquiry, after);
  return after;
}

/** Half of the allowance is kept for evidence, whatever proposing costs. */
function claimTurn(round: Round, proposed: number): boolean {
  const { workspace, search, plan, inquiries } = round;
  const half = plan.allowance.most / 2;
  if (spentBefore(round, proposed) > half) return false;
  if (inquiries.size < plan.turns) return true;
  if (affordableRollouts(round) < half) return false;
  // The turn goes into the stored plan. After a kill less of the budget is left, and asking again could refuse it.
  saveSearch(workspace, { ...search, plan: { ...plan, turns: inquiries.size + 1 } });
  return true;
}

/** The rollouts that experiments took, and that the live gate takes for this many edits. */
function spentBefore({ inquiries }: Round, edits: number): number {
  return sum([...inquiries.values()].map(({ study }) => study.rollouts)) + LIVE_TASKS * edits;
}

/** What the log says of a new edit, beside its verdict. */
function notesOn(
  { search, harness, inquiries }: Round,
  { module, edit, targets }: Proposal,
): Pick<EditEvent, "round" | "diff" | "finding"> {
  const finding = inquiries.get(module)?.brief.findings.find(({ symptom }) => symptom === targets);
  return { round: search.round + 1, diff: diffOf(harness, edit), finding: finding && summaryOf(finding) };
}

function summaryOf({ symptom, hook, summary, tasks }: Finding): RoundEvent["findings"][number] {
  return { symptom, hook, summary, tasks: tasks.length };
}
