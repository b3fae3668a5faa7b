import { seedOf } from "../../../kernel/support/hash.ts";
import { seededRandom } from "../../../kernel/support/random.ts";
import type { Decision } from "../../../measure/decide/evidence.ts";
import { decideRound, newLedger } from "../../../measure/decide/round.ts";
import type { Pair, Testbed } from "../../../measure/decide/testbed.ts";

interface Toy {
  tasks?: number;
  familySize?: number;
  /** The chance that a task passes with these edits on. */
  rate(task: number, edits: readonly string[]): number;
  cost?(edits: readonly string[]): number;
  /** An edit that is named here reaches only these tasks, late. The others reach every trial from its start. */
  reaches?: Record<string, (task: number) => boolean>;
  rivals?: [string, string];
  unscored?(task: number): boolean;
}

/** A small world whose truth is known, and the rule's ledger on it. */
export function toy({ tasks = 30, familySize = 1, rate, cost, reaches = {}, rivals, unscored }: Toy, seed = 0) {
  const random = seededRandom(seedOf("toy", seed));
  const numbers = Array.from({ length: tasks }, (_, task) => task);
  // Numbered so that the ledger's order, in which families take turns, is the same.
  const ledger = newLedger(numbers.map((task) => ({ name: `t${task}`, family: `f${task % (tasks / familySize)}` })));
  const passes = (task, edits) => random() < rate(task, edits);
  const costOf = (edits) => (cost?.(edits) ?? 1) * Math.exp(0.6 * (random() - 0.5));
  const pairs: Pair[] = [];
  let recorded = 0;
  const testbed: Testbed = {
    async record(recordings, edits) {
      const fresh = recordings.slice(recorded);
      recorded = recordings.length;
      return fresh.map(({ task }) => ({ task, passed: passes(task, edits), spent: 1 }));
    },
    async reach(edit) {
      const reached = numbers.slice(0, recorded).filter(reaches[edit] ?? (() => true));
      return { reached: reached.map((task) => ({ task, step: 9, rest: reaches[edit] ? 0.5 : 1 })), recorded };
    },
    async run(batch) {
      pairs.push(...batch);
      return batch.map(({ task, arms: [first, second], fork }) => ({
        passed: unscored?.(task) ? undefined : [passes(task, first), passes(task, second)],
        costs: [costOf(first), costOf(second)],
        spent: fork ? 1 : 2,
        forked: fork,
      }));
    },
    excludes: async (edit, other) => rivals?.includes(edit) === true && rivals.includes(other),
  };
  async function round(ids: string[], { allowance = 200, last = true, guard = true, shrinks = false } = {}) {
    const decisions: Decision[] = [];
    const proposed = ids.map((id) => ({ id, shrinks, fixed: false }));
    await decideRound(ledger, testbed, { proposed, allowance, last, guard, onDecision: (one) => decisions.push(one) });
    return decisions;
  }
  return { ledger, pairs, round, kept: () => ledger.kept.map(({ id }) => id) };
}

/** Like real tasks: most nearly always pass or nearly always fail. */
export function typicalRate(task: number) {
  return [0.03, 0.95, 0.5, 0.03, 0.95, 0.25][task % 6] as number;
}

/** The share of seeds on which `happens`. */
export async function shareOf(seeds: number, happens: (seed: number) => Promise<boolean>) {
  let count = 0;
  for (let seed = 0; seed < seeds; seed++) count += Number(await happens(seed));
  return count / seeds;
}
