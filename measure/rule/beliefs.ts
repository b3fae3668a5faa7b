import { mean, sum } from "../../kernel/support/collections.ts";
import { type Plan, RULE, type Rule } from "./constants.ts";
import { infer, jointly, type Posterior, passRateUnder } from "./model.ts";
import { type Entry, type Pool, reachOf } from "./pool.ts";
import { dot } from "./priors.ts";

/** What the evidence so far says of an edit. */
export interface Belief {
  entry: Entry;
  /** The expected shares of failures that it rescues, and of passes that it breaks. */
  rescue: number;
  loss: number;
  /** Its expected change in pass rate, and in the logarithm of cost. */
  effect: number;
  logCost: number;
  /** The effect less the price of the cost, under each plan. What follows is under the plan `balance`. */
  worth: Record<Plan, number>;
  /** The chance that its worth is above zero. */
  chance: number;
  /** What leaving it out is expected to lose, and what keeping it is. The lesser is what more evidence could win. */
  upside: number;
  downside: number;
}

export interface Beliefs {
  edits: Belief[];
  tasks: Map<string, Posterior>;
}

export function beliefsOf(pool: Pool, rule: Rule = RULE): Beliefs {
  const { edits, tasks } = infer(pool, rule);
  const logCosts = logCostsOf(pool, rule);
  const expected = [...edits].map(([entry, { chances, rescues, breaks }]) => {
    return { entry, rescue: reachOf(entry) * dot(chances, rescues), loss: reachOf(entry) * dot(chances, breaks) };
  });
  const helpable = 1 - mean([...tasks.values()].map(({ chances, breaks }) => dot(chances, breaks)));
  const base = mean([...tasks.values()].map(({ chances, rescues }) => dot(chances, rescues)));
  const beliefs = expected.map(({ entry, rescue, loss }) => {
    // An edit is judged beside those that are kept or look as if they will be.
    const company = expected.filter(
      (other) =>
        other.entry !== entry &&
        other.entry.state !== "closed" &&
        other.rescue > other.loss &&
        !entry.excludes.includes(other.entry.id),
    );
    const passing = helpable * passRateUnder(base / helpable, jointly(company));
    const { chances, rescues, breaks } = edits.get(entry) as Posterior;
    const effects = rescues.map(
      (up, at) => reachOf(entry) * (up * (helpable - passing) - (breaks[at] as number) * passing),
    );
    const logCost = logCosts.get(entry.id) ?? 0;
    // A saving is worth a share of the passes that remain, so that giving up early never pays.
    const worthsAt = (price: number): Float64Array =>
      effects.map((effect) => effect - (price * (passing + effect) * logCost) / Math.LN2);
    const worths = worthsAt(rule.prices.balance);
    const worthAt = (plan: Plan): number => dot(chances, worthsAt(rule.prices[plan]));
    return {
      entry,
      rescue,
      loss,
      effect: dot(chances, effects),
      logCost,
      worth: { cost: worthAt("cost"), balance: worthAt("balance"), performance: worthAt("performance") },
      chance: dot(
        chances,
        worths.map((worth) => Number(worth > rule.keepAbove)),
      ),
      upside: dot(
        chances,
        worths.map((worth) => Math.max(0, worth)),
      ),
      downside: dot(
        chances,
        worths.map((worth) => Math.max(0, -worth)),
      ),
    };
  });
  return { edits: beliefs, tasks };
}

/**
 * A regression of each pair's ratio of costs on the edits that differ between its arms, by coordinate descent. Each
 * edit's prior has Cauchy's tails, so that noise is shrunk away and a large saving is not.
 */
function logCostsOf({ pairs, entries }: Pool, { costNoise, costSpread }: Rule): Map<string, number> {
  const rows = pairs.flatMap(({ arms, results }) =>
    results?.every(({ cost, passed }) => cost > 0 && passed !== undefined)
      ? { arms, rest: Math.log(results[0].cost / results[1].cost) }
      : [],
  );
  const columns = entries.map(({ id }) => {
    const signed = rows.map((row) => ({
      row,
      sign: Number(row.arms[0].includes(id)) - Number(row.arms[1].includes(id)),
    }));
    return { id, cells: signed.filter(({ sign }) => sign !== 0), value: 0 };
  });
  for (let sweep = 0; sweep < 8; sweep++) {
    const noise = (costNoise ** 2 + sum(rows.map(({ rest }) => rest ** 2))) / (1 + rows.length);
    for (const column of columns) {
      const { cells, value } = column;
      const total = sum(cells.map(({ row, sign }) => sign * row.rest)) + cells.length * value;
      column.value = total / (cells.length + (2 * noise) / (costSpread ** 2 + value ** 2));
      for (const { row, sign } of cells) row.rest -= sign * (column.value - value);
    }
  }
  return new Map(columns.map(({ id, value }) => [id, value]));
}

/** Whether a plan would keep the edit if no more evidence were to come. */
export function isGoodBet({ worth, downside }: Belief, plan: Plan, rule: Rule = RULE): boolean {
  return worth[plan] > Math.max(rule.keepAbove, rule.caution * downside);
}
