import { type Edit, type Harness, mechanismIdOf, shrinksCode } from "../../kernel/harness/harness.ts";
import { InputError, StoppedError } from "../../kernel/support/errors.ts";
import { hashOf } from "../../kernel/support/hash.ts";
import type { Task } from "../../kernel/task/task.ts";
import type { Decision } from "../../measure/decide/evidence.ts";
import { type Entry, idsOf, liveEntries } from "../../measure/decide/ledger.ts";
import { decideRound, type Newcomer, newEntry, newLedger } from "../../measure/decide/round.ts";
import { keptHarness, type Pool } from "./pool.ts";
import { type BenefitLab, TrialTestbed } from "./testbed.ts";

/** What the gate needs of a verdict. Shrinking the code is enough for an edit only if it is `identical`. */
type Arrival = { id: string; edit: Edit; identical?: boolean };

export interface BenefitRound {
  lab: BenefitLab;
  /** The validation tasks. */
  tasks: readonly Task[];
  /** The harness that the search began with, which is the guard's anchor. The same in every round. */
  base: Harness;
  /** Made against the harness that the round before returned. Each id is used once. */
  proposed: readonly Arrival[];
  /** In whole rollouts. A continuation counts as the share of its tokens that is paid for, or as one under a cap on rollouts. */
  allowance: number;
  /** Decide every edit, since no more evidence will come. */
  last: boolean;
  /** The regression guard is on unless this is false. */
  guard?: boolean;
}

export interface BenefitResult {
  pool: Pool;
  /** The base with all the edits that are kept. */
  harness: Harness;
  decisions: Decision[];
  /** The edits that wait for more evidence in later rounds. */
  pending: string[];
  /** In whole rollouts, recordings and the guard included. */
  spent: number;
  /**
   * Set if a budget or an outage cut the round short. To resume, make the same call again. To settle on the evidence
   * so far, go on from `pool` with a last round that has no allowance.
   */
  stopped?: StoppedError;
}

/** The benefit gate: buys paired evidence on the edits where it is worth its price, and decides those it can. */
export async function weighEdits(before: Pool, round: BenefitRound): Promise<BenefitResult> {
  const { lab, tasks, base, allowance, last, guard = true } = round;
  if (tasks.length === 0)
    throw new InputError("The benefit gate has no validation tasks. Add tasks or split them again.");
  const pool = structuredClone(before);
  const reopened = adoptSetting(pool, round);
  const { ledger } = pool;
  const current = (): Harness => keptHarness(pool, base);
  const proposed = [...reopened, ...round.proposed.map((one) => newcomerOf(one, current()))];
  for (const { id, edit } of round.proposed) pool.edits[id] = { ...edit };

  const decisions: Decision[] = [];
  const onDecision = (decision: Decision): void => void decisions.push(decision);
  const spentBefore = ledger.spent;
  let stopped: StoppedError | undefined;
  try {
    await decideRound(ledger, new TrialTestbed(lab, pool, base, tasks), {
      proposed,
      allowance,
      last,
      guard,
      onDecision,
    });
  } catch (error) {
    if (!(error instanceof StoppedError)) throw error;
    stopped = error;
  }
  const needed = new Set([...idsOf(liveEntries(ledger)), ...pool.recordedUnder]);
  pool.edits = Object.fromEntries(Object.entries(pool.edits).filter(([id]) => needed.has(id)));
  const spent = ledger.spent - spentBefore;
  return { pool, harness: current(), decisions, pending: idsOf(ledger.pending), spent, ...(stopped && { stopped }) };
}

/** Under another base, solver or set of tasks the evidence starts again. Returns the edits to test anew. */
function adoptSetting(pool: Pool, { lab, base, tasks }: BenefitRound): Entry[] {
  const sorted = tasks.toSorted((a, b) => (a.name < b.name ? -1 : 1));
  const setting = hashOf(
    base.hash,
    lab.solver.hash,
    sorted.map(({ name, family, hash }) => [name, family, hash]),
  );
  if (setting === pool.setting) return [];
  const { kept, pending } = pool.ledger;
  const ledger = { ...newLedger(sorted), kept: kept.map((entry) => newEntry({ ...entry, fixed: true })) };
  Object.assign(pool, { setting, ledger, recordings: [], recordedUnder: [] });
  return pending;
}

function newcomerOf({ id, edit, identical = false }: Arrival, parent: Harness): Newcomer {
  return {
    id,
    shrinks: identical && shrinksCode(parent, edit),
    fixed: Object.keys(edit).some((path) => mechanismIdOf(path) === undefined),
  };
}
