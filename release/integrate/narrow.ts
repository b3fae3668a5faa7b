import type { Proposal } from "../../gates/verdict.ts";
import type { Harness } from "../../kernel/harness/harness.ts";
import type { MechanismInfo } from "../../kernel/harness/load.ts";
import { unique } from "../../kernel/support/collections.ts";
import type { Task } from "../../kernel/task/task.ts";
import type { Trial } from "../../kernel/trial/trial.ts";
import { withField } from "./syntax.ts";

/** A training task, with the base's trials on it and one of the merged harness. */
export interface Observed {
  task: Task;
  before: readonly Trial[];
  after: Trial;
}

/** With fewer families on either side, some word would part them by chance. */
const FEWEST_FAMILIES = 3;

/**
 * A `when` rule for a mechanism, if one word of the instructions parts the tasks where it fires and the base fails
 * from those where it fires and the base does well without it.
 */
export function narrowing(
  merged: Harness,
  { id, path, when }: MechanismInfo,
  seen: readonly Observed[],
): Proposal | undefined {
  const fired = seen.filter(({ before, after }) => before.length > 0 && after.fired[id]);
  const isNeedless = ({ before }: Observed): boolean => before.every(({ outcome }) => outcome === "passed");
  const [needed, needless] = [fired.filter((one) => !isNeedless(one)), fired.filter(isNeedless)];
  const families = (side: readonly Observed[]): number => unique(side.map(({ task }) => task.family)).length;
  if (when || Math.min(families(needed), families(needless)) < FEWEST_FAMILIES) return undefined;
  const word = wordsOf(needed[0] as Observed).find(
    (word) =>
      needed.every((one) => wordsOf(one).includes(word)) && !needless.some((one) => wordsOf(one).includes(word)),
  );
  const source =
    word && withField(merged.files[path] ?? "", `when: ({ instruction }) => /\\b${word}\\b/i.test(instruction)`);
  if (!source) return undefined;
  return {
    author: "merge",
    tasksRead: fired.map(({ task }) => task.name),
    title: `Switch ${id} on only for tasks that mention "${word}"`,
    rationale: `The base failed on ${needed.length} training tasks with that word. It passed the ${needless.length} without it, where ${id} fires too.`,
    edit: { [path]: source },
  };
}

function wordsOf({ task }: Observed): string[] {
  return task.instruction.toLowerCase().match(/\b[a-z]{4,}\b/g) ?? [];
}
