import { applyEdits, type Edit, type Harness, mechanismIdOf, shrinksCode } from "../kernel/harness/harness.ts";
import { tokensOf } from "../kernel/model/model.ts";
import { allFinished, groupBy } from "../kernel/support/collections.ts";
import type { Task } from "../kernel/task/task.ts";
import type { Trial } from "../kernel/trial/trial.ts";
import type { Lab } from "../measure/lab.ts";
import type { Check } from "./verdict.ts";

export interface LiveSubject {
  lab: Lab;
  parent: Harness;
  edit: Edit;
  /** The training batch, and the trials that stand for `parent` on it. */
  tasks: readonly Task[];
  trials: readonly Trial[];
  /** Withholds the message of a crash, which can quote a task. */
  blind?: boolean;
}

export interface LiveCheck extends Check {
  /** True if the edit changed nothing in any of the trials. Then only an edit that shrinks the code passes. */
  identical: boolean;
}

export const LIVE_TASKS = 2;

/**
 * An edit fires where it changes what a rollout asks of the model or the sandbox, so a removal fires where the removed
 * mechanism did. A free replay finds those trials, and the cheapest of them go on live from there.
 */
export async function liveGate({ lab, parent, edit, tasks, trials, blind }: LiveSubject): Promise<LiveCheck> {
  const harness = applyEdits(parent, edit);
  const verdict = (passed: boolean, reason: string, identical = false): LiveCheck => {
    return { gate: "live", passed, reasons: [reason], identical };
  };
  const crashed = (where: string, why = ""): LiveCheck =>
    verdict(false, `It crashes ${where}${blind ? "." : `: ${why.slice(0, 600)}`}`);

  const scored = trials.filter(
    ({ outcome, task }) => outcome !== "unscored" && tasks.some(({ name }) => name === task),
  );
  const reached: { trial: Trial; tokens: number }[] = [];
  for (const trial of scored) {
    const reach = await lab.reach(trial, harness);
    if (reach?.crash) return crashed(`at step ${reach.step} of a replayed trial`, reach.crash);
    if (reach) reached.push({ trial, tokens: reach.rest * tokensOf(trial.usage) });
  }
  const scoredTasks = groupBy(scored, (trial) => trial.task);
  if (scoredTasks.size < LIVE_TASKS) return verdict(false, `It needs scored trials of ${LIVE_TASKS} training tasks.`);
  if (reached.length === 0) {
    const replayed = `${scored.length} trials of ${scoredTasks.size} tasks replay identically.`;
    const shrinks = shrinksCode(parent, edit);
    return verdict(shrinks, `${shrinks ? "It shrinks the code, and" : "It never fires:"} ${replayed}`, true);
  }

  const forks = groupBy(
    reached.toSorted((a, b) => a.tokens - b.tokens),
    ({ trial }) => trial.task,
  );
  const names = [...new Set([...forks.keys(), ...scoredTasks.keys()])].slice(0, LIVE_TASKS);
  const live = await allFinished(
    tasks
      .filter((task) => names.includes(task.name))
      .map((task) => {
        const [fork] = forks.get(task.name) ?? [];
        return fork ? lab.renew(fork.trial, task, harness, "live") : lab.trial(harness, task, "live");
      }),
  );
  // A mechanism that crashes without the edit too is not held against it, or no edit could pass until that is mended.
  const touched = Object.keys(edit).map(mechanismIdOf);
  const faulty = trials.flatMap(({ ending }) => (ending?.type === "crash" && ending.mechanism) || []);
  const isOwn = (mechanism = ""): boolean => touched.includes(mechanism) || !faulty.includes(mechanism);
  const crash = live.find(({ ending }) => ending?.type === "crash" && isOwn(ending.mechanism))?.ending;
  if (crash) return crashed(`in a live rollout, in ${crash.mechanism ?? "the harness"}`, crash.reason);
  if (live.some(({ ending }) => !ending)) return verdict(false, "A fault outside the harness ended a live rollout.");
  const fired = `It fires in ${reached.length} of ${scored.length} trials`;
  return verdict(true, `${fired}, and ran live on ${live.length} tasks without a crash.`);
}
