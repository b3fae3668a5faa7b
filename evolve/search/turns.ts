import { sum } from "../../kernel/support/collections.ts";
import { type Belief, beliefsOf } from "../../measure/decide/belief.ts";
import { MODULES, type ModuleName } from "../../modules/contract.ts";
import { ALL, type Search } from "./state.ts";

const RACERS = Math.ceil(MODULES.length / 2);
const PLATEAU_TURNS = 3;

/** The modules that may still propose, in the order of their turns. */
export function contenders(search: Search): ModuleName[] {
  return byPromise(search).filter((module) => !hasPlateaued(search, module));
}

/** After its probe, a module of the shared search waits if half of the modules have brought edits to this round. */
export function mustWait(search: Search, module: ModuleName, fruitful: number): boolean {
  return search.name === ALL && fruitful >= RACERS && turnsOf(search, module).length > 0;
}

/** Those that have had no turn come first. */
export function byPromise(search: Search): ModuleName[] {
  const promiseOf = (module: ModuleName): number =>
    turnsOf(search, module).length === 0
      ? Number.MAX_VALUE
      : // Doubt adds to an edit's promise, so one noisy probe closes nothing.
        sum(beliefsAbout(search, module).map(({ worth, stake }) => Math.max(0, worth) + stake));
  const ranked = search.modules.map((module) => ({ module, promise: promiseOf(module) }));
  return ranked.sort((a, b) => b.promise - a.promise).map(({ module }) => module);
}

/** In the shared search: several turns after the probe have brought nothing that was accepted or still looks like a gain. */
export function hasPlateaued(search: Search, module: ModuleName): boolean {
  const hopeful = beliefsAbout(search, module).flatMap(({ entry, worth }) => (worth > 0 ? entry.id : []));
  const last = Math.max(0, ...search.verdicts.filter(({ id }) => hopeful.includes(id)).map(({ round = 0 }) => round));
  const [, ...afterProbe] = turnsOf(search, module);
  return search.name === ALL && afterProbe.filter((round) => round > last).length >= PLATEAU_TURNS;
}

/** The rounds in which the module had a turn. */
export function turnsOf({ turns }: Search, module: ModuleName): number[] {
  return turns.filter((turn) => turn.module === module).map(({ round }) => round);
}

function beliefsAbout({ pool, verdicts }: Search, module: ModuleName): Belief[] {
  const own = new Set(verdicts.filter((verdict) => verdict.module === module).map(({ id }) => id));
  return beliefsOf(pool.ledger).filter(({ entry }) => own.has(entry.id));
}
