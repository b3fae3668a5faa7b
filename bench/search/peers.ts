import { mean, sum } from "../../kernel/support/collections.ts";
import { pick } from "../../kernel/support/random.ts";
import type { Search, SimulatedEdit } from "./search.ts";

/** Starts a search, and gives the test that each proposed edit must pass. */
type Peer = (search: Search) => (edit: SimulatedEdit) => boolean;

/** Our reading of each tool's accept rule, not its program. */
export const PEERS: Record<string, Peer> = {
  /** Two rollouts that catch only a disaster. */
  ModularRSI: (search) => (edit) => {
    search.spent += 2;
    return search.effectOf(edit) > -0.34;
  },
  GEPA: gepa,
  "Meta-Harness": againstBest(2, (score, best) => score > best),
  HarnessX: againstBest(1, (score, best) => score >= best - 0.03),
  RRSI: againstBest(2, (score, best) => score >= best - 0.017),
  seesaw,
  sequential: (search) => (edit) => winsSequentialTest(search, edit),
};

export function runPeer(peer: Peer, search: Search): void {
  const accepts = peer(search);
  for (let edit = search.propose(); edit; edit = search.propose()) if (accepts(edit)) search.keep(edit);
}

/** Better on three tasks, then better than the best on all. */
function gepa(search: Search): ReturnType<Peer> {
  let best: number | undefined;
  return (edit) => {
    best ??= mean(sweep(search, 1));
    const sample = [1, 2, 3].map(() => pick(search.tasks, search.random));
    if (sum(sample.map((task) => pairedDifference(search, task, edit))) <= 0) return false;
    const [score, bar] = [mean(sweep(search, 1, edit)), best];
    best = Math.max(bar, score);
    return score > bar;
  };
}

/** Scores each edit on all tasks, and compares it with the best score seen. */
function againstBest(attempts: number, isEnough: (score: number, best: number) => boolean): Peer {
  return (search) => {
    let best: number | undefined;
    return (edit) => {
      const bar = best ?? mean(sweep(search, attempts));
      const score = mean(sweep(search, attempts, edit));
      best = Math.max(bar, score);
      return isEnough(score, bar);
    };
  };
}

/** No task that was solved in two attempts may fail both. */
function seesaw(search: Search): ReturnType<Peer> {
  let solved: number[] | undefined;
  return (edit) => {
    solved ??= sweep(search, 2);
    const scores = sweep(search, 2, edit);
    if (solved.some((score, task) => score > 0 && scores[task] === 0)) return false;
    solved = scores;
    return true;
  };
}

/** Pairs on random tasks, until the lead is clear, falls behind what was spent, or has cost 250 rollouts. */
function winsSequentialTest(search: Search, edit: SimulatedEdit): boolean {
  let [lead, flips] = [0, 0];
  for (let cost = 2; search.open; cost += 2) {
    const difference = pairedDifference(search, pick(search.tasks, search.random), edit);
    lead += difference;
    flips += Math.abs(difference);
    if (lead >= 2 + 1.1 * Math.sqrt(flips)) return true;
    if (lead < cost / 45 - 1.5 || cost > 250) break;
  }
  return false;
}

function pairedDifference(search: Search, task: number, edit: SimulatedEdit): number {
  return search.roll(task, [edit]) - search.roll(task);
}

/** Each task's share of passes in `attempts` rollouts. */
function sweep(search: Search, attempts: number, ...edits: SimulatedEdit[]): number[] {
  return search.tasks.map((task) => {
    let passes = 0;
    for (let attempt = 0; attempt < attempts; attempt++) passes += search.roll(task, edits);
    return passes / attempts;
  });
}
