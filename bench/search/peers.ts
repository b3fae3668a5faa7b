import { mean } from "../../kernel/support/collections.ts";
import { range, type SimulatedEdit, type Simulation } from "./simulation.ts";

interface Search {
  simulation: Simulation;
  kept: SimulatedEdit[];
  /** The tasks on which a harness is scored. */
  sample: number[];
}

/** Starts a search, and gives the test that each edit must pass. The test gives nothing once the budget cannot pay for it. */
type Peer = (search: Search) => (edit: SimulatedEdit) => boolean | undefined;

/** Each peer gets the best of these numbers of tasks. */
export const SAMPLE_SIZES = [20, 60, 240];

/** Our reading of each tool's accept rule, not its program. */
export const PEERS: Record<string, Peer> = {
  ModularRSI: () => () => true,
  GEPA: gepa,
  "Meta-Harness": againstBest(2, (score, best) => score > best),
  HarnessX: againstBest(1, (score, best) => score >= best - 0.03),
  RRSI: againstBest(2, (score, best) => score >= best - 0.017),
  sequential,
};

export function runPeer(peer: Peer, simulation: Simulation, sampleSize: number): SimulatedEdit[] {
  const kept: SimulatedEdit[] = [];
  const accepts = peer({ simulation, kept, sample: range(Math.min(sampleSize, simulation.world.tasks)) });
  for (let edit = simulation.propose(true); edit; edit = simulation.propose(true)) {
    const isAccepted = accepts(edit);
    if (isAccepted === undefined) break;
    if (isAccepted) kept.push(edit);
  }
  return kept;
}

/** Better on three tasks, then better than the best on the sample. */
function gepa(search: Search): ReturnType<Peer> {
  const beatsBest = againstBest(1, (score, best) => score > best)(search);
  return (edit) => {
    if (search.simulation.left < 6) return undefined;
    return leadOn(search, 3, edit) > 0 && beatsBest(edit);
  };
}

/** Scores each edit on the sample, and compares it with the best score seen. */
function againstBest(attempts: number, isEnough: (score: number, best: number) => boolean): Peer {
  return (search) => {
    const tasks = range(attempts).flatMap(() => search.sample);
    let best: number | undefined;
    return (edit) => {
      if (search.simulation.left < tasks.length * (best === undefined ? 2 : 1)) return undefined;
      const bar = best ?? scoreOn(search, tasks);
      const score = scoreOn(search, tasks, edit);
      best = Math.max(bar, score);
      return isEnough(score, bar);
    };
  };
}

/** Pairs on random tasks, until the lead is clear, falls behind what was spent, or has cost 250 rollouts. */
function sequential(search: Search): ReturnType<Peer> {
  return (edit) => {
    let lead = 0;
    let flips = 0;
    for (let cost = 2; search.simulation.left >= 2; cost += 2) {
      const difference = leadOn(search, 1, edit);
      lead += difference;
      flips += Math.abs(difference);
      if (lead >= 2 + 1.1 * Math.sqrt(flips)) return true;
      if (lead < cost / 45 - 1.5 || cost > 250) return false;
    }
    return undefined;
  };
}

/** The score with the edit less the score without, on `count` random tasks. */
function leadOn(search: Search, count: number, edit: SimulatedEdit): number {
  const { random, world } = search.simulation;
  const tasks = range(count).map(() => Math.floor(random() * world.tasks));
  return scoreOn(search, tasks, edit) - scoreOn(search, tasks);
}

function scoreOn({ simulation, kept }: Search, tasks: number[], ...added: SimulatedEdit[]): number {
  return mean(tasks.map((task) => simulation.roll(task, [...kept, ...added]).passed));
}
