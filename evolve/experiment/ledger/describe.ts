import type { Entry } from "./entries.ts";
import { reviewLedger, type ScoredPrediction } from "./review.ts";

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
