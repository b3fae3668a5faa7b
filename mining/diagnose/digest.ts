import { unique } from "../../kernel/support/collections.ts";
import { counted } from "../../kernel/support/format.ts";
import { profileOf } from "../detect/detect.ts";
import type { Pair } from "../pairs/buckets.ts";
import type { TrialSummary } from "../store/summary.ts";
import { actionOf, agentSteps, excerpt, instructionOf, type Step } from "../trace/trace.ts";

export type Side = "failure" | "success";

/** What one diagnosis is about: a pair, a failure alone, or a wasteful success alone. */
export interface Case {
  task: string;
  subject: Side;
  rollouts: Partial<Record<Side, TrialSummary>>;
  parting?: Pair["parting"];
}

export type Traces = Partial<Record<Side, Step[]>>;

const OUTLINE_STEPS = 50;
const PART_CHARACTERS = 400;

/** The task, each rollout in outline, and the steps around the parting point and at the end. Under 47,000 characters. */
export function digestOf(one: Case, traces: Traces, similar: readonly string[], grading?: string): string {
  const sides = (["failure", "success"] as const).flatMap((side) => {
    const [trial, steps] = [one.rollouts[side], traces[side]];
    return trial && steps ? sideOf(side, trial, steps, one.parting?.[side]) : [];
  });
  return [
    `# Task\n\n${excerpt(instructionOf(traces[one.subject] ?? []), 2500)}`,
    questionOf(one),
    ...sides,
    ...(grading ? [`# How the failure was graded (it cannot be cited)\n\n${grading}`] : []),
    ...(similar.length > 0
      ? [
          "# Similar failures on other tasks (background; they cannot be cited)",
          ...similar.map((text, index) => `## Task ${index + 1}\n${text}`),
        ]
      : []),
  ].join("\n\n");
}

function questionOf({ rollouts, parting, subject }: Case): string {
  if (subject === "success") return "Every rollout passed. Where did this one waste steps?";
  if (!rollouts.success) return "Every rollout failed. Why did this one?";
  const other =
    rollouts.success.agent === rollouts.failure?.agent ? "" : " The success ran under a harness with other edits.";
  const where = parting
    ? ` They part at step ${parting.failure} of the failure and step ${parting.success} of the success.`
    : "";
  return `One rollout passed and one failed.${other}${where} What made the difference?`;
}

function sideOf(side: Side, trial: TrialSummary, steps: readonly Step[], parting: number | undefined): string {
  const turns = agentSteps(steps);
  const signals = [...profileOf(trial, steps).signals];
  const focus = parting ?? signals[0]?.[1].step;
  const at = Math.max(
    0,
    turns.findIndex(({ id }) => id === focus),
  );
  const work = turns.filter(({ calls }) => calls.some(({ kind }) => kind !== "claim"));
  const shown = new Set([...turns.slice(Math.max(0, at - 1), at + 3), ...work.slice(-2), ...turns.slice(-1)]);
  const stride = Math.ceil(turns.length / OUTLINE_STEPS);
  const outline = turns
    .filter((_, index) => index % stride === 0)
    .map((step) => `${step.id}: ${actionOf(step).slice(0, 80).replace(/\s+/g, " ")}`);
  const seen = signals.map(
    ([{ summary }, { step, count }]) => `- ${summary} (${counted(count, "time")}, first at step ${step})`,
  );
  const { type, reason } = trial.ending ?? {};
  // A search switches edits at random, so the two sides of a pair often differ here.
  const acted = unique(steps.flatMap(({ fired }) => fired));
  return [
    `# The ${side}: ${turns.length} agent steps${type ? `, ended by ${type}` : ""}`,
    ...(reason ? [`It ended with: ${excerpt(reason, PART_CHARACTERS)}`] : []),
    ...(acted.length > 0 ? [`Mechanisms that acted: ${acted.join(", ")}`] : []),
    ...(seen.length > 0 ? [`Detectors saw:\n${seen.join("\n")}`] : []),
    `Outline${stride > 1 ? `, one step in ${stride}` : ""}:\n${outline.join("\n")}`,
    ...[...shown].flatMap((step) => [`## ${side} step ${step.id}\n${inBrief(step)}`, ...toldAfter(step, steps, side)]),
  ].join("\n\n");
}

/** What a harness says between two replies often decides the second. */
function toldAfter(step: Step, steps: readonly Step[], side: Side): string[] {
  const next = steps[steps.indexOf(step) + 1];
  if (!next?.message || next.source === "agent") return [];
  return [`## ${side} step ${next.id}\nThe harness said: ${excerpt(next.message, PART_CHARACTERS)}`];
}

/** Each part is cut on its own, so that long reasoning cannot crowd out the command. */
function inBrief(step: Step): string {
  const parts = {
    Said: `${step.reasoning}\n${step.message}`.trim(),
    Called: step.calls.length > 0 ? actionOf(step) : "",
    Saw: [...step.problems, step.output].join("\n").trim(),
  };
  return Object.entries(parts)
    .flatMap(([label, text]) => (text ? `${label}: ${excerpt(text, PART_CHARACTERS)}` : []))
    .join("\n");
}
