import { parseArgs } from "node:util";
import { z } from "zod";
import { mean } from "../kernel/support/collections.ts";
import { checked, parseJson } from "../kernel/support/files.ts";
import { percent } from "../kernel/support/format.ts";
import { RULE, type Rule } from "../measure/decide/constants.ts";
import type { Interval } from "../measure/stats/paired.ts";
import { CASES, runToy } from "./search/cases.ts";
import { PARTS } from "./search/parts.ts";
import { type Race, race } from "./search/race.ts";
import { range } from "./search/simulation.ts";
import { WORLDS, worldSchema } from "./search/worlds.ts";

const optionsSchema = z.object({
  seeds: z.coerce.number().int().min(2).default(400),
  // The defaults were tuned on seeds from 5,001 up.
  "first-seed": z.coerce.number().int().default(1),
  without: z.enum(Object.keys(PARTS)).optional(),
});

/** A world with more rollouts than this gets a fifth of the seeds. */
const LARGE_BUDGET = 2000;

/** For the same money, how much true improvement does each acceptance rule end with? A simulation. */
export async function run(args: string[]): Promise<void> {
  const { values } = parseArgs({
    args,
    options: {
      json: { type: "boolean" },
      cases: { type: "boolean" },
      world: { type: "string" },
      seeds: { type: "string" },
      "first-seed": { type: "string" },
      without: { type: "string" },
    },
  });
  const options = checked(optionsSchema, values, "options");
  const seeds = range(options.seeds).map((index) => options["first-seed"] + index);
  const rule = { ...RULE, ...PARTS[options.without ?? ""] };
  const say = (line: string): void => (values.json ? undefined : console.log(line));
  const result = values.cases ? await tryCases(seeds, rule, say) : await raceWorlds(values.world, seeds, rule, say);
  if (values.json) console.log(JSON.stringify({ simulated: true, ...result }));
}

type Say = (line: string) => void;

async function raceWorlds(chosen: string | undefined, seeds: number[], rule: Rule, say: Say): Promise<object> {
  const worlds: Race[] = [];
  say("Simulated. Gains in points of pass rate, with 95% intervals.");
  for (const [name, changes] of Object.entries(chosenWorlds(chosen))) {
    const world = checked(worldSchema, changes, "--world");
    const count = world.budget > LARGE_BUDGET ? Math.max(2, Math.ceil(seeds.length / 5)) : seeds.length;
    const result = await race(name, world, seeds.slice(0, count), rule);
    worlds.push(result);
    say(describe(result));
  }
  const logs = worlds.flatMap(({ ratio }) => (ratio === null ? [] : Math.log(Math.max(0, ratio))));
  const geometricMean = logs.length > 0 ? Math.exp(mean(logs)) : null;
  if (geometricMean !== null)
    say(`Where a peer gains a quarter of a point, the geometric mean is ${geometricMean.toFixed(2)} times the best.`);
  return { geometricMean, worlds };
}

async function tryCases(seeds: number[], rule: Rule, say: Say): Promise<object> {
  const cases: { name: string; rightShare: number }[] = [];
  say(`Simulated. The share of ${seeds.length} runs that end with the right edits.`);
  for (const [name, toy] of Object.entries(CASES)) {
    let right = 0;
    for (const seed of seeds) right += Number((await runToy(toy, seed, rule)).kept === toy.right);
    cases.push({ name, rightShare: right / seeds.length });
    say(`${name}: ${percent(right / seeds.length)}`);
  }
  return { cases };
}

/** `--world` takes a listed world's name, or changes to the defaults as JSON. */
function chosenWorlds(world: string | undefined): Record<string, unknown> {
  if (world === undefined) return WORLDS;
  if (Object.hasOwn(WORLDS, world)) return { [world]: WORLDS[world] };
  return { custom: parseJson(world, `--world, which takes JSON or one of ${Object.keys(WORLDS).join(", ")}`) };
}

function describe({ name, tasks, budget, seeds, intervals, worseShare, bestPeerName, ratio }: Race): string {
  return [
    `${name}: ${tasks} tasks, ${budget} rollouts, ${seeds} seeds`,
    `  Lorimer ${withMargin(intervals.gain)}, over a point worse in ${percent(worseShare)} of runs`,
    `  best peer, ${bestPeerName}, ${withMargin(intervals.bestPeer)}${ratio === null ? "" : ` (${ratio.toFixed(1)} times)`}`,
    `  sketch ${withMargin(intervals.sketch)}`,
  ].join("\n");
}

function withMargin({ mean, high }: Interval): string {
  return `${mean.toFixed(1)} ±${(high - mean).toFixed(1)}`;
}
