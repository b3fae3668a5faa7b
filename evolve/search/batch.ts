import type { Harness } from "../../kernel/harness/harness.ts";
import { allFinished } from "../../kernel/support/collections.ts";
import { seedOf } from "../../kernel/support/hash.ts";
import { seededRandom } from "../../kernel/support/random.ts";
import type { Task } from "../../kernel/task/task.ts";
import { visits } from "../../measure/factorial/design.ts";
import { attemptLabels } from "../../measure/lab.ts";
import type { Witness } from "../../measure/replay.ts";
import type { Setting } from "../../workspace/setting.ts";

/** The order in which every command first rolls tasks out, so that they share those trials. Families take turns. */
export function inOrder(tasks: readonly Task[], seed: number): Task[] {
  return visits(tasks, tasks.length, seededRandom(seedOf(seed, 0)));
}

/** Plain attempts at the first `count` training tasks. */
export function rollOutFirst(
  { workspace, lab, splits }: Setting,
  harness: Harness,
  count: number,
  attempts = 1,
): Promise<Witness[]> {
  const tasks = inOrder(splits.train, workspace.config.seed).slice(0, count);
  const rollouts = tasks.flatMap((task) => attemptLabels(attempts).map((label) => lab.trial(harness, task, label)));
  return allFinished(rollouts.map(async (trial) => ({ trial: await trial, harness })));
}
