import { existsSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { InputError } from "../../kernel/support/errors.ts";
import { checked, readJsonIfSound, readText, writeJson } from "../../kernel/support/files.ts";
import { parsed } from "../../kernel/support/json.ts";
import type { Task } from "../../kernel/task/task.ts";
import { stateDirOf } from "../state.ts";

/** What can be wrong with a task, in the order of checking. */
export const FLAWS = [
  "incomplete",
  "tests-changed",
  "broken-environment",
  "broken-tests",
  "passes-untouched",
  "solution-fails",
  "flaky",
  "weak-tests",
  "answer-in-image",
  "answer-in-instruction",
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
  /** The end of what the solution and the tests printed in the trial that shows the flaw. */
  output: z.string().optional(),
});
export type Verdict = z.infer<typeof verdictSchema>;
export type Rejection = Verdict & { flaw: Flaw };

const fileSchema = z.object({ format: z.literal(1), settings: z.string(), verdict: verdictSchema });

export function rejection(flaw: Flaw, reason: string, output?: string): Rejection {
  return { status: "rejected", flaw, reason, output };
}

/** What validation last said of the task as it is now. A damaged verdict may have been a rejection, so it is an error. */
export function storedVerdict(corpus: string, task: Pick<Task, "hash">): Verdict | undefined {
  const path = verdictPath(corpus, task);
  if (!existsSync(path)) return undefined;
  const stored = parsed(readText(path));
  if (stored === undefined) throw new InputError(`${path} is damaged. Run lorimer corpus validate again.`);
  return checked(fileSchema, stored, path).verdict;
}

/** The stored verdict if it is sound, and was reached under these settings. */
export function reusableVerdict(corpus: string, task: Pick<Task, "hash">, settings: string): Verdict | undefined {
  const stored = readJsonIfSound(verdictPath(corpus, task), fileSchema);
  return stored?.settings === settings ? stored.verdict : undefined;
}

export function storeVerdict(corpus: string, task: Task, settings: string, verdict: Verdict): void {
  writeJson(verdictPath(corpus, task), { format: 1, task: task.name, settings, verdict });
}

function verdictPath(corpus: string, { hash }: Pick<Task, "hash">): string {
  return join(stateDirOf(corpus), "verdicts", `${hash}.json`);
}
