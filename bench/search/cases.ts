import { seedOf } from "../../kernel/support/hash.ts";
import { seededRandom } from "../../kernel/support/random.ts";
import type { Rule } from "../../measure/decide/constants.ts";
import type { Ruling } from "../../measure/decide/decide.ts";
import { type Entry, idsIn, type Pool } from "../../measure/decide/pool.ts";
import { type Arena, emptyPool, search } from "./lorimer.ts";

/** A small world whose truth is known. Its edits act in every rollout. */
export interface Toy {
  tasks?: number;
  /** Each stage adds edits and decides them within the rollouts, as `lorimer gate` does. By default, one called `edit`. */
  stages?: string[][];
  rollouts?: number;
  rate(task: number, edits: string[]): number;
  cost?(edits: string[]): number;
  rivals?: string[];
  isUnscored?(task: number, edits: string[]): boolean;
}

/** Like real tasks, most nearly always pass or nearly always fail. The mean is 45%. */
export function typicalRate(task: number): number {
  return [0.03, 0.95, 0.5, 0.03, 0.95, 0.25][task % 6] as number;
}

/** `edit` rescues this share of failures or, if it is negative, breaks this share of passes. */
export function pulling(share: number): Toy["rate"] {
  return (task, edits) => {
    const rate = typicalRate(task);
    return edits.includes("edit") ? rate + share * (share > 0 ? 1 - rate : rate) : rate;
  };
}

/** `edit` always passes the first `fixed` of the 15 tasks that nearly always fail, and fails `broken` of the 15 that pass. */
function trading(fixed: number, broken: number): Toy["rate"] {
  return (task, edits) => {
    const isOn = edits.includes("edit");
    if (isOn && task % 3 === 0 && task / 3 < fixed) return 1;
    return isOn && task % 3 === 1 && (task - 1) / 3 < broken ? 0 : typicalRate(task);
  };
}

function costing(factor: number): Toy["cost"] {
  return (edits) => (edits.includes("edit") ? factor : 1);
}

/** What the worlds leave out. `right` is the edit that should be kept, if any. */
export const CASES = {
  "gains 15 points, in 100 rollouts": { rollouts: 100, rate: pulling(0.275), right: "edit" },
  "does nothing": { rate: pulling(0), right: "" },
  "fixes 9 tasks and breaks 3": { rate: trading(9, 3), right: "edit" },
  "fixes 3 tasks and breaks 6": { rate: trading(3, 6), right: "" },
  "costs a twentieth, at no loss": { rate: pulling(0), cost: costing(0.05), right: "edit" },
  "costs a twentieth by giving up": { rate: pulling(-0.6), cost: costing(0.05), right: "" },
  "triples the cost for 3 points": { rate: pulling(0.05), cost: costing(3), right: "" },
  "the better of two rivals": {
    stages: [["rival", "edit"]],
    rivals: ["rival", "edit"],
    rate: (task, edits) => (edits.includes("rival") ? pulling(0.15)(task, ["edit"]) : pulling(0.5)(task, edits)),
    right: "edit",
  },
  // As in HarnessX: 40% of the tasks need retries, which the swap breaks. The others need the swap.
  "a swap of what passes": {
    tasks: 50,
    stages: [["retry"], ["swap"]],
    rate: (task, edits) => Number(task % 5 < 2 ? edits.join() === "retry" : edits.includes("swap")),
    right: "retry",
  },
} satisfies Record<string, Toy & { right: string }>;

export async function runToy(
  toy: Toy,
  seed: number,
  rule: Rule,
): Promise<{ pool: Pool; rulings: Ruling[]; kept: string }> {
  const { tasks = 45, stages = [["edit"]], rollouts = 200, rivals = [] } = toy;
  const random = seededRandom(seedOf("toy", seed));
  const pool = emptyPool(tasks);
  const rulings: Ruling[] = [];
  for (const ids of stages) {
    let left = rollouts;
    const arena: Arena = {
      left: () => left,
      hasIdeas: () => false,
      propose: () => [],
      roll(task, edits) {
        left--;
        const passed = toy.isUnscored?.(Number(task), edits) ? undefined : random() < toy.rate(Number(task), edits);
        return { passed, cost: (toy.cost?.(edits) ?? 1) * Math.exp(random() - 0.5), acted: edits };
      },
    };
    pool.entries.push(...ids.map((id) => entryOf(id, rivals)));
    rulings.push(...(await search(pool, arena, rule)));
  }
  return { pool, rulings, kept: idsIn(pool, "kept").join() };
}

export function entryOf(id: string, rivals: string[] = []): Entry {
  const excludes = rivals.includes(id) ? rivals.filter((rival) => rival !== id) : [];
  const reach = { reached: 16, trials: 16, step: 1 };
  return { id, author: "model", state: "waiting", reach, tasksRead: [], excludes, needs: [] };
}
