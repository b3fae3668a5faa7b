import type { Harness } from "../../kernel/harness/harness.ts";
import { excludes } from "../../kernel/harness/load.ts";
import { tokensOf } from "../../kernel/model/model.ts";
import { allFinished, sum } from "../../kernel/support/collections.ts";
import { hashOf } from "../../kernel/support/hash.ts";
import type { Task } from "../../kernel/task/task.ts";
import { isScored, type Trial } from "../../kernel/trial/trial.ts";
import { idsOf, liveEntries, type Recording, taskAt } from "../../measure/decide/ledger.ts";
import { REBUILD_COST } from "../../measure/decide/policy.ts";
import type { Pair, PairResult, Recorded, Testbed } from "../../measure/decide/testbed.ts";
import type { Lab } from "../../measure/lab.ts";
import { editOf, harnessWith, type Pool } from "./pool.ts";

export type BenefitLab = Pick<Lab, "solver" | "budget" | "trial" | "reach" | "fork" | "renew">;

/** The rule's evidence from real trials. It keeps the recorded trials in `pool`. */
export class TrialTestbed implements Testbed {
  private readonly tasks: Map<string, Task>;

  constructor(
    private readonly lab: BenefitLab,
    private readonly pool: Pool,
    private readonly base: Harness,
    tasks: readonly Task[],
  ) {
    this.tasks = new Map(tasks.map((task) => [task.name, task]));
  }

  async record(recordings: readonly Recording[], edits: readonly string[]): Promise<Recorded[]> {
    const harness = this.harness(edits);
    const results = await allFinished(recordings.map((recording) => this.recordOne(recording, harness)));
    this.pool.recordings = results.map(({ take, trial }) => ({ take, trial }));
    this.pool.recordedUnder = [...edits];
    return results.map(({ recorded }) => recorded);
  }

  async reach(edit: string): ReturnType<Testbed["reach"]> {
    const { recordings, recordedUnder } = this.pool;
    // An edit that builds on one newer than the recordings cannot be replayed until they are renewed.
    if (await excludes(this.harness(recordedUnder), editOf(this.pool, edit), {})) return { reached: [], recorded: 0 };
    const candidate = this.harness([...recordedUnder, edit]);
    const scored = recordings.flatMap(({ trial }, task) => (isScored(trial) ? [{ trial, task }] : []));
    const reached = await allFinished(
      scored.map(async ({ trial, task }) => {
        const reach = await this.lab.reach(trial, candidate);
        return reach ? [{ task, step: reach.step, rest: reach.rest }] : [];
      }),
    );
    return { reached: reached.flat(), recorded: scored.length };
  }

  run(pairs: readonly Pair[]): Promise<PairResult[]> {
    return allFinished(pairs.map((pair) => this.runPair(pair)));
  }

  async excludes(edit: string, other: string): Promise<boolean> {
    const kept = idsOf(this.pool.ledger.kept);
    const without = this.harness(kept.filter((id) => id !== other));
    const [mine, theirs] = [editOf(this.pool, edit), editOf(this.pool, other)];
    // An edit that does not load without a kept one builds on it.
    return (await excludes(without, theirs, mine)) || (kept.includes(other) && excludes(without, mine, {}));
  }

  private async recordOne(
    { task, take }: Recording,
    harness: Harness,
  ): Promise<{ take: number; trial: Trial; recorded: Recorded }> {
    const old = this.pool.recordings[task];
    const attempt = recordingLabel(take);
    if (old?.take !== take || !isScored(old.trial)) {
      const trial = await this.lab.trial(harness, this.task(task), attempt);
      const outcome = isScored(trial) ? { passed: trial.outcome === "passed" } : {};
      return { take, trial, recorded: { task, ...outcome, spent: 1 } };
    }
    const trial = await this.lab.renew(old.trial, this.task(task), harness, attempt);
    return { take, trial, recorded: { task, spent: trial.name === old.trial.name ? 0 : this.paid(trial) } };
  }

  private async runPair({ serial, task: number, arms, fork, watched }: Pair): Promise<PairResult> {
    const task = this.task(number);
    const harnesses: [Harness, Harness] = [this.harness(arms[0]), this.harness(arms[1])];
    // Both harnesses are in the label, so that no arm is a stored trial of some other comparison.
    const attempt = `pair ${serial} ${hashOf(harnesses.map(({ hash }) => hash))}`;
    // The arm that goes second may find the provider's cache warm and so look cheaper. They take turns.
    const inTurn = <T>([first, second]: readonly T[]): [T, T] =>
      (serial % 2 === 0 ? [first, second] : [second, first]) as [T, T];
    const recorded = fork ? this.pool.recordings[number]?.trial : undefined;
    const forks = recorded && (await this.lab.fork(recorded, task, inTurn(harnesses), attempt));
    const trials = inTurn(
      forks ?? (await allFinished(inTurn(harnesses).map((harness) => this.lab.trial(harness, task, attempt)))),
    );
    const [first, second] = trials;
    const scored = trials.every(isScored);
    const disagree = scored && first.outcome !== second.outcome;
    return {
      ...(scored && { passed: [first.outcome === "passed", second.outcome === "passed"] }),
      ...(!scored && { unscored: [!isScored(first), !isScored(second)] }),
      ...(disagree && { acts: await this.actsIn(trials, arms, watched) }),
      costs: [costOf(first), costOf(second)],
      spent: sum(trials.map((trial) => this.paid(trial))),
      forked: forks !== undefined,
    };
  }

  /** Replays each arm's trial with each watched edit switched the other way. */
  private async actsIn(
    trials: [Trial, Trial],
    arms: Pair["arms"],
    watched: readonly string[],
  ): Promise<PairResult["acts"]> {
    const live = idsOf(liveEntries(this.pool.ledger));
    const actsIn = async (arm: 0 | 1, edit: string): Promise<boolean> => {
      const switched = live.filter((id) => arms[arm].includes(id) !== (id === edit));
      return (await this.lab.reach(trials[arm], this.harness(switched))) !== undefined;
    };
    const acts: PairResult["acts"] = new Map();
    for (const edit of watched) acts.set(edit, [await actsIn(0, edit), await actsIn(1, edit)]);
    return acts;
  }

  /** In whole rollouts. A continuation pays for the tokens that it did not inherit, unless a cap counts it as one. */
  private paid({ usage, fork }: Trial): number {
    if (!fork || this.lab.budget.caps.rollouts !== undefined) return 1;
    return Math.max(REBUILD_COST, 1 - tokensOf(fork.inherited) / Math.max(1, tokensOf(usage)));
  }

  private harness(edits: readonly string[]): Harness {
    return harnessWith(this.pool, this.base, edits);
  }

  private task(number: number): Task {
    return this.tasks.get(taskAt(this.pool.ledger, number).name) as Task;
  }
}

/** In dollars, which see caching, or in tokens where the model has no price. */
function costOf({ usage }: Trial): number {
  return usage.usd || tokensOf(usage);
}

export function recordingLabel(take: number): string {
  return `recording ${take}`;
}
