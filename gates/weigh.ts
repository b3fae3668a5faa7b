import { shrinksCode } from "../kernel/harness/harness.ts";
import { unique } from "../kernel/support/collections.ts";
import { beliefsOf } from "../measure/decide/beliefs.ts";
import { DECISIONS, decide } from "../measure/decide/decide.ts";
import { type Evidence, evidenceOf } from "../measure/decide/evidence.ts";
import { idsIn } from "../measure/decide/pool.ts";
import type { Witness } from "../measure/replay.ts";
import { describeBar, describeEvidence, GROUNDS, type Ground } from "./benefit/describe.ts";
import { type EditPool, enter, keptHarness } from "./benefit/pool.ts";
import type { Hearing } from "./judge.ts";
import { atMergeBar } from "./merge-bar.ts";
import type { Check, Verdict } from "./verdict.ts";
import { reachIn, retry, witnessesOf } from "./witness.ts";

/** The validation tasks on which an edit that only shrinks the code must replay identically. */
const TASKS_FOR_SIMPLER = 12;

/** What the benefit gate says of an edit in the pool. With no ground, it waits. */
export interface Standing {
  id: string;
  ground?: Ground;
  evidence: Evidence;
}

/** Takes edits into the pool. Gives the ids of those that only shrink the code, and so need no evidence. */
export async function admit(
  { lab, base, validation }: Hearing,
  pool: EditPool,
  arrivals: readonly Verdict[],
  witnesses: readonly Witness[],
): Promise<string[]> {
  const parent = keptHarness(pool, base);
  const simpler: string[] = [];
  for (const arrival of arrivals) {
    const maySimplify = arrival.identical && shrinksCode(parent, arrival.edit);
    const unseen = maySimplify ? await witnessesOf(lab, parent, validation.slice(0, TASKS_FOR_SIMPLER)) : [];
    // Of two mechanisms that cover for each other, one must stay.
    const gone = maySimplify ? simpler.map((id) => pool.edits[id]) : [];
    const change = { ...arrival, edit: Object.assign({}, ...gone, arrival.edit) };
    const reach = reachIn(await retry(lab, parent, change, [...witnesses, ...unseen]));
    // An edit from an earlier search arrives before this one has any trial.
    const known = reach.trials > 0 ? reach : (arrival.evidence?.reach ?? reach);
    const { excludes } = await enter(pool, base, { ...arrival, reach: known });
    const isSilent = reach.trials > 0 && reach.reached === 0;
    if (maySimplify && isSilent && !excludes.some((id) => simpler.includes(id))) simpler.push(arrival.id);
  }
  return simpler;
}

/** Keeps the waiting edits in `exempt` for good, and gives those that no kept edit excluded. */
export function keepForGood(pool: EditPool, exempt: ReadonlyMap<string, Ground>): Map<string, Ground> {
  const kept = new Map<string, Ground>();
  for (const entry of pool.entries) {
    const ground = exempt.get(entry.id);
    if (!ground || !keepableIn(pool).includes(entry.id)) continue;
    // What needs itself is never switched off.
    Object.assign(entry, { state: "kept", needs: unique([...entry.needs, entry.id]) });
    kept.set(entry.id, ground);
  }
  return kept;
}

/** The waiting edits that no kept edit excludes. */
export function keepableIn(pool: EditPool): string[] {
  const kept = idsIn(pool, "kept");
  return pool.entries.flatMap(({ id, state, excludes }) =>
    state === "waiting" && !excludes.some((rival) => kept.includes(rival)) ? id : [],
  );
}

/** Has the rule decide what it can, and says where the others stand, with those just `kept` without it. */
export function weigh(pool: EditPool, kept: ReadonlyMap<string, Ground>, isLast: boolean): Standing[] {
  const ruled = decide(pool, isLast).map(({ id, reason, evidence }) => ({ id, ground: reason, evidence }));
  const others = beliefsOf(pool).flatMap((belief) => {
    const { id, state } = belief.entry;
    const isNews = kept.has(id) || (state === "waiting" && !ruled.some((ruling) => ruling.id === id));
    return isNews ? { id, ground: kept.get(id), evidence: evidenceOf(pool, belief) } : [];
  });
  return [...others, ...ruled];
}

/** The verdict with the benefit gate's word added. Its `reasons`, which a proposer hears, hold no task and no score. */
export function withStanding(before: Verdict, { ground, evidence }: Standing, bar: Hearing["bar"]): Verdict {
  const earlier = before.gates.filter(({ gate }) => gate !== "benefit");
  if (!ground) return { ...before, decision: "pending", gates: earlier, evidence };
  const usual = ground === "simpler" || ground === "trusted" ? "accepted" : DECISIONS[ground];
  const atMerge = bar === "merge" ? atMergeBar(before, usual, ground, evidence) : undefined;
  const { decision, why } = atMerge ?? { decision: usual, why: GROUNDS[ground] };
  const reasons = [
    `${decision}: ${why}`,
    ...(atMerge ? [] : describeBar(ground, evidence)),
    ...describeEvidence(evidence),
  ];
  const benefit: Check = { gate: "benefit", passed: decision === "accepted", reasons };
  const coarse = `${decision}: ${why} (reaches ${evidence.reach.reached} of ${evidence.reach.trials} trials)`;
  return { ...before, decision, gates: [...earlier, benefit], reasons: [coarse], evidence };
}
