import { join } from "node:path";
import { z } from "zod";
import { unique } from "../../kernel/support/collections.ts";
import { readRecords, recordWriter } from "../../kernel/support/files.ts";

const lineSchema = z.object({ format: z.literal(1), tasks: z.array(z.string()) });

/** The tasks whose trials were ever mined or shown, by `taskKey`. None of them may be sealed for test. */
export function minedTasks(stateDir: string): Set<string> {
  return new Set(readRecords(minedPath(stateDir), lineSchema).flatMap(({ tasks }) => tasks));
}

export function markMined(stateDir: string, shown: readonly { task: string }[]): void {
  const known = minedTasks(stateDir);
  const tasks = unique(shown.map(({ task }) => task)).filter((task) => !known.has(task));
  if (tasks.length > 0) recordWriter(minedPath(stateDir))({ format: 1, tasks });
}

function minedPath(stateDir: string): string {
  return join(stateDir, "mined.jsonl");
}
