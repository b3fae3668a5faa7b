import { sum } from "../../kernel/support/collections.ts";
import { beliefsOf } from "../../measure/decide/belief.ts";
import type { Search } from "../search/state.ts";

const PLATEAU_ROUNDS = 3;

/** What the edits would be worth if more evidence settled them. Doubt adds to it, so one noisy probe closes nothing. */
export function promiseOf({ benefit }: Search): number {
  return sum(beliefsOf(benefit.ledger).map(({ worth, stake }) => Math.max(0, worth) + stake));
}

/** True when several rounds after `probedAt` have proposed nothing that was accepted or still looks like a gain. */
export function hasPlateaued({ round, candidates, benefit }: Search, probedAt: number): boolean {
  const hopeful = new Set(beliefsOf(benefit.ledger).flatMap(({ entry, worth }) => (worth > 0 ? entry.id : [])));
  const fruitful = candidates.filter(({ id }) => hopeful.has(id)).map((candidate) => candidate.round ?? 0);
  return round - Math.max(probedAt, ...fruitful) >= PLATEAU_ROUNDS;
}
