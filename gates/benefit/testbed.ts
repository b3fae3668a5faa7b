import { type Harness, mechanismIdOf } from "../../kernel/harness/harness.ts";
import { tokensOf } from "../../kernel/model/model.ts";
import { allFinished } from "../../kernel/support/collections.ts";
import { hashOf } from "../../kernel/support/hash.ts";
import type { Task } from "../../kernel/task/task.ts";
import { isScored, type Trial } from "../../kernel/trial/trial.ts";
import { unlessOverBudget } from "../../measure/budget.ts";
import { type Batch, runPairs } from "../../measure/decide/pairs.ts";
import type { Pair, Result } from "../../measure/decide/pool.ts";
import type { Lab } from "../../measure/lab.ts";
import type { Witness } from "../../measure/replay.ts";
import { type EditPool, focusedOn, harnessWith } from "./pool.ts";

type Rollout = [harness: Harness, task: Task, attempt: string];

/** Rolls a pool's pairs out as real trials. */
export class Testbed {
  private readonly tasks: Map<string, Task>;
  private readonly harnesses = new Map<string, Harness>();

  constructor(
    private readonly lab: Lab,
    private readonly pool: EditPool,
    private readonly base: Harness,
    tasks: readonly Task[],
  ) {
    this.tasks = new Map(tasks.map((task) => [task.name, task]));
  }

  /** Runs a batch, on the edits in `focus` if that is given. Gives false if a cap cut it short. */
  async gather(batch: Batch, focus?: readonly string[]): Promise<boolean> {
    const pool = focus ? focusedOn(this.pool, focus) : this.pool;
    const running = runPairs(pool, batch, (pair, serial) => this.run(pair, serial));
    return (await unlessOverBudget(running.then(() => true))) ?? false;
  }

  /** Waits for the pairs under way. One that a cap leaves unfinished stays open, for a larger budget. */
  async finish(): Promise<void> {
    await allFinished(
      this.openPairs().map(async ([serial, pair]) => {
        pair.results = await unlessOverBudget(this.run(pair, serial));
      }),
    );
  }

  /** How many rollouts of the open pairs the budget has yet to count. */
  uncounted(): number {
    const rollouts = this.openPairs().flatMap(([serial, pair]) => this.rolloutsOf(pair, serial));
    return rollouts.filter((rollout) => !this.lab.hasBegun(...rollout)).length;
  }

  /** The trials of the finished pairs on these tasks, oldest first. */
  witnesses(tasks: ReadonlySet<string>): Promise<Witness[]> {
    const rollouts = this.pool.pairs.flatMap((pair, serial) =>
      pair.results && tasks.has(pair.task) ? this.rolloutsOf(pair, serial) : [],
    );
    return allFinished(
      rollouts.map(async (rollout) => ({ trial: await this.lab.trial(...rollout), harness: rollout[0] })),
    );
  }

  private harnessOf(ids: readonly string[]): Harness {
    const harness = this.harnesses.get(ids.join()) ?? harnessWith(this.pool, this.base, ids);
    this.harnesses.set(ids.join(), harness);
    return harness;
  }

  private openPairs(): [number, Pair][] {
    return [...this.pool.pairs.entries()].filter(([, pair]) => !pair.results);
  }

  /** Its rollouts may wait, since a proposer or the live gate that stood behind them would leave the slots idle. */
  private async run(pair: Pair, serial: number): Promise<[Result, Result]> {
    const results = this.rolloutsOf(pair, serial).map(async (rollout, arm) =>
      this.resultOf(await this.lab.trial(...rollout, true), pair.arms[arm] ?? [], pair),
    );
    return (await allFinished(results)) as [Result, Result];
  }

  private rolloutsOf(pair: Pair, serial: number): Rollout[] {
    const task = this.tasks.get(pair.task) as Task;
    const harnesses = pair.arms.map((ids) => this.harnessOf(ids));
    // Both harnesses are in the label, so that no arm is a stored trial of some other comparison.
    if (!isOfOneHarness(pair)) {
      const attempt = `pair ${serial} ${hashOf(harnesses.map(({ hash }) => hash))}`;
      return harnesses.map((harness) => [harness, task, attempt]);
    }
    // It compares nothing, so plain attempts do, which `run`, `plan` and other searches may have paid for.
    const earlier = this.pool.pairs
      .slice(0, serial)
      .filter((other) => other.task === pair.task && isOfOneHarness(other));
    return harnesses.map((harness, arm) => [harness, task, `${2 * earlier.length + arm + 1}`]);
  }

  private async resultOf(trial: Trial, ids: readonly string[], { arms }: Pair): Promise<Result> {
    // Dollars see caching, which tokens do not.
    const cost = trial.usage.usd || tokensOf(trial.usage);
    if (!isScored(trial)) return { cost, acted: [] };
    const acted: string[] = [];
    // No replay can leave out what another edit builds on, so in both arms it counts as part of the base.
    const needed = this.pool.entries.flatMap(({ id, needs }) =>
      arms.flat().includes(id) ? needs.filter((other) => other !== id) : [],
    );
    for (const id of ids) if (!needed.includes(id) && (await this.hasActed(id, trial, ids))) acted.push(id);
    return { passed: trial.outcome === "passed", cost, acted };
  }

  /** A new mechanism that fired has acted. Of any other edit, a replay without it tells. */
  private async hasActed(id: string, trial: Trial, ids: readonly string[]): Promise<boolean> {
    const without = this.harnessOf(ids.filter((other) => other !== id));
    const added = Object.keys(this.pool.edits[id] ?? {}).filter((path) => !(path in without.files));
    if (added.some((path) => trial.fired[mechanismIdOf(path) ?? ""]?.length)) return true;
    return (await this.lab.reach(trial, without)) !== undefined;
  }
}

function isOfOneHarness({ arms }: Pair): boolean {
  return arms[0].join() === arms[1].join();
}
