import { newPool } from "../../gates/benefit/pool.ts";
import { TrialTestbed } from "../../gates/benefit/testbed.ts";
import type { Edit, Harness } from "../../kernel/harness/harness.ts";
import { mean } from "../../kernel/support/collections.ts";
import { seededRandom } from "../../kernel/support/random.ts";
import type { Task } from "../../kernel/task/task.ts";
import { absorb, type Experiment } from "../../measure/decide/absorb.ts";
import { type Belief, beliefsOf } from "../../measure/decide/belief.ts";
import { forkedExperiment, pooledExperiment } from "../../measure/decide/design.ts";
import { type Evidence, evidenceOf } from "../../measure/decide/evidence.ts";
import { type Ledger, type Recording, talliesOf } from "../../measure/decide/ledger.ts";
import { renew } from "../../measure/decide/recordings.ts";
import { newEntry, newLedger } from "../../measure/decide/round.ts";
import type { PairResult } from "../../measure/decide/testbed.ts";
import type { Lab } from "../../measure/lab.ts";

export interface Cost {
  tokens: number;
  seconds: number;
}

/** One edit, measured one way. */
export interface Measurement {
  edit: string;
  evidence: Evidence;
  /** What one pair adds to the variance of the estimate, times the number of pairs. */
  variance: number;
  /** This edit's share of a pair, and what it pays however many pairs are run. */
  perPair: Cost;
  fixed: Cost;
}

export interface Setup {
  lab: Lab;
  tasks: readonly Task[];
  base: Harness;
  edits: Record<string, Edit>;
  pairs: number;
}

const FREE: Cost = { tokens: 0, seconds: 0 };

/** Runs a fixed number of pairs by each method, through the gate's own testbed and estimates. */
export async function measureAll(setup: Setup): Promise<Record<"whole" | "forks" | "multiplexed", Measurement[]>> {
  const ids = Object.keys(setup.edits);
  // Trials are stored, so only the first recording costs anything.
  const recording = await timed(setup.lab, () => open(setup, [], 0));
  const [whole, forks]: [Measurement[], Measurement[]] = [[], []];
  for (const id of ids) {
    whole.push(...(await byPool(setup, [id], FREE)));
    forks.push(...(await byForks(setup, id, recording)));
  }
  return { whole, forks, multiplexed: await byPool(setup, ids, scaled(recording, 1 / ids.length)) };
}

async function byPool(setup: Setup, ids: readonly string[], fixed: Cost): Promise<Measurement[]> {
  const { ledger, testbed } = await open(setup, ids, ids.length * setup.pairs);
  const [beliefs, random] = [beliefsOf(ledger), seededRandom(ids.length)];
  const experiments = Array.from({ length: setup.pairs }, (_, turn) =>
    pooledExperiment(ledger, beliefs, turn % setup.tasks.length, random),
  );
  // Alone, an edit is compared the plain way, with no help from dry replay.
  if (ids.length === 1) for (const experiment of experiments) experiment.watched = [];
  const cost = await timed(setup.lab, () => runAll(ledger, testbed, experiments));
  return beliefs.map((belief) => measurementOf(ledger, belief, 1, scaled(cost, 1 / setup.pairs / ids.length), fixed));
}

/** Pays for the recordings alone, and for renewing them as if the edit were accepted. */
async function byForks(setup: Setup, id: string, recording: Cost): Promise<Measurement[]> {
  const { ledger, testbed } = await open(setup, [id], 0);
  const belief = beliefsOf(ledger)[0] as Belief;
  const reached = belief.entry.reached.map(({ task }) => ledger.recordings[task] as Recording);
  if (reached.length === 0) return [];
  const repeats = Math.max(1, Math.min(4, Math.round(setup.pairs / reached.length)));
  const experiments = Array.from({ length: repeats }, () =>
    reached.map((trial) => forkedExperiment(ledger, belief, trial)),
  ).flat();
  const cost = await timed(setup.lab, () => runAll(ledger, testbed, experiments));
  const renewal = await timed(setup.lab, () => testbed.record(ledger.recordings, [id]));
  const fixed = { tokens: recording.tokens + renewal.tokens, seconds: recording.seconds + renewal.seconds };
  return [
    measurementOf(ledger, belief, reached.length / belief.entry.recorded, scaled(cost, 1 / experiments.length), fixed),
  ];
}

async function open(
  { lab, tasks, base, edits }: Setup,
  ids: readonly string[],
  serial: number,
): Promise<{ ledger: Ledger; testbed: TrialTestbed }> {
  const ledger = {
    ...newLedger(tasks),
    serial,
    pending: ids.map((id) => newEntry({ id, shrinks: false, fixed: false })),
  };
  const testbed = new TrialTestbed(lab, { ...newPool(), edits, ledger }, base, tasks);
  await renew(ledger, testbed, tasks.length);
  return { ledger, testbed };
}

async function runAll(ledger: Ledger, testbed: TrialTestbed, experiments: readonly Experiment[]): Promise<void> {
  const results = await testbed.run(experiments);
  experiments.forEach((experiment, index) => void absorb(ledger, experiment, results[index] as PairResult));
}

function measurementOf(ledger: Ledger, belief: Belief, share: number, perPair: Cost, fixed: Cost): Measurement {
  const { entry } = belief;
  const tallies = [...talliesOf(entry.pooled), ...talliesOf(entry.forked)];
  const difference = mean(tallies.map(({ passes, parentPasses, pairs }) => (passes - parentPasses) / pairs));
  // The pairs that disagreed and in which the edit acted, and one more, so that a lucky sample cannot look noiseless.
  const flips = Object.values(entry.familyFlips).reduce((total, count) => total + count, 1);
  const variance = share ** 2 * (flips / entry.logCost.pairs - difference ** 2);
  return { edit: entry.id, evidence: evidenceOf(ledger, belief), variance, perPair, fixed };
}

async function timed(lab: Lab, work: () => Promise<unknown>): Promise<Cost> {
  const [tokens, start] = [lab.budget.spent.tokens, performance.now()];
  await work();
  return { tokens: lab.budget.spent.tokens - tokens, seconds: (performance.now() - start) / 1000 };
}

function scaled({ tokens, seconds }: Cost, factor: number): Cost {
  return { tokens: tokens * factor, seconds: seconds * factor };
}
