import { type Edit, type Harness, mechanismIdOf, shrinksCode } from "../kernel/harness/harness.ts";
import { tokensOf } from "../kernel/model/model.ts";
import { allFinished, groupBy } from "../kernel/support/collections.ts";
import type { Task } from "../kernel/task/task.ts";
import type { Lab } from "../measure/lab.ts";
import type { Witness } from "../measure/replay.ts";
import type { Check } from "./verdict.ts";
import { type Retrial, retry, witnessesOf } from "./witness.ts";

export interface LiveSubject {
  lab: Lab;
  parent: Harness;
  edit: Edit;
  tasks: readonly Task[];
  /** Trials of training tasks, under `parent` or with other edits. */
  witnesses: readonly Witness[];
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
export async function liveGate({ lab, parent, edit, tasks, witnesses, blind }: LiveSubject): Promise<LiveCheck> {
  const verdict = (passed: boolean, reason: string, identical = false): LiveCheck => {
    return { gate: "live", passed, reasons: [reason], identical };
  };
  const crashed = (where: string, why = ""): LiveCheck =>
    verdict(false, `It crashes ${where}${blind ? "." : `: ${why.slice(0, 600)}`}`);

  const taskOf = ({ trial }: Witness): Task => tasks.find(({ name }) => name === trial.task) as Task;
  const firstOfEach = <W extends Witness>(some: readonly W[]): W[] =>
    [...groupBy(some, taskOf).values()].map(([first]) => first as W);
  let retrials = await retry(lab, parent, { edit }, witnesses);
  if (firstOfEach(retrials).length < LIVE_TASKS) {
    // The trials ran with edits that this one cannot stand beside.
    const fresh = await witnessesOf(lab, parent, firstOfEach(witnesses).slice(-LIVE_TASKS).map(taskOf));
    retrials = await retry(lab, parent, { edit }, fresh);
  }
  const replayedCrash = retrials.find(({ reach }) => reach?.crash)?.reach;
  if (replayedCrash) return crashed(`at step ${replayedCrash.step} of a replayed trial`, replayedCrash.crash);
  const taskCount = firstOfEach(retrials).length;
  if (taskCount < LIVE_TASKS) return verdict(false, `It needs scored trials of ${LIVE_TASKS} training tasks.`);
  const tokensLeft = ({ trial, reach }: Retrial): number => (reach?.rest ?? 1) * tokensOf(trial.usage);
  const reached = retrials.filter(({ reach }) => reach).sort((a, b) => tokensLeft(a) - tokensLeft(b));
  if (reached.length === 0) {
    const replayed = `${retrials.length} trials of ${taskCount} tasks replay identically.`;
    const shrinks = shrinksCode(parent, edit);
    return verdict(shrinks, `${shrinks ? "It shrinks the code, and" : "It never fires:"} ${replayed}`, true);
  }

  const chosen = firstOfEach([...reached, ...retrials]).slice(0, LIVE_TASKS);
  const live = await allFinished(
    chosen.map((one) =>
      one.reach ? lab.renew(one.trial, taskOf(one), one.harness, "live") : lab.trial(one.harness, taskOf(one), "live"),
    ),
  );
  // A mechanism that crashes without the edit too is not held against it, or no edit could pass until that is mended.
  const touched = Object.keys(edit).map(mechanismIdOf);
  const faulty = witnesses.flatMap(({ trial: { ending } }) => (ending?.type === "crash" && ending.mechanism) || []);
  const isOwn = (mechanism = ""): boolean => touched.includes(mechanism) || !faulty.includes(mechanism);
  const crash = live.find(({ ending }) => ending?.type === "crash" && isOwn(ending.mechanism))?.ending;
  if (crash) return crashed(`in a live rollout, in ${crash.mechanism ?? "the harness"}`, crash.reason);
  if (live.some(({ ending }) => !ending)) return verdict(false, "A fault outside the harness ended a live rollout.");
  const fired = `It fires in ${reached.length} of ${retrials.length} trials`;
  return verdict(true, `${fired}, and ran live on ${live.length} tasks without a crash.`);
}
