import { parseArgs } from "node:util";
import { table } from "../cli/terminal/output.ts";
import { mean, sum } from "../kernel/support/collections.ts";
import { percent } from "../kernel/support/format.ts";
import { type Random, seededRandom } from "../kernel/support/random.ts";
import { meanInterval, pairedEffect } from "../measure/stats/paired.ts";
import { shareClaimed } from "../measure/stats/power.ts";

/** Kinds of family: the share of each, and its pass rate before and after. */
type World = [share: number, before: number, after: number][];
/** Whether a two-sided 95% interval from these family means lies wholly above `bound`. */
type Method = (values: number[], bound: number, random: Random) => boolean;

// biome-ignore format: one world a line
const WORLDS: Record<string, World> = {
  "no effect": [[1, 0.5, 0.5]],
  "+31, in most families": [[0.2, 0.95, 0.95], [0.15, 0.05, 0.1], [0.4, 0.45, 0.85], [0.25, 0.3, 0.85]],
  "+15, in all": [[1, 0.45, 0.6]],
  "+10, one in ten is cured": [[0.1, 0, 1], [0.9, 0, 0]],
  "+20, one in five is cured": [[0.2, 0, 1], [0.8, 0, 0]],
  "0, one in ten breaks": [[0.1, 1, 0], [0.9, 0.85, 0.85 + 1 / 9]],
  "0, one in five breaks": [[0.2, 1, 0], [0.8, 0.7, 0.95]],
  "0, half cured, half broken": [[0.5, 0, 1], [0.5, 1, 0]],
};
const FAMILIES = [9, 20];
/** Four tasks, three attempts each. */
const PAIRS = 12;
const DRAWS = 399;
const TAIL = 0.025;

/** Most tasks nearly always pass or nearly always fail. */
const PASS_RATES = [0.05, 0.05, 0.3, 0.7, 0.95];
/** Ways to spend 120 rollouts: tasks, each a family of its own, and attempts by each harness. */
const SPREADS = [60, 30, 20, 15, 12].map((tasks) => ({ tasks, attempts: 60 / tasks }));
const GAINS = [0, 0.1, 0.2];

const METHODS: Record<string, Method> = {
  pairedEffect: (values, bound) =>
    pairedEffect(values.map((difference, at) => ({ task: `${at}`, family: `${at}`, difference }))).low > bound,
  "Student's t": (values, bound) => meanInterval(values).low > bound,
  "sign flips": (values, bound, random) =>
    isRare(() => sum(values.map((value) => (random() < 0.5 ? value - bound : 0))) <= 1e-12),
  // With half a family at each extreme. A gamma variable of shape 1/2 is half the square of a normal one.
  "Bayesian bootstrap": (values, bound, random) => {
    const whole = (): number => -Math.log(1 - random());
    const half = (): number => whole() * Math.cos(2 * Math.PI * random()) ** 2;
    const extremes = (): number => half() * (-1 - bound) + half() * (1 - bound);
    return isRare(() => sum(values.map((value) => whole() * (value - bound))) + extremes() <= 0);
  },
};

/** How often each interval misses the true effect, and how often it lies above zero. Simulated. */
export async function run(args: string[]): Promise<void> {
  const { values } = parseArgs({
    args,
    options: { runs: { type: "string", default: "2000" }, json: { type: "boolean" } },
  });
  const random = seededRandom(1);
  const rows = FAMILIES.flatMap((families) =>
    Object.entries(WORLDS).map(([world, kinds]) => {
      const truth = sum(kinds.map(([share, before, after]) => share * (after - before)));
      const samples = Array.from({ length: Number(values.runs) }, () =>
        Array.from({ length: families }, () => familyMean(kinds, random)),
      );
      const shareOf = (holds: (sample: number[]) => boolean): number => mean(samples.map(holds).map(Number));
      const methods = Object.entries(METHODS).map(([method, isAbove]) => ({
        method,
        missed: shareOf(
          (sample) =>
            isAbove(sample, truth, random) ||
            isAbove(
              sample.map((one) => -one),
              -truth,
              random,
            ),
        ),
        better: shareOf((sample) => isAbove(sample, 0, random)),
      }));
      return { world, families, methods };
    }),
  );
  const power = powerOfClaims(Number(values.runs));
  if (values.json) return console.log(JSON.stringify({ simulated: true, rows, power }));
  const lines = rows.map(({ world, families, methods }) => [
    world,
    `${families}`,
    ...methods.map(({ missed, better }) => `${percent(missed)} / ${percent(better)}`),
  ]);
  console.log(`Simulated, ${values.runs} runs a row. Misses the truth / says better.`);
  console.log(table([["true effect, points", "families", ...Object.keys(METHODS)], ...lines]).join("\n"));
  const claimed = power.map(({ tasks, attempts, gains }) => [
    `${tasks} x ${attempts}`,
    ...gains.map(({ onTheseTasks, onNewTasks }) => `${percent(onTheseTasks)} / ${percent(onNewTasks)}`),
  ]);
  console.log("\nAt 120 rollouts. Says better on these tasks / on new tasks.");
  console.log(table([["tasks x attempts", ...GAINS.map((gain) => `+${100 * gain}`)], ...claimed]).join("\n"));
}

interface Power {
  tasks: number;
  attempts: number;
  gains: { gain: number; onTheseTasks: number; onNewTasks: number }[];
}

function powerOfClaims(runs: number): Power[] {
  return SPREADS.map(({ tasks, attempts }) => {
    const named = Array.from({ length: tasks }, (_, task) => ({ name: `${task}`, family: `${task}` }));
    const comparison = { tasks: named, attempts, passRates: PASS_RATES };
    const gains = GAINS.map((gain) => {
      const cured = gain / (1 - mean(PASS_RATES));
      return {
        gain,
        onTheseTasks: shareClaimed(comparison, "onTheseTasks", cured, runs),
        onNewTasks: shareClaimed(comparison, "onNewTasks", cured, runs),
      };
    });
    return { tasks, attempts, gains };
  });
}

function familyMean(kinds: World, random: Random): number {
  const draw = random();
  const [, before = 0, after = 0] =
    kinds.find((_, at) => draw < sum(kinds.slice(0, at + 1).map(([share]) => share))) ?? [];
  return mean(Array.from({ length: PAIRS }, () => Number(random() < after) - Number(random() < before)));
}

/** A Monte Carlo test, in which the sample itself counts as one draw. */
function isRare(happens: () => boolean): boolean {
  let count = 1;
  for (let draw = 0; draw < DRAWS && count <= TAIL * (DRAWS + 1); draw++) count += Number(happens());
  return count <= TAIL * (DRAWS + 1);
}
