import type { Harness } from "../../kernel/harness/harness.ts";
import { allFinished, groupBy } from "../../kernel/support/collections.ts";
import { seedOf } from "../../kernel/support/hash.ts";
import { seededRandom } from "../../kernel/support/random.ts";
import type { Task } from "../../kernel/task/task.ts";
import type { Trial } from "../../kernel/trial/trial.ts";
import { visits } from "../../measure/factorial/design.ts";
import { attemptLabels } from "../../measure/lab.ts";
import type { Setting } from "../../workspace/setting.ts";
import type { RoundPlan } from "./state.ts";

/** `size` distinct tasks, from position `from` of the epochs laid end to end. Families take turns. */
export function batchFrom(train: readonly Task[], from: number, size: number, seed: number): RoundPlan["batch"] {
  const first = Math.floor(from / train.length);
  const stream = [first, first + 1].flatMap((epoch) =>
    visits(train, train.length, seededRandom(seedOf(seed, epoch))).map(({ name }) => ({ task: name, epoch })),
  );
  const byTask = groupBy(stream.slice(from % train.length), ({ task }) => task);
  return [...byTask.values()].flatMap((same) => same.slice(0, 1)).slice(0, size);
}

export function rollOutBatch(
  { lab, splits }: Setting,
  harness: Harness,
  { batch, attempts }: Pick<RoundPlan, "batch" | "attempts">,
): Promise<Trial[]> {
  const rollouts = batch.flatMap(({ task: name, epoch }) => {
    const labels = attemptLabels(attempts, epoch);
    return splits.train
      .filter((task) => task.name === name)
      .flatMap((task) => labels.map((label) => lab.trial(harness, task, label)));
  });
  return allFinished(rollouts);
}
