import { groupBy, mean, sum } from "../../kernel/support/collections.ts";
import { seedOf } from "../../kernel/support/hash.ts";
import { seededRandom, shuffled } from "../../kernel/support/random.ts";
import { type Belief, type Beliefs, beliefsOf } from "./beliefs.ts";
import { RULE, type Rule } from "./constants.ts";
import { jointly, passRateUnder } from "./model.ts";
import { isSwitchable, type Pair, type Pool } from "./pool.ts";

/** Rolls a pair out. Asking again for the same serial number gives the same results, and costs nothing. */
export type Run = (pair: Pair, serial: number) => Promise<NonNullable<Pair["results"]>>;

export interface Batch {
  /** The most pairs to begin. */
  pairs: number;
  /** How many pairs may be under way. Each is chosen without their results, so no timing can change what is run. */
  lag: number;
  /** Run the pairs for their traces even if no edit is in doubt. */
  needsTraces: boolean;
}

/** Begins pairs, and returns when the last has begun. Up to `lag` are then still under way, for a later call to finish. */
export async function runPairs(pool: Pool, batch: Batch, run: Run, rule: Rule = RULE): Promise<void> {
  const begin = (pair: Pair, serial: number): { pair: Pair; running: ReturnType<Run> } => {
    const running = run(pair, serial);
    // Its error is thrown where it is awaited, which may be a later round.
    running.catch(() => {});
    return { pair, running };
  };
  const open = pool.pairs.flatMap((pair, serial) => (pair.results ? [] : begin(pair, serial)));
  const finishAllBut = async (count: number): Promise<void> => {
    for (const { pair, running } of open.splice(0, Math.max(0, open.length - count))) pair.results = await running;
  };
  let next: ReturnType<typeof chooser>;
  for (let count = 0; count < batch.pairs; count++) {
    await finishAllBut(batch.lag);
    // Beliefs move more slowly as pairs add up.
    if (count % Math.max(4, Math.floor(pool.pairs.length / 16)) === 0)
      next = chooser(pool, beliefsOf(pool, rule), batch, rule);
    if (!next) return finishAllBut(0);
    const pair = next();
    open.push(begin(pair, pool.pairs.push(pair) - 1));
  }
  await finishAllBut(batch.lag);
}

/** The edits that more evidence could change our mind about, most at stake first. */
export function inDoubt(pool: Pool, { edits }: Beliefs, rule: Rule = RULE): Belief[] {
  return edits
    .filter(
      (belief) =>
        belief.entry.state !== "closed" && stakeOf(belief) >= rule.leastStake && isSwitchable(pool, belief.entry),
    )
    .sort((a, b) => stakeOf(b) - stakeOf(a))
    .slice(0, rule.switched);
}

export function stakeOf({ upside, downside }: Belief): number {
  return Math.min(upside, downside);
}

function chooser(pool: Pool, beliefs: Beliefs, { needsTraces }: Batch, rule: Rule): (() => Pair) | undefined {
  const doubted = inDoubt(pool, beliefs, rule);
  if (doubted.length === 0 && !needsTraces) return undefined;
  const steady = beliefs.edits.filter((belief) => belief.entry.state === "kept" && !doubted.includes(belief));
  const tasks = doubted.length > 0 ? pool.tasks : pool.tasks.filter(({ isTraining }) => isTraining);
  const halves = doubted.map(({ rescue, loss }) => ({ rescue: rescue / 2, loss: loss / 2 }));
  const company = jointly([...steady, ...halves]);
  const promises = tasks.map(({ name }) => {
    const unread = doubted.filter(({ entry }) => !entry.tasksRead.includes(name));
    return doubted.length > 0 ? promiseOf(beliefs.tasks.get(name)?.chances ?? [], unread, company, rule) : 1;
  });
  const typical = mean(promises) || 1;
  const visits = new Map([...groupBy(pool.pairs, ({ task }) => task)].map(([task, { length }]) => [task, length]));

  return () => {
    const dues = tasks.map(
      ({ name }, at) => ((visits.get(name) ?? 0) + 0.5) / (rule.evenShare + (promises[at] as number) / typical),
    );
    const task = tasks[dues.indexOf(Math.min(...dues))]?.name as string;
    visits.set(task, (visits.get(task) ?? 0) + 1);
    const random = seededRandom(seedOf(pool.pairs.length, task));
    const arms = [0, 1].map(() => new Set(steady.map(({ entry }) => entry.id)));
    const isTogether = random() < rule.allAgainstNone;
    const first = random() < 0.5;
    // A coin puts each edit in one arm. Of edits that exclude each other, each arm gets one at most.
    for (const { entry } of shuffled(doubted, random)) {
      const sides = (isTogether ? first : random() < 0.5) ? arms : arms.toReversed();
      const isEvidence = !entry.tasksRead.includes(task);
      if (isEvidence) sides.find((arm) => !entry.excludes.some((id) => arm.has(id)))?.add(entry.id);
      else if (entry.state === "kept") for (const arm of arms) arm.add(entry.id);
    }
    return { task, arms: arms.map((arm) => pool.entries.flatMap(({ id }) => (arm.has(id) ? id : []))) as Pair["arms"] };
  };
}

/** Fisher's information on what is in doubt: tasks that fail show rescues, and tasks that pass show breaks. */
function promiseOf(
  chances: ArrayLike<number>,
  doubted: readonly Belief[],
  company: ReturnType<typeof jointly>,
  { rates }: Rule,
): number {
  const onRescues = sum(doubted.map((belief) => stakeOf(belief) * belief.upside));
  const onBreaks = sum(doubted.map((belief) => stakeOf(belief) * belief.downside));
  return sum(
    rates.map((rate, at) => {
      const passing = passRateUnder(rate, company);
      const information = (onRescues * (1 - passing) ** 2 + onBreaks * passing ** 2) / (passing * (1 - passing) + 0.06);
      return rate === 0 ? 0 : (chances[at] as number) * information;
    }),
  );
}
