import { type EarlyVerdicts, earlyGates } from "../../gates/gates.ts";
import { diffOf } from "../../kernel/harness/diff.ts";
import { allFinished } from "../../kernel/support/collections.ts";
import { hashOf } from "../../kernel/support/hash.ts";
import type { Finding } from "../../mining/detect/finding.ts";
import type { RoundEvent } from "../../workspace/log.ts";
import type { Setting } from "../../workspace/setting.ts";
import { allTasks } from "../../workspace/tasks.ts";
import { isShipped } from "../catalog/edits.ts";
import { probesFor } from "../experiment/probes.ts";
import type { Proposal, Proposer } from "../propose/proposer.ts";
import type { Inquiry } from "./inquiry.ts";
import { recordEarlyVerdict } from "./record.ts";
import type { Candidate } from "./state.ts";

/** A proposal, and who may repair it. */
export interface Authored {
  proposal: Proposal;
  author: { name: string; repair?: Proposer["repair"] };
}

const MAX_REPAIRS = 2;

/** The proposers' edits and, in a warm-up, the probes. A copy of one that waits would only halve its evidence. */
export async function propose(
  { brief, study }: Inquiry,
  proposers: readonly Proposer[],
  isWarmUp: boolean,
): Promise<Authored[]> {
  const all: Authored[] = [];
  for (const author of brief.findings.length > 0 ? proposers : []) {
    all.push(...(await author.propose(brief)).map((proposal) => ({ proposal, author })));
  }
  const probes = isWarmUp ? await probesFor(study.setup.lab, brief, study.setup.trials) : [];
  all.push(...probes.map((proposal) => ({ proposal, author: { name: "warm-up" } })));
  const known = new Set(brief.tried.filter(({ verdict }) => verdict === "pending").map(({ edit }) => hashOf(edit)));
  return all.filter(({ proposal: { edit } }) => !known.has(hashOf(edit)) && known.add(hashOf(edit)));
}

/** The static, review and live gates, and then the screening of the edits that pass them. */
export async function gateEarly(
  setting: Setting,
  inquiry: Inquiry,
  proposals: readonly Authored[],
): Promise<Candidate[]> {
  const { module, round } = inquiry.brief;
  const candidates: Candidate[] = [];
  // Repairs draw on the shared experiments, so only the first checks overlap.
  const checks = await allFinished(proposals.map((authored) => check(setting, inquiry, authored)));
  for (const [index, checked] of checks.entries()) {
    const candidate = await candidateOf(setting, inquiry, `${module}-${round}-${index + 1}`, checked);
    if (candidate.verdict === "rejected") recordEarlyVerdict(setting, module, candidate);
    candidates.push(candidate);
  }
  // The catalog's edits are known to be sane, so they go straight to the benefit gate.
  const passed = candidates.filter(({ verdict, proposer }) => verdict === "pending" && proposer !== "catalog");
  if (passed.length < 2) return candidates;
  const screened = await inquiry.study.screen(passed);
  return candidates.map((candidate) => {
    const { setAside, summary } = screened.find(({ proposal }) => proposal === candidate) ?? {};
    if (!setAside) return candidate;
    const reasons = [`Under-explored: set aside in screening. ${setAside} ${summary}`];
    const gates = [...candidate.gates, { gate: "benefit" as const, passed: false, reasons }];
    const undecided: Candidate = { ...candidate, gates, verdict: "undecided", reasons };
    recordEarlyVerdict(setting, module, undecided);
    return undecided;
  });
}

export function summaryOf({ symptom, hook, summary, tasks }: Finding): RoundEvent["findings"][number] {
  return { symptom, hook, summary, tasks: tasks.length };
}

async function check({ splits }: Setting, { study }: Inquiry, authored: Authored): Promise<Authored & EarlyVerdicts> {
  const { lab, module, parent, trials: batch, blind } = study.setup;
  const { proposal, author } = authored;
  const subject = { parent, proposal, module, isShipped: isShipped(parent, proposal.edit, author.name) };
  return {
    ...authored,
    ...(await earlyGates({ ...subject, lab, tasks: allTasks(splits), batch, blind })),
  };
}

/** An author that can repair its edit hears why it was stopped. */
async function candidateOf(
  setting: Setting,
  inquiry: Inquiry,
  id: string,
  { proposal, author, passed, verdicts, identical }: Authored & EarlyVerdicts,
  repairs = 0,
): Promise<Candidate> {
  const { brief, study } = inquiry;
  const reasons = passed ? [] : (verdicts.at(-1)?.reasons ?? []);
  const repaired = !passed && repairs < MAX_REPAIRS && (await author.repair?.(brief, proposal, reasons));
  if (repaired) {
    return candidateOf(
      setting,
      inquiry,
      id,
      await check(setting, inquiry, { proposal: repaired, author }),
      repairs + 1,
    );
  }

  study.predict(proposal);
  const { title, rationale, edit, targets } = proposal;
  const finding = brief.findings.find(({ symptom }) => symptom === targets);
  return {
    ...{
      id,
      round: brief.round,
      proposer: author.name,
      title,
      rationale,
      edit,
      diff: diffOf(study.setup.parent, edit),
    },
    ...{ finding: finding && summaryOf(finding), gates: verdicts, verdict: passed ? "pending" : "rejected", reasons },
    identical,
  };
}
