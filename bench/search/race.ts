import { mean } from "../../kernel/support/collections.ts";
import { type Interval, meanInterval } from "../../measure/stats/paired.ts";
import { runLorimer } from "./lorimer.ts";
import { PEERS, runPeer } from "./peers.ts";
import { Search } from "./search.ts";
import type { World } from "./worlds.ts";

/** Gains are in points of pass rate. */
export interface Race {
  name: string;
  /** Lorimer's gain over the best peer's. Null where no peer gains anything. */
  ratio: number | null;
  ratioInterval: Interval | null;
  worseShare: number;
  gain: Interval;
  bestPeer: string;
  peers: Record<string, Interval>;
  /** The mean number of edits kept in a run, and of those that truly help. */
  kept: number;
  helpful: number;
  /** The mean spend of a run, as a share of the budget. */
  spent: number;
}

/** A run ends worse than it began if it loses more than this many points. */
const WORSE = 0.1;

/** Every rule meets the same tasks and edits on each seed. */
export async function race(name: string, world: World, seeds: readonly number[]): Promise<Race> {
  const ours = seeds.map((seed) => new Search(world, seed));
  for (const search of ours) await runLorimer(search);
  const gains = ours.map(({ gain }) => 100 * gain);
  const peers = Object.entries(PEERS).map(([peer, rule]) => {
    const searches = seeds.map((seed) => new Search(world, seed));
    for (const search of searches) runPeer(rule, search);
    return { peer, gains: searches.map(({ gain }) => 100 * gain) };
  });
  const best = peers.reduce((leader, peer) => (mean(peer.gains) > mean(leader.gains) ? peer : leader));
  const ratio = mean(best.gains) > 0 ? ratioOf(gains, best.gains) : null;
  return {
    name,
    ratio: ratio?.mean ?? null,
    ratioInterval: ratio,
    worseShare: mean(gains.map((gain) => Number(gain < -WORSE))),
    gain: meanInterval(gains),
    bestPeer: best.peer,
    peers: Object.fromEntries(peers.map(({ peer, gains }) => [peer, meanInterval(gains)])),
    kept: mean(ours.map(({ kept }) => kept.length)),
    helpful: mean(ours.map(({ kept }) => kept.filter(({ sign }) => sign > 0).length)),
    spent: mean(ours.map(({ spent }) => spent / world.budget)),
  };
}

/** The ratio of two paired means, with its interval by the delta method. */
function ratioOf(above: readonly number[], below: readonly number[]): Interval {
  const base = mean(below);
  const ratio = mean(above) / base;
  return meanInterval(above.map((value, index) => ratio + (value - ratio * (below[index] as number)) / base));
}
