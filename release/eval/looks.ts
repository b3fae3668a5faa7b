import { join } from "node:path";
import { z } from "zod";
import { readRecords, recordWriter } from "../../kernel/support/files.ts";
import type { Workspace } from "../../workspace/workspace.ts";

/** One comparison on held-out tasks. It is recorded before its first rollout, so one that is cut short counts too. */
const lookSchema = z.object({
  format: z.literal(1),
  /** The hash of both harnesses, the model, the rules of scoring and the tasks. */
  comparison: z.string(),
  attempts: z.number(),
  /** Hashes. */
  tasks: z.array(z.string()),
});
export type Look = z.infer<typeof lookSchema>;

export function readLooks(workspace: Workspace): Look[] {
  return readRecords(pathOf(workspace), lookSchema);
}

/** Records a look unless it is a known one, and counts all the looks at any of its tasks. */
export function takeLook(workspace: Workspace, look: Look): number {
  const isSame = (other: Look): boolean => other.comparison === look.comparison && other.attempts === look.attempts;
  if (!readLooks(workspace).some(isSame)) recordWriter<Look>(pathOf(workspace))(look);
  const tasks = new Set(look.tasks);
  return readLooks(workspace).filter((other) => other.tasks.some((task) => tasks.has(task))).length;
}

function pathOf({ stateDir }: Workspace): string {
  return join(stateDir, "looks.jsonl");
}
