import { mean } from "../../kernel/support/collections.ts";
import { pick, type Random, seededRandom } from "../../kernel/support/random.ts";
import type { World } from "./worlds.ts";

/** How many (agent, task) pairs of the Terminal-Bench leaderboard passed 0, 1, ... 5 of 5 runs: 8 agents, 80 tasks. */
const PASS_COUNTS = [286, 41, 29, 33, 61, 190];
const PASSES = PASS_COUNTS.flatMap((count, passes) => Array<number>(count).fill(passes));
/** The share of the tasks that never passed which no edit can help. */
const HOPELESS = 0.6;
const UNSEEN_TASKS = 400;
const CATALOG = { good: 0.4, bad: 0.15 };
/** The share of tasks that any edit fixes, and breaks, by the way. */
const TRADED = 0.01;
const FULL_PULL = 0.9;
/** The share of its passes that a harness loses with each edit. */
const CLUTTER = 0.001;
export const EDIT_TAKES = { traces: 8, rollouts: 2 };

export interface SimulatedEdit {
  /** The share of rollouts in which it acts. */
  reach: number;
  /** How far it then moves each task towards passing or, if negative, failing. */
  pulls: number[];
  /** The task that it was written from. The catalog's edits have none. */
  source?: number;
}

export function range(length: number): number[] {
  return Array.from({ length }, (_, index) => index);
}

/** One search's tasks, edits and budget. A seed gives every rule the same tasks, and the same edits in the same order. */
export class Simulation {
  readonly random: Random;
  readonly catalog: SimulatedEdit[];
  left: number;
  written = 0;
  private traces = 0;
  private readonly ideas: Random;
  private readonly rates: number[];

  constructor(
    readonly world: World,
    seed: number,
  ) {
    this.ideas = seededRandom(seed * 7919);
    this.random = seededRandom(seed * 104729 + 1);
    this.left = world.budget;
    this.rates = range(world.tasks + UNSEEN_TASKS).map(() => this.drawRate());
    this.catalog = range(world.known).map(() => this.drawEdit(CATALOG));
  }

  /** The catalog's edits come first, and free. A new one takes fresh traces, which are bought if `buysTraces`. */
  propose(buysTraces: boolean): SimulatedEdit | undefined {
    if (this.catalog.length > 0) return this.catalog.pop();
    const missing = Math.max(0, EDIT_TAKES.traces - this.traces);
    const price = missing + EDIT_TAKES.rollouts;
    if (this.written >= this.world.edits || price > this.left || (missing > 0 && !buysTraces)) return undefined;
    this.left -= price;
    this.traces += missing - EDIT_TAKES.traces;
    this.written++;
    return this.drawEdit(this.world, Math.floor(this.ideas() * this.world.tasks));
  }

  /** `triggered` is what dry replay tells: which of the `watched` edits, on or off, would act in this rollout. */
  roll(task: number, edits: SimulatedEdit[], watched = edits): { passed: number; triggered: Set<SimulatedEdit> } {
    this.left--;
    this.traces++;
    const triggered = new Set(watched.filter(({ reach }) => this.random() < reach));
    return { passed: Number(this.random() < this.rate(task, edits, (edit) => Number(triggered.has(edit)))), triggered };
  }

  /** In points of true pass rate, on tasks that the search never saw. */
  gainOf(kept: SimulatedEdit[]): number {
    const unseen = range(UNSEEN_TASKS).map((index) => this.world.tasks + index);
    return 100 * mean(unseen.map((task) => this.rate(task, kept, ({ reach }) => reach) - (this.rates[task] as number)));
  }

  private rate(task: number, edits: SimulatedEdit[], chanceOfActing: (edit: SimulatedEdit) => number): number {
    let rate = this.rates[task] as number;
    if (rate === 0) return 0;
    for (const edit of edits) {
      const pull = chanceOfActing(edit) * (edit.pulls[task] as number);
      rate += pull * (pull > 0 ? 1 - rate : rate);
    }
    return rate * (1 - CLUTTER) ** edits.length;
  }

  private drawRate(): number {
    const passes = pick(PASSES, this.ideas);
    if (passes === 0 && this.ideas() < HOPELESS) return 0;
    const rate = (passes + 0.15) / 5.3;
    return rate / (rate + (1 - rate) * Math.exp(this.world.weak));
  }

  private drawEdit({ good, bad }: typeof CATALOG, source?: number): SimulatedEdit {
    const { ideas, world } = this;
    const kind = ideas();
    const sign = kind < good ? 1 : kind < good + bad ? -1 : 0;
    const reach = ideas() < world.global ? 1 : 0.15 + 0.5 * ideas();
    const strength = Math.min(FULL_PULL, (-2 * world.size * Math.log(1 - ideas())) / reach);
    const isLumpy = ideas() < world.lumpy;
    const pulls = this.rates.map(() => {
      const lump = ideas() < strength / FULL_PULL ? FULL_PULL : 0;
      const trade = ideas();
      if (trade < 2 * TRADED) return trade < TRADED ? FULL_PULL : -FULL_PULL;
      return sign * (isLumpy ? lump : strength);
    });
    // Half of the edits fit the task that they were written from, whatever they do elsewhere.
    if (source !== undefined && ideas() < 0.5) pulls[source] = FULL_PULL;
    return { reach, pulls, source };
  }
}
