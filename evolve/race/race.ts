import { existsSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { sum } from "../../kernel/support/collections.ts";
import { readJson, writeJson } from "../../kernel/support/files.ts";
import { hashOf } from "../../kernel/support/hash.ts";
import { MODULES } from "../../modules/contract.ts";
import { advance, type EvolveResult, settle, summarize } from "../search/evolve.ts";
import { type Ending, leastRollouts } from "../search/schedule.ts";
import { affordableRollouts, checkSetting, holdingBack, type Setting } from "../search/setting.ts";
import { openSearch, type Search } from "../search/state.ts";
import { hasPlateaued, promiseOf } from "./promise.ts";

const RACERS = Math.ceil(MODULES.length / 2);
/** The shares of the budget for the probes, and for deciding at the end the edits that still wait. */
const SHARES = { probe: 0.5, settle: 0.25 };

export interface RaceResult {
  /** Most promising first. `probed` ended after its probe, and `unprobed` found no budget even for that. */
  modules: (Omit<EvolveResult, "ending"> & { ending: Lane["ending"] })[];
  accepted: number;
  rejected: number;
  simulated: boolean;
}

interface Lane {
  search: Search;
  ending?: Ending | "probed" | "unprobed";
}

/** `probedAt` is the round that its probe ended with. */
type RankedLane = Lane & { probedAt: number };

const rankingSchema = z.object({
  format: z.literal(1),
  key: z.string(),
  ranking: z.array(z.object({ module: z.enum(MODULES), probedAt: z.number() })),
});

/** Evolves every module on its own branch: one round each, then the more promising half goes on. */
export async function evolveAll(setting: Setting): Promise<RaceResult> {
  await checkSetting(setting);
  return holdingBack(setting, async () => {
    const lanes: Lane[] = [];
    for (const module of MODULES) lanes.push({ search: await openSearch(setting.workspace, module) });
    for (const lane of lanes) if (lane.search.plan) Object.assign(lane, await advance(setting, lane.search));
    await probe(setting, lanes);
    const ranked = rank(setting, lanes);
    for (const lane of ranked.slice(RACERS)) lane.ending ??= "probed";
    await race(setting, ranked);
    const open = ranked.filter(({ search }) => !search.settled);
    for (const [index, lane] of open.entries()) {
      lane.search = await settle(setting, lane.search, 1 / (open.length - index));
    }
    const modules = ranked.map(({ search, ending }) => ({ ...summarize(setting, search), ending }));
    const total = (verdict: "accepted" | "rejected"): number => sum(modules.map((module) => module[verdict]));
    return {
      modules,
      accepted: total("accepted"),
      rejected: total("rejected"),
      simulated: setting.lab.solver.simulated,
    };
  });
}

/** The first probe pays for the base's trials, and the others find them stored. */
async function probe(setting: Setting, lanes: readonly Lane[]): Promise<void> {
  for (const [index, lane] of lanes.entries()) {
    if (lane.search.seen > 0) continue;
    const left = affordableRollouts(setting);
    const fair = left / (lanes.length / SHARES.probe - index) + setting.splits.validation.length;
    const rollouts = Math.max(fair, leastRollouts(lane.search, setting.splits) + 1);
    Object.assign(lane, await advance(setting, lane.search, shareOf(rollouts, left)));
    if (lane.search.seen === 0) lane.ending = "unprobed";
  }
}

/** The order is stored, because later rounds change the evidence and a resumed race must keep its racers. */
function rank({ workspace }: Setting, lanes: readonly Lane[]): RankedLane[] {
  const path = join(workspace.stateDir, "race.json");
  const key = hashOf(lanes.map(({ search }) => [search.id, search.seen > 0]));
  if (!existsSync(path) || readJson(path, rankingSchema).key !== key) {
    const best = lanes.map(({ search }) => search).sort((a, b) => promiseOf(b) - promiseOf(a));
    writeJson(path, { format: 1, key, ranking: best.map(({ module, round }) => ({ module, probedAt: round })) });
  }
  return readJson(path, rankingSchema).ranking.flatMap(({ module, probedAt }) =>
    lanes.filter(({ search }) => search.module === module).map((lane) => ({ ...lane, probedAt })),
  );
}

/** The racers take turns, a round each. One that ends leaves its share to the others. */
async function race(setting: Setting, lanes: readonly RankedLane[]): Promise<void> {
  for (;;) {
    for (const lane of lanes) if (hasPlateaued(lane.search, lane.probedAt)) lane.ending ??= "plateau";
    const racing = lanes.filter(({ ending }) => !ending);
    const [next] = racing.toSorted((a, b) => a.search.round - b.search.round);
    if (!next) return;
    const left = affordableRollouts(setting);
    const spent = sum(lanes.map(({ search }) => search.benefit.ledger.spent));
    const free = (1 - SHARES.settle) * left - SHARES.settle * spent;
    const rollouts = Math.max(free / racing.length, Math.min(free, leastRollouts(next.search, setting.splits) + 1));
    Object.assign(next, await advance(setting, next.search, shareOf(rollouts, left)));
  }
}

function shareOf(rollouts: number, left: number): number {
  return rollouts >= left ? 1 : Math.max(0, rollouts) / Math.max(1, left);
}
