import { mean } from "../../kernel/support/collections.ts";
import type { Rule } from "../../measure/decide/constants.ts";
import { type Interval, meanInterval } from "../../measure/stats/paired.ts";
import { runLorimer } from "./lorimer.ts";
import { PEERS, runPeer, SAMPLE_SIZES } from "./peers.ts";
import { type SimulatedEdit, Simulation } from "./simulation.ts";
import { runSketch } from "./sketch.ts";
import type { World } from "./worlds.ts";

/** Gains are in points of pass rate. */
export interface Race {
  name: string;
  tasks: number;
  budget: number;
  seeds: number;
  gain: number;
  bestPeer: number;
  sketch: number;
  /** The share of our runs that end over a point worse. */
  worseShare: number;
  bestPeerName: string;
  /** Our gain over the best peer's. Null where no peer gains a quarter of a point. */
  ratio: number | null;
  intervals: Record<"gain" | "bestPeer" | "sketch", Interval>;
}

type Contender = (simulation: Simulation) => SimulatedEdit[] | Promise<SimulatedEdit[]>;

export async function race(name: string, world: World, seeds: number[], rule: Rule): Promise<Race> {
  const gainsOf = async (contender: Contender): Promise<number[]> => {
    const gains: number[] = [];
    for (const seed of seeds) {
      const simulation = new Simulation(world, seed);
      gains.push(simulation.gainOf(await contender(simulation)));
      if (simulation.left < 0) throw new Error(`A rule overspent in ${name}, on seed ${seed}.`);
    }
    return gains;
  };
  const peers: { name: string; gain: Interval }[] = [];
  for (const [name, peer] of Object.entries(PEERS))
    for (const size of new Set(SAMPLE_SIZES.map((size) => Math.min(size, world.tasks))))
      peers.push({ name, gain: meanInterval(await gainsOf((simulation) => runPeer(peer, simulation, size))) });
  const best = peers.reduce((leader, peer) => (peer.gain.mean > leader.gain.mean ? peer : leader));
  const sketch = meanInterval(await gainsOf(runSketch));
  const ours = await gainsOf((simulation) => runLorimer(simulation, rule));
  return {
    name,
    tasks: world.tasks,
    budget: world.budget,
    seeds: seeds.length,
    gain: mean(ours),
    bestPeer: best.gain.mean,
    sketch: sketch.mean,
    worseShare: mean(ours.map((gain) => Number(gain < -1))),
    bestPeerName: best.name,
    ratio: best.gain.mean >= 0.25 ? mean(ours) / best.gain.mean : null,
    intervals: { gain: meanInterval(ours), bestPeer: best.gain, sketch },
  };
}
