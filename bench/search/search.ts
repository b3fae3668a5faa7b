import { mean } from "../../kernel/support/collections.ts";
import { seedOf } from "../../kernel/support/hash.ts";
import { pick, type Random, seededRandom } from "../../kernel/support/random.ts";
import { PASS_RATES, type World } from "./worlds.ts";

/** A rule may learn an edit's reach and rest. Its sign and strength are hidden. */
export interface SimulatedEdit {
  sign: -1 | 0 | 1;
  /** The share of failures that it rescues, or of successes that it breaks, where it fires. */
  strength: number;
  reach: number;
  rest: number;
}

export const PROPOSAL_COST = 10;
export const MAX_EDITS = 200;
/** Rebuilding a sandbox costs this share of the tokens that it skips. */
const REBUILD_SHARE = 0.1;

/** One search in a simulated world: it holds the truth, draws outcomes and counts what they cost. */
export class Search {
  spent = 0;
  proposed = 0;
  /** Luck in rollouts. Tasks and edits come from another stream, so that every rule meets the same ones. */
  readonly random: Random;
  readonly tasks: readonly number[];
  private readonly ideas: Random;
  private readonly start: readonly number[];
  private rates: readonly number[];
  private edits: readonly SimulatedEdit[] = [];

  constructor(
    readonly world: World,
    seed: number,
  ) {
    this.ideas = seededRandom(seedOf("world", seed));
    this.random = seededRandom(seedOf("luck", seed));
    this.start = Array.from({ length: world.tasks }, () => {
      const [rate, hopeless] = [pick(PASS_RATES, this.ideas), this.ideas() < world.hopeless];
      return hopeless && rate === PASS_RATES[0] ? 0 : rate;
    });
    this.rates = this.start;
    this.tasks = [...this.start.keys()];
  }

  /** A step that begins within the budget may finish. */
  get open(): boolean {
    return this.spent < this.world.budget;
  }

  get kept(): readonly SimulatedEdit[] {
    return this.edits;
  }

  /** The true change in pass rate so far. */
  get gain(): number {
    return mean(this.rates) - mean(this.start);
  }

  propose(): SimulatedEdit | undefined {
    if (!this.open || this.proposed >= MAX_EDITS) return undefined;
    this.proposed++;
    this.spent += PROPOSAL_COST;
    return drawEdit(this.world, this.ideas);
  }

  keep(edit: SimulatedEdit): void {
    this.edits = [...this.edits, edit];
    this.rates = this.rates.map((rate) => withEdit(rate, edit));
  }

  /** A whole rollout of the kept edits and these. */
  roll(task: number, extra: readonly SimulatedEdit[] = []): number {
    this.spent++;
    return Number(this.random() < extra.reduce(withEdit, this.rates[task] as number));
  }

  /** A whole rollout that also tells which of the `watched` edits fired in it, or would have. */
  rollWatching(
    task: number,
    extra: readonly SimulatedEdit[],
    watched: readonly SimulatedEdit[],
  ): { passed: boolean; fires: boolean[] } {
    this.spent++;
    const fires = watched.map(({ reach }) => this.random() < reach);
    const rate = extra.reduce((rate, edit) => {
      const fired = edit.sign === 0 ? false : fires[watched.indexOf(edit)];
      if (fired === undefined) return withEdit(rate, edit);
      return fired ? whereFired(rate, edit) : rate;
    }, this.rates[task] as number);
    return { passed: this.random() < rate, fires };
  }

  /** A continuation of a trial that `edit` reaches, under the kept edits and `extra`, with or without `edit` firing. */
  resume(task: number, extra: readonly SimulatedEdit[], edit: SimulatedEdit, fires: boolean): number {
    this.payForRest(edit.rest);
    const rate = extra.reduce(withEdit, this.rates[task] as number);
    return Number(this.random() < (fires ? whereFired(rate, edit) : rate));
  }

  payForRest(rest: number): void {
    this.spent += rest + REBUILD_SHARE * (1 - rest);
  }

  /** The edit's true effect, for the one peer whose check sees only disasters. */
  effectOf(edit: SimulatedEdit): number {
    return mean(this.rates.map((rate) => withEdit(rate, edit) - rate));
  }
}

function drawEdit(world: World, random: Random): SimulatedEdit {
  const [kind, scope, breadth, lateness, luck] = [random(), random(), random(), random(), random()];
  const everywhere = scope < world.global;
  const [[narrowest, widest], [shortest, longest]] = [world.reach, world.rest];
  const reach = everywhere ? 1 : narrowest * Math.exp(breadth * Math.log(widest / narrowest));
  const rest = everywhere ? 1 : shortest + lateness * (longest - shortest);
  const size = -world.size * Math.log1p(-luck);
  const strength = Math.min(0.9, (2 * size) / (world.scalesWithReach ? 0.5 : reach));
  if (kind < world.good) return { sign: everywhere || !world.onlyGlobalHelps ? 1 : 0, strength, reach, rest };
  return { sign: kind < world.good + world.bad ? -1 : 0, strength, reach, rest };
}

function whereFired(rate: number, { sign, strength }: SimulatedEdit): number {
  if (sign === 0 || rate === 0) return rate;
  return sign > 0 ? rate + strength * (1 - rate) : rate * (1 - strength);
}

function withEdit(rate: number, edit: SimulatedEdit): number {
  return rate + edit.reach * (whereFired(rate, edit) - rate);
}
