import { type Case, type Choice, describeCase, reviewCases, storeChoice } from "../../corpus/review/decisions.ts";
import { readSheet, writeSheet } from "../../corpus/review/sheet.ts";
import type { Progress } from "../../kernel/support/format.ts";

/** A task beside its nearest match in a benchmark. */
export interface Question extends Case {
  summary: string;
  /** Stores the answer at once, so a review can stop anywhere. */
  decide(choice: Choice): void;
}

export interface ReviewOptions {
  /** A file to write the questions to. */
  export?: string;
  /** Such a file, filled in. */
  import?: string;
  /** Asks again about tasks that are decided. */
  all?: boolean;
  /** Is given the questions when neither file is. */
  ask?(questions: readonly Question[]): Promise<void>;
  progress?: Progress;
}

/** Decides on the flagged and doubtful tasks of a screened corpus, and gives their names by decision. */
export async function reviewCorpus(
  corpus: string,
  options: ReviewOptions = {},
): Promise<{ accepted: string[]; rejected: string[]; undecided: string[]; asked: number }> {
  const cases = await reviewCases(corpus, options.progress);
  const decide = (one: Case, choice: Choice): void => {
    storeChoice(corpus, one, choice);
    one.choice = choice;
  };
  if (options.import) for (const [one, choice] of readSheet(options.import, cases)) decide(one, choice);
  const asked = cases.filter(({ choice }) => options.all || !choice);
  if (options.export) writeSheet(options.export, asked);
  if (!options.import && !options.export)
    await options.ask?.(
      asked.map((one) => ({ ...one, summary: describeCase(one), decide: (choice) => decide(one, choice) })),
    );
  const namesOf = (choice?: Choice): string[] =>
    cases.filter((one) => one.choice === choice).map(({ task }) => task.id);
  return { accepted: namesOf("accept"), rejected: namesOf("reject"), undecided: namesOf(), asked: asked.length };
}
