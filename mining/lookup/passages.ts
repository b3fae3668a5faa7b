import { unique } from "../../kernel/support/collections.ts";
import { profileOf } from "../detect/detect.ts";
import { rolloutOf } from "../detect/rollout.ts";
import type { TrialSummary } from "../store/summary.ts";
import { excerpt, instructionOf, type Step, textOf } from "../trace/trace.ts";

/** What a table of the index holds a row for. */
export type Grain = "steps" | "trials";

export interface Passage {
  /** 0 for a whole trial. */
  step: number;
  text: string;
}

const STEP_CHARACTERS = 12_000;

export function passagesOf(grain: Grain, trial: TrialSummary, steps: readonly Step[]): Passage[] {
  if (steps.length === 0) return [];
  if (grain === "trials") {
    return [{ step: 0, text: `${trial.task}\n${troubleOf(trial, steps)}\n${excerpt(instructionOf(steps), 1000)}` }];
  }
  // The opening prompt is much the same in every trial, and would match every query.
  const work = steps.slice(
    Math.max(
      0,
      steps.findIndex((step) => step.source === "agent"),
    ),
  );
  const passages = work.map((step) => ({ step: step.id, text: excerpt(textOf(step), STEP_CHARACTERS) }));
  return passages.filter(({ text }) => text.trim() !== "");
}

/** How a trial went wrong, in words that trials of other tasks may share. */
export function troubleOf(trial: TrialSummary, steps: readonly Step[]): string {
  const signals = [...profileOf(trial, steps).signals].map(([{ summary }, { quote }]) => `${summary}: ${quote}`);
  const { turns } = rolloutOf(steps, trial.ending);
  const errors = unique(turns.flatMap(({ error }) => error ?? [])).slice(-3);
  const lastWords = turns.findLast(({ message }) => message !== "")?.message ?? "";
  return [...signals, ...errors, excerpt(lastWords, 300)].join("\n");
}
