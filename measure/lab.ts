import { join } from "node:path";
import pLimit from "p-limit";
import { type Journal, journalPath, readJournal, readJournals } from "../kernel/driver/journal.ts";
import type { Traits } from "../kernel/driver/traits.ts";
import type { Harness } from "../kernel/harness/harness.ts";
import { chained } from "../kernel/model/meter.ts";
import type { Model, ModelInfo, Spender } from "../kernel/model/model.ts";
import { type Agent, type Arm, isHarness, type Job, type Rig } from "../kernel/rollout/job.ts";
import type { Queue } from "../kernel/rollout/queue.ts";
import { usageOf } from "../kernel/rollout/record.ts";
import { unmetNeeds } from "../kernel/sandbox/sandbox.ts";
import { InputError } from "../kernel/support/errors.ts";
import { hashOf } from "../kernel/support/hash.ts";
import type { Task } from "../kernel/task/task.ts";
import { readTrial, readTrials } from "../kernel/trial/read.ts";
import type { Scoring, Trial } from "../kernel/trial/trial.ts";
import type { Role } from "./account.ts";
import type { Budget } from "./budget.ts";
import { costOfUsage, totalCost } from "./cost.ts";
import { type RolloutCost, rolloutCost } from "./forecast.ts";
import { isWorthRetryingLater, isWorthRetryingNow, OutageWatch } from "./outage.ts";
import { NotYet, Pacer, type Runner } from "./pacer.ts";
import { remembering } from "./remember.ts";
import { DEPARTS_AT_ONCE, dryReplayAll, type Reach, type Replay } from "./replay.ts";

const MAX_TRIES = 3;

export interface LabSetup {
  /** Its model is the solver, metered by `budget`. */
  rig: Rig;
  queue: Queue;
  budget: Budget;
  scoring: Scoring;
  maxSteps: number;
  /** Where the other roles' replies are kept. */
  repliesDir: string;
  connect(role: Exclude<Role, "solver">): Promise<Model | undefined>;
  watcher?: LabWatcher;
}

/** Hears of rollouts that really run. Stored ones make no sound. */
export interface LabWatcher {
  queued(count: number): void;
  /** `trials` is empty if the rollouts were given up. */
  finished(count: number, trials: readonly Trial[]): void;
}

/**
 * Everything that costs money. Results are stored under what was asked, so asking again is free: that is how a
 * killed command resumes. Methods throw `BudgetError` at a cap, and `StoppedError` in an outage.
 */
export class Lab {
  readonly solver: ModelInfo;
  readonly budget: Budget;
  /** Set if harnesses stand in front of someone else's agent. */
  readonly agent?: Traits;
  private readonly jobs: Map<string, Promise<Trial[] | undefined>>;
  private readonly replays: Map<string, Promise<Replay>>;
  /** Replays take turns, so that one isolate serves them all. */
  private readonly inTurn = pLimit(1);
  private readonly outages: OutageWatch;
  private readonly pacer: Pacer;
  /** The stored trials by name, and their mean cost. Both are worked out only under a cap that needs them. */
  private known?: Map<string, Trial>;
  private forecast?: RolloutCost;

  constructor(
    private readonly setup: LabSetup,
    private readonly parent?: Lab,
  ) {
    this.jobs = parent?.jobs ?? new Map();
    this.replays = parent?.replays ?? new Map();
    this.outages = parent?.outages ?? new OutageWatch();
    this.solver = setup.rig.model.info;
    this.agent = setup.rig.agent?.traits;
    this.budget = setup.budget;
    this.pacer = new Pacer(setup.budget, () => this.meanCost());
  }

  /** The same lab under a child of its budget. It needs no closing. */
  within(budget: Budget): Lab {
    return new Lab({ ...this.setup, budget }, this);
  }

  /**
   * One rollout. A new `attempt` label gives a fresh one. Call it many times at once: the queue limits concurrency, and
   * lets others go before one that `mayWait`.
   */
  async trial(agent: Agent, task: Task, attempt: string, mayWait = false): Promise<Trial> {
    const [trial] = (await this.run({ task, arms: [this.arm(agent, task, attempt)] }, mayWait)) ?? [];
    return trial as Trial;
  }

  /** The trial that `trial` left under these arguments, if any. Runs nothing. */
  stored(agent: Agent, task: Task, attempt: string): Trial | undefined {
    return readTrial(this.dirOf(this.arm(agent, task, attempt)), this.setup.scoring);
  }

  /** Whether the budget has counted the rollout that `trial` would run under these arguments. */
  hasBegun(agent: Agent, task: Task, attempt: string): boolean {
    return this.budget.hasCounted(this.arm(agent, task, attempt).name);
  }

  /** Replays a harness against a scored trial's journal. Free. */
  replay(trial: Trial, harness: Harness): Promise<Replay> {
    const key = `${trial.name} ${harness.hash}`;
    if (harness.hash === trial.harness) return Promise.resolve({ fired: trial.fired });
    if (trial.multiStep) return Promise.resolve(DEPARTS_AT_ONCE);
    const replay = this.replays.get(key) ?? this.inTurn(() => dryReplayAll(trial, this.journalsOf(trial), harness));
    this.replays.set(key, replay);
    return replay;
  }

  /** Where a harness first departs from a trial, if it does. Free. */
  async reach(trial: Trial, harness: Harness): Promise<Reach | undefined> {
    return (await this.replay(trial, harness)).reach;
  }

  /**
   * Fresh continuations of both harnesses, which must replay the trial up to `at`, and may be the same one. Gives
   * `undefined`, before any model call, if the sandbox cannot be rebuilt there.
   */
  async forkAt(
    trial: Trial,
    task: Task,
    harnesses: readonly [Harness, Harness],
    attempt: string,
    at: Pick<Reach, "effects" | "step">,
  ): Promise<[Trial, Trial] | undefined> {
    return (await this.continueFrom(trial, task, harnesses, attempt, at)) as [Trial, Trial] | undefined;
  }

  /** A trial that stands for `harness`: this one if it is not reached, else a continuation or a whole rollout. */
  async renew(trial: Trial, task: Task, harness: Harness, attempt: string): Promise<Trial> {
    const reach = await this.reach(trial, harness);
    if (!reach) return trial;
    const [renewed] = (await this.continueFrom(trial, task, [harness], attempt, reach)) ?? [];
    return renewed ?? this.trial(harness, task, `${attempt} renews ${trial.name}`);
  }

  /** The folder of a stored trial, laid out as Harbor lays it out. */
  dirOf(trial: Pick<Trial, "name">): string {
    return join(this.setup.rig.trialsDir, trial.name);
  }

  journalOf(trial: Trial): Journal {
    const journal = this.storedJournal(trial);
    if (!journal) throw new InputError(`${this.dirOf(trial)} has no journal. Delete that folder to have it run again.`);
    return journal;
  }

  /** One for each conversation. Only someone else's agent has several. */
  journalsOf(trial: Trial): Journal[] {
    return readJournals(journalPath(this.dirOf(trial)));
  }

  /** Refuses, before anything is spent, tasks that the sandbox cannot run. */
  refuseUnsupported(tasks: readonly Task[]): void {
    const problems = tasks.flatMap((task) => {
      const refusals = unmetNeeds(this.setup.rig.sandboxFor(task), task);
      return refusals.length > 0 ? [`${task.name} cannot run: ${refusals.join("; ")}.`] : [];
    });
    const others = problems.length > 1 ? ` ${problems.length - 1} more cannot either.` : "";
    if (problems[0]) throw new InputError(`${problems[0]}${others} Leave such tasks out with -x.`);
  }

  /** A metered model that remembers its replies. Gives `undefined` when no real model is set for the role. */
  async model(role: Exclude<Role, "solver">): Promise<Model | undefined> {
    const model = await this.setup.connect(role);
    return model && remembering(this.budget.meter(model, role), this.setup.repliesDir);
  }

  /** Rollouts that are still under way finish first, since they are being paid for. */
  async close(): Promise<void> {
    await Promise.allSettled(this.jobs.values());
    await this.setup.queue.close();
  }

  private continueFrom(
    trial: Trial,
    task: Task,
    harnesses: readonly Harness[],
    attempt: string,
    { effects, step }: Pick<Reach, "effects" | "step">,
  ): Promise<Trial[] | undefined> {
    const [journal, ...others] = trial.multiStep ? [] : this.journalsOf(trial);
    if (!journal || others.length > 0) return Promise.resolve(undefined);
    const point = [trial.name, effects, harnesses.map(({ hash }) => hash)];
    const arms = harnesses.map((harness, index) => this.arm(harness, task, attempt, point, index));
    const { start, effects: all } = journal;
    return this.run({
      task,
      arms,
      fork: { parent: trial.name, step, journal: { start, effects: all.slice(0, effects) } },
    });
  }

  private storedJournal(trial: Pick<Trial, "name">, stage?: string): Journal | undefined {
    return readJournal(journalPath(this.dirOf(trial), stage));
  }

  private arm(agent: Agent, task: Task, attempt: string, ...fork: unknown[]): Arm {
    const who = isHarness(agent) ? [agent.hash, this.solver.hash, this.setup.maxSteps] : agent;
    const key = hashOf(who, task.hash, this.setup.rig.sandboxFor(task).name, attempt, fork);
    const label = task.name
      .replace(/^.*\//, "")
      .replace(/[^\w.-]/g, "-")
      .slice(0, 32);
    return { name: `${label}__${key}`, agent, attempt };
  }

  private run(work: Pick<Job, "task" | "arms" | "fork">, mayWait = false): Promise<Trial[] | undefined> {
    const key = work.arms.map(({ name }) => name).join();
    const { maxSteps, scoring } = this.setup;
    const running = this.jobs.get(key) ?? this.runUntilScored({ ...work, maxSteps, scoring }, mayWait);
    this.jobs.set(key, running);
    running.catch(() => this.jobs.delete(key));
    return running;
  }

  private async runUntilScored(job: Job, mayWait: boolean): Promise<Trial[] | undefined> {
    const stored = job.arms.map((arm) => readTrial(this.dirOf(arm), job.scoring));
    if (stored.every((trial) => trial !== undefined) && !stored.some(isWorthRetryingLater)) return stored;
    let trials: Trial[] | undefined;
    this.setup.watcher?.queued(job.arms.length);
    try {
      const runner = this.runnerOf(job);
      await this.pacer.track(runner, async () => {
        for (let tries = 0; tries < MAX_TRIES; tries++) {
          trials = await this.runInTurn(job, runner, mayWait);
          if (!trials?.some(isWorthRetryingNow)) break;
        }
        for (const trial of trials ?? []) this.known?.set(trial.name, trial);
        this.forecast = undefined;
        for (const trial of trials ?? []) this.outages.noteTrial(trial);
      });
    } catch (error) {
      this.outages.noteError(error);
      throw error;
    } finally {
      this.setup.watcher?.finished(job.arms.length, trials ?? []);
    }
    return trials;
  }

  /** A job that the budget has no room for yet gives up its place in the queue, and joins it again later. */
  private async runInTurn(job: Job, runner: Runner, mayWait: boolean): Promise<Trial[] | undefined> {
    // An outage may come to light while a rollout waits for its first call.
    const unlessOutage: Spender = (_, call) => {
      if (runner.progress.tokens === 0) this.outages.check();
      return call();
    };
    const admit = (): Spender => {
      this.outages.check();
      const paced = chained(this.pacer.admit(runner), unlessOutage);
      return this.parent ? chained(paced, this.budget.guard) : paced;
    };
    for (;;) {
      try {
        return await this.setup.queue.run(job, admit, mayWait);
      } catch (error) {
        if (!(error instanceof NotYet)) throw error;
        await error.retry;
      }
    }
  }

  /** Rollouts of one task under one attempt label are the arms of a comparison. */
  private runnerOf({ task, arms, fork }: Job): Runner {
    const paid = arms.filter(({ agent }) => isHarness(agent));
    const journals = paid.flatMap((arm) =>
      task.stages.map(({ name }) => this.storedJournal(arm, name) ?? fork?.journal),
    );
    return {
      group: `${task.hash} ${arms[0]?.attempt}`,
      rollouts: paid.map(({ name }) => name),
      progress: totalCost(journals.map((journal) => costOfUsage(usageOf(journal?.effects ?? [])))),
    };
  }

  private meanCost(): RolloutCost {
    const { rig, scoring, maxSteps } = this.setup;
    this.known ??= new Map(readTrials(rig.trialsDir, scoring).map((trial) => [trial.name, trial]));
    this.forecast ??= rolloutCost(this.solver, [...this.known.values()], maxSteps);
    return this.forecast;
  }
}

/** The labels of plain attempts. `run`, `plan` and every search use them, and so share their trials. */
export function attemptLabels(attempts: number, epoch = 0): string[] {
  return Array.from({ length: attempts }, (_, index) => `${epoch * attempts + index + 1}`);
}
