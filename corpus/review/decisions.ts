import { join } from "node:path";
import { z } from "zod";
import { readRecords, recordWriter } from "../../kernel/support/files.ts";
import type { Entry } from "../screen/entries.ts";
import type { Overlap } from "../screen/screen.ts";
import { corpusStateDir } from "../state.ts";

export const choiceSchema = z.enum(["accept", "reject"]);
export type Choice = z.infer<typeof choiceSchema>;

const decisionSchema = z.object({
  format: z.literal(1),
  name: z.string(),
  hash: z.string().optional(),
  choice: choiceSchema,
  /** The benchmark tasks that it was judged against. */
  matches: z.array(z.string()),
});

/**
 * Gives a function from a task, and its present overlap if any, to the reviewer's last word on it. A decision
 * lapses when the task changes, and an acceptance also when the task overlaps something new.
 */
export function storedChoices(corpus: string): (task: Entry, overlap?: Overlap) => Choice | undefined {
  const decisions = new Map(readRecords(decisionsPath(corpus), decisionSchema).map((one) => [one.name, one]));
  return ({ id, hash }, overlap) => {
    const decision = decisions.get(id);
    if (!decision || decision.hash !== hash) return undefined;
    const isNew = overlap?.matches.some((match) => !decision.matches.includes(match));
    return decision.choice === "accept" && isNew ? undefined : decision.choice;
  };
}

export function storeChoice(corpus: string, { task, matches }: Overlap, choice: Choice): void {
  const write = recordWriter<z.infer<typeof decisionSchema>>(decisionsPath(corpus));
  write({ format: 1, name: task.id, hash: task.hash, choice, matches });
}

function decisionsPath(corpus: string): string {
  return join(corpusStateDir(corpus), "review.jsonl");
}
