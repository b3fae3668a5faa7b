import { type Edit, editBetween, harnessOf } from "../../kernel/harness/harness.ts";
import { excludes } from "../../kernel/harness/load.ts";
import { MODULES, type ModuleName } from "../../modules/contract.ts";
import { readLog } from "../../workspace/log.ts";
import { BASE_BRANCH, BEFORE_WARM_UP, branchOf } from "../../workspace/repository.ts";
import { holdingBack, type Setting } from "../../workspace/setting.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { advance, settle } from "./evolve.ts";
import { checkSetting } from "./proposers.ts";
import { openSearch, type Search, searchesFor, WARM_UP } from "./state.ts";

export interface WarmUpResult {
  rounds: number;
  accepted: string[];
  underExplored: string[];
  /** Branches of `harness/`, best first. The first is the new base. */
  seeds: string[];
}

const SEEDS = 3;
/** Of the budget that is left, a warm-up round may plan for this share. */
const SHARE = 0.25;

/** A warm-up makes the base that the modules share, so it can only come before any of them. */
export async function canWarmUp(workspace: Workspace): Promise<boolean> {
  const branches = await Promise.all(MODULES.map((module) => workspace.repository.resolve(branchOf(module))));
  return !branches.some(Boolean) && searchesFor(workspace, MODULES).every(({ name }) => name === WARM_UP);
}

export async function hasWarmedUp({ repository }: Workspace): Promise<boolean> {
  return (await repository.resolve(seedBranch(0))) !== undefined;
}

/** Ordinary rounds with probes added, on one branch that `modules` share. Its best harness becomes the base. */
export async function warmUp(
  setting: Setting,
  modules: readonly [ModuleName, ...ModuleName[]],
  rounds: number,
): Promise<WarmUpResult> {
  await checkSetting(setting);
  const search = await holdingBack(setting, async () => {
    let search = await openSearch(setting.workspace, WARM_UP, modules);
    while (search.plan || search.round < rounds) {
      const next = await advance(setting, search, SHARE);
      search = next.search;
      if (next.ending) break;
    }
    return settle(setting, search, SHARE);
  });
  const titles = (wanted: string): string[] =>
    search.candidates.filter(({ verdict }) => verdict === wanted).map(({ title }) => title);
  const seeds = search.round > 0 ? await keepSeeds(setting.workspace, search) : [];
  return { rounds: search.round, accepted: titles("accepted"), underExplored: titles("undecided"), seeds };
}

/** The best seed holds every edit that passed the gates. Each other adds one edit that nearly did. */
async function keepSeeds(workspace: Workspace, search: Search): Promise<string[]> {
  const { repository } = workspace;
  const point = (branch: string, commit: string): Promise<unknown> =>
    repository.change(["update-ref", `refs/heads/${branch}`, commit]);
  const [best, base] = [await repository.headOf(WARM_UP), await repository.headOf(BASE_BRANCH)];
  const runnersUp = (await nearMisses(workspace, search)).slice(0, SEEDS - 1);
  for (const [index, { title, edit }] of runnersUp.entries()) {
    await point(seedBranch(index + 1), best);
    await repository.commit(
      seedBranch(index + 1),
      edit,
      `${title}\n\nUnder-explored: the benefit gate did not decide it.`,
    );
  }
  if (!(await repository.resolve(BEFORE_WARM_UP))) await repository.tag(BEFORE_WARM_UP, base);
  const gained = editBetween(harnessOf(search.base), harnessOf(search.harness));
  const { files } = await repository.harnessAt(base);
  if (Object.entries(gained).some(([path, source]) => (files[path] ?? null) !== source)) {
    await repository.commit(BASE_BRANCH, gained, "Take the warm-up's best harness as the base", [best]);
  }
  // Last, since it marks the warm-up as done.
  await point(seedBranch(0), best);
  return Array.from({ length: runnersUp.length + 1 }, (_, index) => seedBranch(index));
}

/** The undecided edits that were measured and still fit the best harness, the likeliest gain first. */
async function nearMisses(workspace: Workspace, search: Search): Promise<{ title: string; edit: Edit }[]> {
  const base = harnessOf(search.base);
  const gained = editBetween(base, harnessOf(search.harness));
  const evidence = new Map(
    readLog(workspace).flatMap((event) => (event.type === "edit" ? [[event.id, event.evidence]] : [])),
  );
  const misses = [];
  for (const { id, title, edit, verdict } of search.candidates) {
    const { pairs = 0, chanceOfGain = 0 } = evidence.get(id) ?? {};
    if (verdict === "undecided" && pairs > 0 && !(await excludes(base, gained, edit)))
      misses.push({ title, edit, chanceOfGain });
  }
  return misses.sort((a, b) => b.chanceOfGain - a.chanceOfGain);
}

function seedBranch(index: number): string {
  return `seed-${index + 1}`;
}
