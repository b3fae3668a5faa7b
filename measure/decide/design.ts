import { mean, sum } from "../../kernel/support/collections.ts";
import { type Random, seededRandom, shuffled } from "../../kernel/support/random.ts";
import type { Experiment } from "./absorb.ts";
import type { Belief } from "./belief.ts";
import { movesOf, noiseOf, rateOf, shapeChances } from "./hypotheses.ts";
import {
  type Entry,
  idsOf,
  isSwitchable,
  type Ledger,
  liveEntries,
  type Recording,
  reachOf,
  restOf,
  type TaskRecord,
  taskAt,
} from "./ledger.ts";
import { ACCEPT_AT, FORK_CAP, LEAST_STAKE, POOL_SIZE, REBUILD_COST, ROLLOUT_PRICE } from "./policy.ts";

/** The fewest pairs that are run between two looks at the evidence. */
const BATCH = 6;
/** The share of pooled pairs that goes to all tasks alike, whatever they promise. */
const EVEN_SHARE = 0.3;
/** In the pool, an edit with less reach than this is replayed against the pairs that disagree. */
const WATCH_BELOW = 0.75;
/** A large pool runs for long enough to learn which tasks tell most. Its pairs are then worth this many of a fork's. */
const CHOICE_GAIN = 3;
/** Evidence comes slowly, so its worth is judged over this many rollouts for each edit. */
const HORIZON = 100;
/** The variance of a pair's difference on a task worth running. */
const PAIR_VARIANCE = 0.2;

/** The edits that more evidence could change our mind about, most at stake first. */
export function inDoubt(ledger: Ledger, beliefs: readonly Belief[]): Belief[] {
  const open = ({ entry }: Belief): boolean => ledger.pending.includes(entry) || isSwitchable(ledger, entry);
  const doubted = beliefs.filter((belief) => belief.stake >= LEAST_STAKE && open(belief));
  return doubted.sort((a, b) => b.stake - a.stake).slice(0, POOL_SIZE);
}

/** What forks cost for the evidence that costs 1 in a pool of this size. */
export function forkPrice(entry: Entry, poolSize: number): number {
  return priceByForks(entry) / priceByPool(entry, poolSize);
}

/** The next pairs to run, within `allowance`. None, if more evidence is not worth its price. */
export function nextExperiments(ledger: Ledger, beliefs: readonly Belief[], allowance: number): Experiment[] {
  const doubted = inDoubt(ledger, beliefs);
  const forkable = doubted.filter(
    ({ entry }) => forkPrice(entry, doubted.length) < 1 && openForks(ledger, entry).length > 0,
  );
  const pool = doubted.filter((belief) => !forkable.includes(belief));
  const worthForking = forkable.filter((belief) => yieldOf(belief, priceByForks(belief.entry)) > ROLLOUT_PRICE);
  const worthPooling =
    mean(pool.map((belief) => yieldOf(belief, priceByPool(belief.entry, pool.length)))) > ROLLOUT_PRICE;

  const experiments: Experiment[] = [];
  let left = allowance;
  for (const belief of worthForking) {
    const cost = forkCost(belief.entry);
    const pairs = Math.min(Math.max(2, BATCH / doubted.length), left / cost + 0.5);
    for (const recording of openForks(ledger, belief.entry).slice(0, Math.max(0, pairs))) {
      experiments.push(forkedExperiment(ledger, belief, recording));
      left -= cost;
    }
  }
  if (!worthPooling) return experiments;
  const random = seededRandom(Math.imul(ledger.serial + 1, 0x9e3779b1));
  const tasks = nextTasks(ledger, pool, Math.floor(Math.min(Math.max(BATCH, pool.length), left / 2)));
  return [...experiments, ...tasks.map((task) => pooledExperiment(ledger, pool, task, random))];
}

/** These two are against whole pairs that test the edit alone. */
function priceByForks(entry: Entry): number {
  return (reachOf(entry) ** 2 * forkCost(entry)) / 2;
}

function priceByPool(entry: Entry, poolSize: number): number {
  return poolSize === 1
    ? 1
    : (isWatched(entry) ? reachOf(entry) : 1) / poolSize / (1 + ((CHOICE_GAIN - 1) * poolSize) / (poolSize + 8));
}

function isWatched(entry: Entry): boolean {
  return reachOf(entry) < WATCH_BELOW;
}

/** What a forked pair costs, in whole rollouts. */
function forkCost(entry: Entry): number {
  const rest = restOf(entry);
  return 2 * (rest + REBUILD_COST * (1 - rest));
}

/** The gain that a rollout buys, when evidence costs `price` times what whole pairs for this edit alone would. */
function yieldOf({ stake, mistake }: Belief, price: number): number {
  const variance = (2 * PAIR_VARIANCE * price) / HORIZON;
  return (stake * mistake ** 2) / (mistake ** 2 + variance) / HORIZON;
}

/** The recordings that an edit may be forked from, least used first. No outcome has a say in this. */
function openForks(ledger: Ledger, entry: Entry): Recording[] {
  if (ledger.stale > 0 || !ledger.pending.includes(entry)) return [];
  const reached = new Set(entry.reached.map(({ task }) => task));
  const uses = ({ task }: Recording): number => entry.forked[task]?.pairs ?? 0;
  return ledger.recordings
    .filter(
      (recording) => reached.has(recording.task) && recording.forks < FORK_CAP.trial && uses(recording) < FORK_CAP.edit,
    )
    .sort((a, b) => uses(a) - uses(b) || a.forks - b.forks);
}

export function forkedExperiment(ledger: Ledger, belief: Belief, recording: Recording): Experiment {
  recording.forks++;
  const parent = idsOf(ledger.kept);
  const arms: Experiment["arms"] = [parent, [...parent, belief.entry.id]];
  return { serial: ledger.serial++, task: recording.task, arms, fork: true, watched: [], tested: [{ belief, arm: 1 }] };
}

/** Each edit goes to an arm by the toss of a coin. Of edits that exclude each other, one takes part. */
export function pooledExperiment(ledger: Ledger, pool: readonly Belief[], task: number, random: Random): Experiment {
  const arms = new Map<string, 0 | 1>();
  const tested: Experiment["tested"] = [];
  for (const belief of pool.some(({ entry }) => entry.excludes.length > 0) ? shuffled(pool, random) : pool) {
    if (belief.entry.excludes.some((id) => arms.has(id))) continue;
    const arm = random() < 0.5 ? 0 : 1;
    arms.set(belief.entry.id, arm);
    tested.push({ belief, arm });
  }
  const live = idsOf(liveEntries(ledger));
  const editsOf = (arm: 0 | 1): string[] =>
    live.filter((id, index) => (arms.get(id) ?? (index < ledger.kept.length ? arm : undefined)) === arm);
  const watched = tested.map(({ belief }) => belief.entry).filter(isWatched);
  return {
    serial: ledger.serial++,
    task,
    arms: [editsOf(0), editsOf(1)],
    fork: false,
    watched: idsOf(watched),
    tested,
  };
}

/** Tasks take turns, and those on which a mistake would stand out most from the noise come round more often. */
function nextTasks(ledger: Ledger, pool: readonly Belief[], count: number): number[] {
  // Of an edit that looks good the open question is whether it harms, and of the others whether they help.
  // The pool turns to the first question as far as it holds most of what is at stake.
  const doubts = sum(pool.map(({ gain, stake }) => (gain >= ACCEPT_AT.last ? stake : 0)));
  const wary = Math.max(0, (2 * doubts) / sum(pool.map(({ stake }) => stake)) - 1);
  const chances = shapeChances(ledger.prior);
  const promises = ledger.tasks.map((task) => promiseOf(task, chances, wary));
  const typical = mean(promises);
  return Array.from({ length: Math.max(0, count) }, () => {
    const task = ledger.tasks.reduce(
      (least, { wear }, index) => (wear < taskAt(ledger, least).wear ? index : least),
      0,
    );
    taskAt(ledger, task).wear += 1 / (EVEN_SHARE + ((1 - EVEN_SHARE) * (promises[task] as number)) / typical);
    return task;
  });
}

function promiseOf(task: TaskRecord, chances: readonly number[], wary: number): number {
  const signal = sum(
    movesOf(task).map((move, shape) => (chances[shape] as number) * move ** 2 * (move > 0 ? 1 - wary : wary)),
  );
  // A task that has failed every time may be beyond any edit.
  const alive = task.passes > 0 ? 1 : 1 / (1 + task.runs / 10);
  return (alive * signal) / noiseOf(rateOf(task));
}
