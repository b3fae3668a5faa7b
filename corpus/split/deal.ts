import { seedOf } from "../../kernel/support/hash.ts";
import type { Task } from "../../kernel/task/task.ts";
import { SPLITS, type Split } from "../manifest.ts";
import { least } from "./mix.ts";

export const SHARES: Record<Split, number> = { train: 0.45, validation: 0.3, test: 0.25 };

export interface Family {
  name: string;
  members: Task[];
  mined: boolean;
  /** The split that it is in already, and stays in. */
  earlier?: Split;
}

/** Families that go to one split together. */
export interface Hand {
  name: string;
  /** Half its share of the families and half its share of the tasks: evidence counts one, cost the other. */
  weight: number;
  passRate: number;
  mined: boolean;
  /** At least one. */
  allowed: readonly Split[];
}

/** Each hand goes to the split that is furthest behind its share. Those with least choice go first. */
export function deal(hands: readonly Hand[], seed: number): Map<string, Split> {
  const order = hands
    .map((hand) => ({ ...hand, lot: seedOf(seed, hand.name) }))
    .sort(
      (a, b) =>
        a.allowed.length - b.allowed.length ||
        Number(b.mined) - Number(a.mined) ||
        b.weight - a.weight ||
        a.passRate - b.passRate ||
        a.lot - b.lot,
    );
  const loads: Record<Split, number> = { train: 0, validation: 0, test: 0 };
  const splits = new Map<string, Split>();

  function place({ weight, mined, allowed }: Hand): Split {
    const empty = SPLITS.filter((split) => loads[split] === 0);
    const needy = order.length - splits.size > empty.length ? [] : allowed.filter((split) => empty.includes(split));
    const open = needy.length > 0 ? needy : allowed;
    const fullness = (split: Split): number => (loads[split] + weight / 2) / SHARES[split];
    // What was mined has shaped proposals already, so it fills train before it touches validation.
    return mined && open.includes("train") && fullness("train") <= 1 ? "train" : least(open, fullness);
  }

  for (const hand of order) {
    const split = place(hand);
    loads[split] += hand.weight;
    splits.set(hand.name, split);
  }
  return splits;
}
