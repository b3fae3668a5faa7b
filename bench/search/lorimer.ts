import { EDITS_PER_ROUND } from "../../evolve/search/schedule.ts";
import type { Recording } from "../../measure/decide/ledger.ts";
import { LAST_ROUND_SHARE, ROLLOUTS_PER_EDIT } from "../../measure/decide/policy.ts";
import { decideRound, type Newcomer, newLedger } from "../../measure/decide/round.ts";
import type { Pair, PairResult, Recorded, Testbed } from "../../measure/decide/testbed.ts";
import type { Search, SimulatedEdit } from "./search.ts";

/** Searches as `evolve` does: a few edits a round, the product's rule with its guard on, and a last round to settle. */
export async function runLorimer(search: Search): Promise<void> {
  const edits = new Map<string, SimulatedEdit>();
  const testbed = simulatedTestbed(search, (id) => edits.get(id) as SimulatedEdit);
  const ledger = newLedger(search.tasks.map((task) => ({ name: `${task}`, family: `${task}` })));
  const { budget } = search.world;
  for (let last = false; !last; ) {
    const proposed: Newcomer[] = [];
    while (proposed.length < EDITS_PER_ROUND && search.spent < budget * (1 - LAST_ROUND_SHARE)) {
      const edit = search.propose();
      if (!edit) break;
      proposed.push({ id: `${edits.size}`, shrinks: false, fixed: false });
      edits.set(`${edits.size}`, edit);
    }
    last = proposed.length === 0;
    const allowance = Math.min(budget - search.spent, last ? budget : ROLLOUTS_PER_EDIT * proposed.length);
    await decideRound(ledger, testbed, { proposed, allowance, last, guard: true });
  }
  for (const { id } of ledger.kept) search.keep(edits.get(id) as SimulatedEdit);
}

interface RecordedTrial {
  take: number;
  /** Whether each edit reaches this trial. Drawn when first asked. */
  reachedBy: Map<string, boolean>;
}

/** Shows the rule only what real trials would: outcomes, and which recorded trials an edit reaches. */
function simulatedTestbed(search: Search, editOf: (id: string) => SimulatedEdit): Testbed {
  const trials: RecordedTrial[] = [];
  let recordedUnder: readonly string[] = [];

  function reaches(id: string, { reachedBy }: RecordedTrial): boolean {
    if (!reachedBy.has(id)) reachedBy.set(id, search.random() < editOf(id).reach);
    return reachedBy.get(id) === true;
  }

  function record({ task, take }: Recording, ids: readonly string[]): Recorded {
    const [before, trial] = [search.spent, trials[task]];
    if (trial?.take !== take) {
      trials[task] = { take, reachedBy: new Map() };
      return { task, passed: search.roll(task, ids.map(editOf)) === 1, spent: 1 };
    }
    const changed = [...ids, ...recordedUnder].filter((id) => ids.includes(id) !== recordedUnder.includes(id));
    const rests = changed.filter((id) => reaches(id, trial)).map((id) => editOf(id).rest);
    if (rests.length > 0) {
      search.payForRest(Math.max(...rests));
      trial.reachedBy.clear();
    }
    return { task, spent: search.spent - before };
  }

  function runForked({ task, arms }: Pair): PairResult {
    const before = search.spent;
    const [parent, edit] = [arms[0].map(editOf), editOf(arms[1].at(-1) as string)];
    const passes = (fires: boolean): boolean => search.resume(task, parent, edit, fires) === 1;
    return { passed: [passes(false), passes(true)], costs: [1, 1], spent: search.spent - before, forked: true };
  }

  function runWhole({ task, arms, watched }: Pair): PairResult {
    const edits = watched.map(editOf);
    const first = search.rollWatching(task, arms[0].map(editOf), edits);
    const second = search.rollWatching(task, arms[1].map(editOf), edits);
    const result: PairResult = { passed: [first.passed, second.passed], costs: [1, 1], spent: 2, forked: false };
    if (first.passed === second.passed) return result;
    result.acts = new Map(watched.map((id, at) => [id, [first.fires[at] === true, second.fires[at] === true]]));
    return result;
  }

  return {
    record: async (recordings, ids) => {
      const recorded = recordings.map((recording) => record(recording, ids));
      recordedUnder = ids;
      return recorded;
    },
    reach: async (id) => ({
      reached: trials.flatMap((trial, task) => (reaches(id, trial) ? [{ task, step: 0, rest: editOf(id).rest }] : [])),
      recorded: trials.length,
    }),
    run: async (pairs) => pairs.map((pair) => (pair.fork ? runForked(pair) : runWhole(pair))),
    excludes: async () => false,
  };
}
