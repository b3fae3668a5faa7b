import { groupBy, sum } from "../../kernel/support/collections.ts";
import type { Rule } from "./constants.ts";
import { type Entry, type Pool, reachOf } from "./pool.ts";
import { dot, kindsOf, priorsGiven } from "./priors.ts";

/** An unknown with a few possible values. Each value `rescues` a share of failures, or `breaks` a share of passes. */
class Unknown {
  readonly likelihood: Float64Array;

  constructor(
    public prior: Float64Array,
    readonly rescues: Float64Array,
    readonly breaks: Float64Array,
  ) {
    this.likelihood = new Float64Array(prior.length).fill(1);
  }

  get chances(): Float64Array {
    const { prior, likelihood } = this;
    const total = dot(prior, likelihood);
    return prior.map((chance, at) => (chance * (likelihood[at] as number)) / total);
  }

  /** Takes back what a rollout said before, and notes in the link what is expected of this unknown without it. */
  withdraw(link: Link): void {
    const { prior, likelihood, rescues, breaks } = this;
    let [total, rescue, loss] = [0, 0, 0];
    for (let at = 0; at < prior.length; at++) {
      const [up, down] = [rescues[at] as number, breaks[at] as number];
      const rest = (likelihood[at] as number) / (1 + link.onRescue * up + link.onBreak * down);
      const weight = rest * (prior[at] as number);
      likelihood[at] = rest;
      total += weight;
      rescue += weight * up;
      loss += weight * down;
    }
    link.rescue = rescue / total;
    link.loss = loss / total;
    link.total = total;
  }

  /** A rollout's chance is linear in each unknown, so two slopes say all that it tells of one. */
  hear(link: Link, onRescue: number, onBreak: number): void {
    if (link.weight === 0) return;
    const { likelihood, rescues, breaks } = this;
    const scale = link.weight / (1 + (1 - link.weight) * (onRescue * link.rescue + onBreak * link.loss));
    link.onRescue = scale * onRescue;
    link.onBreak = scale * onBreak;
    for (let at = 0; at < likelihood.length; at++) {
      const said = 1 + link.onRescue * (rescues[at] as number) + link.onBreak * (breaks[at] as number);
      likelihood[at] = ((likelihood[at] as number) * said) / link.total;
    }
  }
}

/** Joins a rollout to an unknown that had a part in it. */
class Link {
  onRescue = 0;
  onBreak = 0;
  rescue = 0;
  loss = 0;
  total = 1;

  constructor(
    readonly unknown: Unknown,
    /** How much of the rollout counts as evidence on the unknown. */
    readonly weight: number,
  ) {}
}

/** What the pairs say of an edit's effect in the rollouts where it acts, or of a task's pass rate under the base. */
export interface Posterior {
  chances: Float64Array;
  rescues: Float64Array;
  breaks: Float64Array;
}

/** No outcome is taken to be impossible. */
const FLUKE = 0.001;

/**
 * The posterior of every edit and task, by belief propagation (Pearl, 1988) over the rollouts. A task is an unknown like
 * an edit: it rescues its pass rate from nothing, or breaks everything if it is beyond help.
 */
export function infer(pool: Pool, rule: Rule): { edits: Map<Entry, Posterior>; tasks: Map<string, Posterior> } {
  const [rates, hopeless] = [
    Float64Array.from(rule.rates),
    Float64Array.from(rule.rates, (rate) => Number(rate === 0)),
  ];
  const newTask = (): Unknown => new Unknown(Float64Array.from(rule.rateShares), rates, hopeless);
  const stints = new Map(pool.tasks.map(({ name }) => [name, [newTask()]]));
  const edits = new Map(pool.entries.map((entry) => [entry, unknownOf(entry, rule)]));
  const authors = [...groupBy(edits, ([{ author }]) => author)].map(([author, own]) => {
    return { kinds: kindsOf(author, rule), unknowns: own.map(([, unknown]) => unknown) };
  });
  const rollouts = rolloutsIn(pool, edits, rule, (task, visit) => {
    const own = stints.get(task) as Unknown[];
    own[Math.floor(visit / rule.stint)] ??= newTask();
    return own.at(-1) as Unknown;
  });
  const tasks = [...stints.values()].flat();
  for (let sweep = 0; ; sweep++) {
    for (const { kinds, unknowns } of authors) {
      const priors = priorsGiven(
        kinds,
        unknowns.map(({ likelihood }) => likelihood),
      );
      for (const [index, unknown] of unknowns.entries()) unknown.prior = priors[index] as Float64Array;
    }
    const seen = tasks.map(({ chances }) => chances);
    const shares = Float64Array.from(
      rule.rateShares,
      (share, at) => rule.rateWeight * share + sum(seen.map((one) => one[at] as number)),
    );
    // A task that nothing can help looks like one that rarely passes, so their share is not learnt.
    const beyondHelp = rule.rateShares[0] as number;
    shares[0] = (sum([...shares.slice(1)]) * beyondHelp) / (1 - beyondHelp);
    for (const task of tasks) task.prior = shares;
    if (sweep === rule.sweeps) break;
    for (const { links, passed } of rollouts) absorb(links, passed);
  }
  const posteriors = <K>(unknowns: Map<K, Unknown>): Map<K, Posterior> =>
    new Map([...unknowns].map(([key, { chances, rescues, breaks }]) => [key, { chances, rescues, breaks }]));
  return {
    edits: posteriors(edits),
    tasks: posteriors(new Map([...stints].map(([task, own]) => [task, own.at(-1) as Unknown]))),
  };
}

/** The first link is the task's. Each edit is taken as one more step from where the others leave the pass rate. */
function absorb(links: readonly Link[], passed: boolean): void {
  for (const link of links) link.unknown.withdraw(link);
  const [task, ...edits] = links as [Link, ...Link[]];
  const tell = (link: Link, without: number, onRescue: number, onBreak: number): void => {
    const slope = passed ? 1 / (without + FLUKE) : -1 / (1 - without + FLUKE);
    link.unknown.hear(link, slope * onRescue, slope * onBreak);
  };
  const all = jointly(edits);
  const fromNothing = passRateUnder(0, all);
  tell(task, fromNothing, all.untouched, -fromNothing);
  const helpable = 1 - task.loss;
  for (const link of edits) {
    const { rescue, loss } = link;
    const others = {
      rescue: all.rescue - rescue,
      loss: all.loss - loss,
      untouched: all.untouched / (1 - rescue - loss),
    };
    const without = task.rescue * others.untouched + helpable * passRateUnder(0, others);
    tell(link, without, helpable - without, -without);
  }
}

/** The shares of failures that an edit is expected to rescue, and of passes that it is expected to break. */
export interface Pull {
  rescue: number;
  loss: number;
}

export function jointly(pulls: readonly Pull[]): Pull & { untouched: number } {
  const all = { rescue: 0, loss: 0, untouched: 1 };
  for (const { rescue, loss } of pulls) {
    all.rescue += rescue;
    all.loss += loss;
    all.untouched *= 1 - rescue - loss;
  }
  return all;
}

/** A rollout that no edit touches goes as it would have. Any other goes the way of one of them. */
export function passRateUnder(rate: number, { rescue, loss, untouched }: ReturnType<typeof jointly>): number {
  return rate * untouched + (rescue > 0 ? ((1 - untouched) * rescue) / (rescue + loss) : 0);
}

function unknownOf(entry: Entry, { sizes, trade }: Rule): Unknown {
  const whereItActs = sizes.map((size) => Math.min(sizes.at(-1) as number, size / reachOf(entry)));
  const none = sizes.map(() => 0);
  const prior = new Float64Array(1 + 2 * sizes.length).fill(1);
  const withTrade = (shares: number[]): Float64Array => Float64Array.from([0, ...shares], (share) => share + trade);
  return new Unknown(prior, withTrade([...whereItActs, ...none]), withTrade([...none, ...whereItActs]));
}

function rolloutsIn(
  pool: Pool,
  edits: Map<Entry, Unknown>,
  { familyLikeness }: Rule,
  rateAt: (task: string, visit: number) => Unknown,
): { links: Link[]; passed: boolean }[] {
  const families = new Map(pool.tasks.map(({ name, family }) => [name, family]));
  const entries = new Map(pool.entries.map((entry) => [entry.id, entry]));
  const scored = pool.pairs.filter(({ results }) => results?.every(({ passed }) => passed !== undefined));
  return [...groupBy(scored, ({ task }) => families.get(task)).values()].flatMap((family) => {
    const repeats = new Map<string, number>();
    for (const { results = [] } of family)
      for (const { acted } of results) for (const id of acted) repeats.set(id, (repeats.get(id) ?? 0) + 1);
    return [...groupBy(family, ({ task }) => task)].flatMap(([task, pairs]) =>
      pairs.flatMap(({ arms, results = [] }, visit) => {
        const rate = rateAt(task, visit);
        return results.map(({ acted, passed }, arm) => {
          const links = acted.map((id) => {
            const entry = entries.get(id) as Entry;
            const isEvidence = !arms[1 - arm]?.includes(id) && !entry.tasksRead.includes(task);
            // Kish's design effect for repeated measures of one cluster.
            return new Link(
              edits.get(entry) as Unknown,
              isEvidence ? 1 / (1 + familyLikeness * ((repeats.get(id) ?? 1) - 1)) : 0,
            );
          });
          return { links: [new Link(rate, 1), ...links], passed: passed === true };
        });
      }),
    );
  });
}
