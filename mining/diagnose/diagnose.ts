import { existsSync } from "node:fs";
import { join } from "node:path";
import pLimit from "p-limit";
import { z } from "zod";
import type { Harness } from "../../kernel/harness/harness.ts";
import type { Model } from "../../kernel/model/model.ts";
import { allFinished, groupBy, unique } from "../../kernel/support/collections.ts";
import { readJsonIfSound, writeJson } from "../../kernel/support/files.ts";
import type { Progress } from "../../kernel/support/format.ts";
import { hashOf } from "../../kernel/support/hash.ts";
import { type Finding, fewCitations, firstOfEachTask, type RankedFinding } from "../detect/finding.ts";
import type { Search } from "../lookup/lookup.ts";
import { troubleOf } from "../lookup/passages.ts";
import { latest } from "../pairs/buckets.ts";
import type { Survey } from "../pairs/survey.ts";
import type { Store } from "../store/store.ts";
import type { TrialSummary } from "../store/summary.ts";
import { excerpt } from "../trace/trace.ts";
import { askForClaims, checkedFinding, claimSchema, type Question } from "./ask.ts";
import type { Case, Traces } from "./digest.ts";

export interface Diagnoser {
  model: Model;
  /** Over the trials that are being mined. */
  similarTrials?: Search;
  /** Whether a case of this trial is worth paying for. Other cases count if they were diagnosed before. */
  asksAbout?: (trial: TrialSummary) => boolean;
  /** What the tests said of a trial and which files it wrote, where that may be shown. */
  gradingOf?: (trial: TrialSummary) => string | undefined;
  /** The most cases to ask about. */
  maxCases: number;
}

const diagnosisSchema = z.object({
  format: z.literal(1),
  /** The other tasks that the model saw something of. */
  saw: z.array(z.string()),
  claims: z.array(claimSchema),
});
type Diagnosis = z.infer<typeof diagnosisSchema>;

const AT_ONCE = 4;
const SIMILAR = 3;
/** A success of fewer steps has too little to save to pay for a diagnosis. */
const FEWEST_TO_WASTE = 3;
/** What one diagnosis says is at stake in its task, on the scale of the detectors' scores. */
const TASK_SHARE = { failure: 0.5, waste: 0.1 };

/** Asks a model about each case, keeps its answers, checks their citations, and clusters what holds by function. */
export async function diagnose(
  store: Store,
  surveys: readonly Survey[],
  diagnoser: Diagnoser,
  { harness, progress }: { harness?: Harness; progress?: Progress },
): Promise<RankedFinding[]> {
  const cases = casesOf(surveys);
  const asked = new Set(
    cases
      .filter((one) => Object.values(one.rollouts).some((trial) => diagnoser.asksAbout?.(trial) ?? true))
      .slice(0, diagnoser.maxCases),
  );
  const visible = new Set(surveys.map(({ bucket }) => bucket.task));
  const failures = surveys.flatMap(({ bucket }) => bucket.failed);
  const [limit, searching] = [pLimit(AT_ONCE), pLimit(1)];
  let done = 0;

  async function findingsOf(one: Case): Promise<Finding[]> {
    const path = join(
      store.dir,
      "diagnoses",
      `${hashOf(diagnoser.model.info.hash, one.rollouts.failure?.id, one.rollouts.success?.id)}.json`,
    );
    const stored = readJsonIfSound(path, diagnosisSchema);
    const isDamaged = !stored && existsSync(path);
    let diagnosis = stored?.saw.every((task) => visible.has(task)) ? stored : undefined;
    if (!diagnosis && !isDamaged && !asked.has(one)) return [];
    const traces: Traces = Object.fromEntries(
      Object.entries(one.rollouts).map(([side, trial]) => [side, store.trace(trial)]),
    );
    const question = { one, traces, harness: one.rollouts[one.subject]?.origin === "own" ? harness : undefined };
    if (!diagnosis) {
      const similar = await searching(() => similarFailures(question, diagnoser, store, failures));
      const grading = one.rollouts.failure && diagnoser.gradingOf?.(one.rollouts.failure);
      const background = similar.map(({ text }) => text);
      const claims = await askForClaims(diagnoser.model, { ...question, grading, similar: background });
      diagnosis = { format: 1, saw: similar.map(({ task }) => task), claims } satisfies Diagnosis;
      writeJson(path, diagnosis);
    }
    if (asked.has(one)) progress?.("Diagnosing", ++done, asked.size);
    return diagnosis.claims.flatMap((claim) => checkedFinding(claim, question) ?? []);
  }

  return clustered((await allFinished(cases.map((one) => limit(() => findingsOf(one))))).flat());
}

async function similarFailures(
  { one, traces }: Omit<Question, "similar">,
  { similarTrials }: Diagnoser,
  store: Store,
  failures: readonly TrialSummary[],
): Promise<{ task: string; text: string }[]> {
  if (!similarTrials || !one.rollouts.failure) return [];
  const hits = await similarTrials(troubleOf(one.rollouts.failure, traces.failure ?? []), {
    limit: 4 * SIMILAR,
    // Words are weighed by all that the index holds, and a resumed round must ask the same question again.
    by: "exact",
    keep: ({ task, outcome }) => task !== one.task && outcome === "failed",
  });
  const oneEach = firstOfEachTask(hits);
  return oneEach.slice(0, SIMILAR).flatMap(({ trial: name, task }) => {
    const trial = failures.find((failure) => failure.name === name);
    return trial ? { task, text: excerpt(troubleOf(trial, store.trace(trial)), 700) } : [];
  });
}

/** One finding for each function and basis, in the words of the symptom that most tasks show. */
function clustered(findings: readonly Finding[]): RankedFinding[] {
  const clusters = groupBy(findings, ({ hook, mechanism, basis, symptom }) =>
    [hook, mechanism, basis, symptom === "wasted-steps"].join(),
  );
  return [...clusters.values()].map((cluster) => {
    const commonestFirst = [...groupBy(cluster, ({ symptom }) => symptom).values()]
      .sort((a, b) => b.length - a.length)
      .flat();
    const first = commonestFirst[0] as Finding;
    const tasks = unique(cluster.flatMap((finding) => finding.tasks)).sort();
    const citations = fewCitations(commonestFirst.flatMap((finding) => finding.citations));
    return {
      ...first,
      tasks,
      citations,
      score: tasks.length * (first.symptom === "wasted-steps" ? TASK_SHARE.waste : TASK_SHARE.failure),
    };
  });
}

/** One case a bucket, the most telling first: close pairs, then lone failures, then successes that waste steps. */
export function casesOf(surveys: readonly Survey[]): Case[] {
  const paired = surveys.filter(({ pair }) => pair).sort((a, b) => (b.pair?.closeness ?? 0) - (a.pair?.closeness ?? 0));
  const rest = surveys.filter(({ pair }) => !pair);
  return [...paired.map(pairCase), ...rest.flatMap(failureCase), ...rest.flatMap(wasteCase)];
}

function pairCase({ bucket, pair }: Survey): Case {
  const failure = bucket.failed.find(({ name }) => name === pair?.failure);
  const success = [...bucket.passed, ...bucket.borrowed].find(({ name }) => name === pair?.success);
  return { task: bucket.task, subject: "failure", rollouts: { failure, success }, parting: pair?.parting };
}

function failureCase({ bucket, evidence }: Survey): Case[] {
  const traced = evidence.failures.filter(({ turns }) => turns > 0).map(({ trial }) => trial);
  return latest(traced, 1).map((failure) => ({ task: bucket.task, subject: "failure", rollouts: { failure } }));
}

function wasteCase({ bucket, evidence }: Survey): Case[] {
  if (bucket.failed.length > 0) return [];
  const [longest, ...others] = evidence.successes.toSorted((a, b) => b.turns - a.turns);
  if (!longest || longest.turns < FEWEST_TO_WASTE) return [];
  const wasteful =
    [...longest.signals.keys()].some(({ waste }) => waste) || others.some(({ turns }) => 2 * turns < longest.turns);
  return wasteful ? [{ task: bucket.task, subject: "success", rollouts: { success: longest.trial } }] : [];
}
