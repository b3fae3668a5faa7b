import { groupBy } from "../../kernel/support/collections.ts";
import type { Rule } from "./constants.ts";
import { type Entry, type Pair, type Pool, reachOf } from "./pool.ts";
import { commonRatesGiven, dot, normalized, over, type Pull, possiblePulls, priorsGiven, times } from "./priors.ts";

/** What is known of an edit: the chance of each possible pull. As a pull, it is their mean. */
type Posterior = Pull & { entry: Entry; pulls: Pull[]; prior: number[]; chances: number[] };

/** The chance of each pull for every edit, and of each pass rate under the base for every task. */
export function infer(pool: Pool, rule: Rule): { edits: Posterior[]; tasks: Map<string, number[]> } {
  const edits = pool.entries.map((entry): Posterior => {
    const pulls = possiblePulls(reachOf(pool, entry), rule);
    return { rescue: 0, loss: 0, entry, pulls, prior: pulls.map(() => 1), chances: pulls.map(() => 1) };
  });
  const byId = new Map(edits.map((edit) => [edit.entry.id, edit]));
  const scored = pool.pairs.filter(({ results }) => results?.every(({ passed }) => passed !== undefined));
  let tasks = new Map<string, number[]>();
  for (let sweep = 0, shares = rule.commonRates.shares; ; sweep++) {
    for (const [author, own] of groupBy(edits, ({ entry }) => entry.author)) {
      const likelihoods = own.map(({ chances, prior }) => over(chances, prior));
      for (const [index, prior] of priorsGiven(author, likelihoods, rule).entries()) {
        // Evidence that will be read again is left out.
        const edit = Object.assign(own[index] as Posterior, { prior, chances: [...prior] });
        update(edit, (_, at) => (sweep < rule.sweeps ? 1 : (likelihoods[index]?.[at] as number)));
      }
    }
    if (sweep === rule.sweeps) return { edits, tasks };
    if (sweep > 0) shares = commonRatesGiven([...tasks.values()], shares, rule);
    tasks = new Map(pool.tasks.map(({ name }) => [name, shares]));
    for (const [task, pairs] of groupBy(scored, ({ task }) => task)) tasks.set(task, absorb(pairs, shares, byId, rule));
  }
}

/** Reads pairs of one task, and gives the chance of each of its rates. Each edit learns with the others at their means. */
function absorb(pairs: Pair[], shares: number[], edits: Map<string, Posterior>, { rates, fluke }: Rule): number[] {
  const chanceOf = (passed: boolean | undefined, rate: number): number => fluke + (passed ? rate : 1 - rate);
  const rollouts = pairs.flatMap(({ task, arms, results = [] }) =>
    results.map(({ acted: ids, passed }, arm) => {
      const acted = ids.map((id) => edits.get(id) as Posterior);
      const all = jointly(acted);
      const fits = rates.map((rate) => chanceOf(passed, rate === 0 ? 0 : passRateUnder(rate, all)));
      // An edit in both arms does not learn: it would be credited with whatever else has changed since the task last ran.
      const tested = acted.filter(({ entry }) => !arms[1 - arm]?.includes(entry.id) && !entry.tasksRead.includes(task));
      return { passed, acted, tested, fits };
    }),
  );
  const chances = rollouts.reduce((product, { fits }) => normalized(times(product, fits)), shares);
  for (const { passed, acted, tested, fits } of rollouts) {
    const byOtherRollouts = normalized(over(chances, fits));
    const helpable = 1 - (byOtherRollouts[0] as number);
    const rate = dot(byOtherRollouts, rates) / (helpable || 1);
    for (const edit of tested) {
      const without = helpable * passRateUnder(rate, jointly(acted, edit));
      update(edit, (pull) => chanceOf(passed, without + effectOf(pull, without, helpable)));
    }
  }
  return chances;
}

/** Bayes' rule, in place, since a run spends most of its own time here. */
function update(edit: Posterior, likelihoodOf: (pull: Pull, at: number) => number): void {
  const { pulls, chances } = edit;
  let total = 0;
  for (let at = 0; at < pulls.length; at++) {
    chances[at] = (chances[at] as number) * likelihoodOf(pulls[at] as Pull, at);
    total += chances[at] as number;
  }
  for (let at = 0; at < pulls.length; at++) chances[at] = (chances[at] as number) / total;
  edit.rescue = pulls.reduce((mean, { rescue }, at) => mean + rescue * (chances[at] as number), 0);
  edit.loss = pulls.reduce((mean, { loss }, at) => mean + loss * (chances[at] as number), 0);
}

/** The change in pass rate, where the share `passing` of rollouts pass and the share `helpable` could. */
export function effectOf({ rescue, loss }: Pull, passing: number, helpable: number): number {
  return rescue * (helpable - passing) - loss * passing;
}

/** The sum of pulls. `untouched` is the share of rollouts whose outcome none of them sets. */
export function jointly(pulls: Pull[], except?: Pull): Pull & { untouched: number } {
  const all = { rescue: 0, loss: 0, untouched: 1 };
  for (const pull of pulls) {
    if (pull === except) continue;
    all.rescue += pull.rescue;
    all.loss += pull.loss;
    all.untouched *= Math.max(0, 1 - pull.rescue - pull.loss);
  }
  return all;
}

/** A rollout that no edit touches goes as it would have. Any other goes the way of one of them. */
export function passRateUnder(rate: number, { rescue, loss, untouched }: ReturnType<typeof jointly>): number {
  return rate * untouched + (rescue > 0 ? ((1 - untouched) * rescue) / (rescue + loss) : 0);
}
