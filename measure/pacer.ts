import type { Cost, Spender } from "../kernel/model/model.ts";
import { type Budget, BudgetError } from "./budget.ts";
import { costIn, costOfUsage, NO_COST, totalCost, UNITS, unitOver } from "./cost.ts";
import type { RolloutCost } from "./forecast.ts";

/** A rollout is taken to need this multiple of its cost so far, if that is more than the mean leaves. */
const STILL_TO_COME = { withinMean: 0.5, beyondOrUnmeasured: 2 };

/** Until a first trial shows what one costs, the later rollouts together may take this share of what is left. */
const UNMEASURED_SHARE = 1 / 3;

/** The rollouts of one job, from when they are asked for until they end. */
export interface Runner {
  /** Runners of one group are of use only together, as the arms of a pair are. */
  group: string;
  rollouts: readonly string[];
  /** What the rollouts have cost so far, with whatever they resume or continue. */
  progress: Cost;
}

/** The rollouts under way may need what is left. Ask again after `retry`. */
export class NotYet extends Error {
  constructor(readonly retry: Promise<void>) {
    super("The rollouts under way may need the rest of the budget.");
  }
}

/**
 * Spends a cap on rollouts that finish. Those that began first have the first claim on what is left: a later one
 * starts, or makes its next call, only if they can still finish. It only holds work back; the budget holds the caps.
 */
export class Pacer {
  private readonly asked = new Set<Runner>();
  /** Oldest first. A group enters whole, so some may still be in the queue. */
  private readonly admitted = new Set<Runner>();
  private readonly running = new Set<Runner>();
  /** The calls that were let go and have not ended. */
  private readonly calls = new Set<{ runner: Runner; worst: Cost }>();
  /** What a rollout that a cap cut short would have needed for its next call, from its start. */
  private knownNeed = NO_COST;
  private readonly ended = new Bell();
  private readonly changed = new Bell();

  constructor(
    private readonly budget: Budget,
    private readonly forecast: () => RolloutCost,
  ) {}

  /** Runs `work`, which calls `admit` when the runner's turn comes in the queue. */
  async track<T>(runner: Runner, work: () => Promise<T>): Promise<T> {
    this.asked.add(runner);
    try {
      return await work();
    } finally {
      for (const set of [this.asked, this.admitted, this.running]) set.delete(runner);
      this.ended.ring();
      this.changed.ring();
    }
  }

  /** Gives the spender of the runner's calls. Throws `NotYet`, or `BudgetError` if its group cannot finish. */
  admit(runner: Runner): Spender {
    const group = this.admitted.has(runner)
      ? []
      : [...this.asked].filter((other) => other.group === runner.group && !this.admitted.has(other));
    const rollouts = group.flatMap((member) => member.rollouts);
    if (rollouts.length > 0 && this.isCapped()) this.checkRoomFor(group);
    this.budget.admit(rollouts);
    for (const member of group) this.admitted.add(member);
    this.running.add(runner);
    return async (worst, call) => {
      while (this.mustYield(runner, worst)) await this.changed.next();
      const open = { runner, worst };
      this.calls.add(open);
      try {
        const paid = await call();
        if (paid.usage) runner.progress = totalCost([runner.progress, costOfUsage(paid.usage)]);
        return paid;
      } catch (error) {
        const need = costIn((unit) => runner.progress[unit] / runner.rollouts.length + worst[unit]);
        const isCutShort = error instanceof BudgetError && unitOver(worst, this.budget.left);
        if (isCutShort) this.knownNeed = costIn((unit) => Math.max(this.knownNeed[unit], need[unit]));
        throw error;
      } finally {
        this.calls.delete(open);
        this.changed.ring();
      }
    };
  }

  private checkRoomFor(group: readonly Runner[]): void {
    const { trials, reserve, usd = 0, tokens } = this.forecast();
    if (this.admitted.size > 0) {
      if (this.fits([...this.admitted, ...group], reserve)) return;
      throw new NotYet(this.ended.next());
    }
    // With nothing under way, only what was measured is a reason not to try.
    const rests = group.map(({ rollouts, progress }) =>
      costIn((unit) => Math.max(0, rollouts.length * { usd, tokens }[unit] - progress[unit])),
    );
    const progress = totalCost(group.map((member) => member.progress));
    const need = trials > 0 ? totalCost([...rests, reserve]) : costIn((unit) => this.knownNeed[unit] - progress[unit]);
    this.budget.require(need, "To finish what comes next, with room for its last call, takes about");
  }

  private mustYield(runner: Runner, worst: Cost): boolean {
    if (!this.isCapped()) return false;
    const order = [...this.admitted];
    const place = order.findIndex(({ group }) => group === runner.group);
    const elders = order.slice(0, Math.max(0, place));
    // An elder that is still in the queue may be waiting for this runner's slot.
    if (!elders.some((elder) => this.running.has(elder))) return false;
    const { trials, reserve } = this.forecast();
    if (
      trials === 0 &&
      this.isOverShare(
        order.filter(({ group }) => group !== elders[0]?.group),
        worst,
      )
    )
      return true;
    return !this.fits(
      elders,
      costIn((unit) => Math.max(worst[unit], reserve[unit])),
    );
  }

  private isOverShare(later: readonly Runner[], worst: Cost): boolean {
    const held = [...this.calls].filter(({ runner }) => later.includes(runner)).map((call) => call.worst);
    const taken = totalCost([...later.map(({ progress }) => progress), ...held, worst]);
    const { left } = this.budget;
    return UNITS.some((unit) => taken[unit] > UNMEASURED_SHARE * left[unit]);
  }

  private fits(runners: readonly Runner[], reserve: Cost): boolean {
    const { trials, usd = 0, tokens } = this.forecast();
    const needs = runners.map(({ rollouts, progress }) =>
      costIn((unit) => {
        const rest = rollouts.length * { usd, tokens }[unit] - progress[unit];
        const multiple = trials > 0 && rest > 0 ? STILL_TO_COME.withinMean : STILL_TO_COME.beyondOrUnmeasured;
        return Math.max(rest, multiple * progress[unit]);
      }),
    );
    return !unitOver(totalCost([...needs, reserve]), this.budget.left);
  }

  private isCapped(): boolean {
    return (this.budget.caps.usd ?? this.budget.caps.tokens) !== undefined;
  }
}

/** Wakes those who wait, in the order in which they came. */
class Bell {
  private waiting: (() => void)[] = [];

  next(): Promise<void> {
    return new Promise((wake) => this.waiting.push(wake));
  }

  ring(): void {
    for (const wake of this.waiting.splice(0)) wake();
  }
}
