import { InputError } from "../../kernel/support/errors.ts";
import type { Progress } from "../../kernel/support/progress.ts";
import { findTasks } from "../../kernel/task/read.ts";
import { entryOf } from "../screen/entries.ts";
import type { Overlap } from "../screen/screen.ts";
import { rememberedScreen, screenWith } from "../screen/settings.ts";
import { type Choice, storedChoices } from "./decisions.ts";

export interface Case extends Overlap {
  /** With no decision, a flagged task is left out of the splits and any other is kept. */
  flagged: boolean;
  choice?: Choice;
}

/** Every flagged or doubtful task of a screened corpus, with its decision if it has one. */
export async function reviewCases(corpus: string, progress?: Progress): Promise<Case[]> {
  const { tasks } = findTasks(corpus);
  const settings = rememberedScreen(corpus);
  if (!settings) {
    throw new InputError(`${corpus} has not been screened. Run lorimer corpus screen on it with --against first.`);
  }
  const { flagged, doubtful } = await screenWith(settings, tasks.map(entryOf), progress);
  const choiceOf = storedChoices(corpus);
  return [...flagged, ...doubtful].map((overlap, index) => ({
    ...overlap,
    flagged: index < flagged.length,
    choice: choiceOf(overlap.task, overlap),
  }));
}

/** Such as "flagged: alike in meaning (0.71); the same repository (pallets/flask)". */
export function describeCase({ flagged, evidence }: Pick<Case, "flagged" | "evidence">): string {
  return `${flagged ? "flagged" : "doubtful"}: ${evidence.map(({ detail }) => detail).join("; ")}`;
}
