import { existsSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { readJson, writeJson } from "../../kernel/support/files.ts";
import type { Task } from "../../kernel/task/task.ts";

/** What can be wrong with a task, in the order of checking. */
export const FLAWS = [
  "incomplete",
  "unsupported",
  "broken-environment",
  "broken-tests",
  "solution-fails",
  "flaky",
  "passes-untouched",
  "answer-in-instruction",
  "answer-in-image",
  "weak-tests",
  "trivial",
] as const;
export type Flaw = (typeof FLAWS)[number];

const verdictSchema = z.object({
  /** An `unverified` task is usable, but no reference solution shows that it can be solved. */
  status: z.enum(["valid", "unverified", "rejected"]),
  /** Set on a rejected task. */
  flaw: z.enum(FLAWS).optional(),
  /** Left out for a valid task. */
  reason: z.string().optional(),
  /** The stored trial that shows the flaw. */
  trial: z.string().optional(),
});
export type Verdict = z.infer<typeof verdictSchema>;

const fileSchema = z.object({ format: z.literal(1), verdict: verdictSchema });

/** What validation last said of the task as it is now. Gives `undefined` if it has changed since, or was never checked. */
export function storedVerdict(corpusPath: string, task: Pick<Task, "hash">): Verdict | undefined {
  const path = verdictPath(corpusPath, task);
  return existsSync(path) ? readJson(path, fileSchema).verdict : undefined;
}

export function storeVerdict(corpusPath: string, task: Pick<Task, "name" | "hash">, verdict: Verdict): void {
  writeJson(verdictPath(corpusPath, task), { format: 1, task: task.name, verdict });
}

function verdictPath(corpusPath: string, { hash }: Pick<Task, "hash">): string {
  return join(corpusPath, ".lorimer-corpus", "verdicts", `${hash}.json`);
}
