import { unique } from "../../../kernel/support/collections.ts";
import type { Symptom } from "../../../mining/detect/finding.ts";
import { type Entry, type EntryOf, ofType } from "./entries.ts";

/** What one module's entries add up to. Nothing here is stored, so it cannot drift from them. */
export interface LedgerReview {
  failures: FailureClass[];
  predictions: ScoredPrediction[];
  /** Of the predicted fixes that were put to a test, how many came true. */
  fixes: { tested: number; cameTrue: number };
  lessons: (EntryOf<"lesson"> & { withdrawn?: string })[];
}

export interface FailureClass {
  symptom: Symptom;
  /** It has `vanished` only if tasks that showed it were rolled out again. */
  course: "new" | "persists" | "vanished" | "returned";
  rounds: number[];
  tasks: string[];
}

export interface ScoredPrediction extends EntryOf<"prediction"> {
  /** By task, for those that were put to a test. */
  cameTrue: Record<string, boolean>;
  /** Whether the symptom had gone when its tasks first ran with the edit in force. Left out until they have. */
  symptomGone?: boolean;
}

/** One round's training rollouts, and the symptoms that were seen in them. */
type Batch = EntryOf<"observation"> & { diagnoses: EntryOf<"diagnosis">[] };

export function reviewLedger(entries: readonly Entry[]): LedgerReview {
  const observations = ofType(entries, "observation");
  const seen = ofType(entries, "diagnosis").filter(({ basis }) => basis === "observed");
  const batches = observations
    .filter(({ source }) => source === "batch")
    .map((batch) => ({ ...batch, diagnoses: seen.filter(({ round }) => round === batch.round) }));
  const failures = unique(seen.map(({ symptom }) => symptom)).map((symptom) => courseOf(symptom, batches));
  const predictions = ofType(entries, "prediction").map((prediction) => scored(prediction, observations, batches));
  const tests = predictions.flatMap(({ cameTrue }) => Object.values(cameTrue));
  const lessons = ofType(entries, "lesson").map((lesson) => ({
    ...lesson,
    withdrawn:
      ofType(entries, "withdrawal").find((entry) => entry.lesson === lesson.id)?.text ?? contradiction(lesson, batches),
  }));
  return { failures, predictions, fixes: { tested: tests.length, cameTrue: tests.filter(Boolean).length }, lessons };
}

function courseOf(symptom: Symptom, batches: readonly Batch[]): FailureClass {
  const failure: FailureClass = { symptom, course: "new", rounds: [], tasks: [] };
  for (const batch of batches) {
    const tasks = tasksShowing(batch, symptom);
    if (tasks.length > 0) {
      if (failure.rounds.length > 0) failure.course = failure.course === "vanished" ? "returned" : "persists";
      failure.rounds.push(batch.round);
      failure.tasks = unique([...failure.tasks, ...tasks]);
    } else if (isGone(batch, symptom, failure.tasks)) failure.course = "vanished";
  }
  return failure;
}

function scored(
  prediction: EntryOf<"prediction">,
  observations: readonly EntryOf<"observation">[],
  batches: readonly Batch[],
): ScoredPrediction {
  const { edit, symptom, fixes, round } = prediction;
  const tests = observations.filter((observation) => observation.round >= round && observation.edits.includes(edit));
  const cameTrue = fixes.flatMap((task) => {
    const first = tests.find(({ passed }) => task in passed);
    return first ? [[task, first.passed[task] === true] as const] : [];
  });
  const origin = batches.find((batch) => batch.round === round);
  const tasks = origin && symptom ? tasksShowing(origin, symptom) : [];
  const gone = batches.flatMap((batch) =>
    symptom && batch.edits.includes(edit) ? (isGone(batch, symptom, tasks) ?? []) : [],
  );
  return { ...prediction, cameTrue: Object.fromEntries(cameTrue), symptomGone: gone[0] };
}

function contradiction({ round, scope }: EntryOf<"lesson">, batches: readonly Batch[]): string | undefined {
  const expectsGone = scope.expects === "gone";
  const against = batches.find(
    (batch) => batch.round > round && isGone(batch, scope.symptom, scope.tasks) === !expectsGone,
  );
  return against && `Round ${against.round} ${expectsGone ? "showed" : "did not show"} ${scope.symptom} in its scope.`;
}

/** Gives `undefined` if the batch ran none of the tasks, and so says nothing of them. */
function isGone(batch: Batch, symptom: Symptom, tasks: readonly string[]): boolean | undefined {
  const rerun = tasks.filter((task) => task in batch.passed);
  return rerun.length === 0 ? undefined : !tasksShowing(batch, symptom).some((task) => rerun.includes(task));
}

function tasksShowing({ diagnoses }: Batch, symptom: Symptom): string[] {
  return diagnoses.filter((diagnosis) => diagnosis.symptom === symptom).flatMap(({ tasks }) => tasks);
}

const LATEST = 12;

/** One module's ledger, as Markdown lines for a person or a proposer. */
export function describeLedger(entries: readonly Entry[], latest = LATEST): string[] {
  const { failures, predictions, fixes, lessons } = reviewLedger(entries);
  const score = fixes.tested > 0 ? ` (${fixes.cameTrue} of ${fixes.tested} tested fixes came true)` : "";
  const sections = {
    "Failure classes": failures.map(
      ({ symptom, course, rounds }) => `${symptom}: ${course} (seen in round ${rounds.join(", ")})`,
    ),
    [`Predictions${score}`]: predictions.map(describePrediction),
    Observations: entries.flatMap((entry) =>
      entry.type === "observation" ? `${entry.id}, round ${entry.round}, ${entry.source}: ${entry.text}` : [],
    ),
    Lessons: lessons.map(({ id, text, scope, evidence, withdrawn }) =>
      withdrawn
        ? `${id}, WITHDRAWN: ${text} Why: ${withdrawn}`
        : `${id}: ${text} (expects ${scope.symptom} ${scope.expects} in ${scope.tasks.join(", ")}; from ${evidence.join(", ")})`,
    ),
  };
  return Object.entries(sections).flatMap(([heading, lines]) =>
    lines.length === 0 ? [] : [`${heading}:`, ...lines.slice(-latest).map((line) => `- ${line.replace(/\s+/g, " ")}`)],
  );
}

function describePrediction({ round, title, text, symptom, fixes, cameTrue, symptomGone }: ScoredPrediction): string {
  const results = fixes.map(
    (task) => `${task} ${task in cameTrue ? (cameTrue[task] ? "passed" : "still failed") : "untested"}`,
  );
  if (symptomGone !== undefined) results.push(`${symptom} ${symptomGone ? "went" : "stayed"}`);
  return `round ${round}, "${title}": ${text} [${results.join("; ") || "untested"}]`;
}
