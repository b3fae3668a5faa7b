import { editBetween, harnessOf } from "../../kernel/harness/harness.ts";
import { InputError } from "../../kernel/support/errors.ts";
import { MODULES, type ModuleName } from "../../modules/contract.ts";
import { BASE_BRANCH, BEFORE_WARM_UP, branchOf } from "../../workspace/repository.ts";
import { affordableRollouts, type Setting } from "../../workspace/setting.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { playOn } from "./advance.ts";
import { openSearch, otherSeeds } from "./open.ts";
import { DEFAULT_ALLOWANCE } from "./schedule.ts";
import { type Search, searchesFor, WARM_UP } from "./state.ts";

export interface WarmUpResult {
  rounds: number;
  accepted: string[];
  underExplored: string[];
  /** Branches of `harness/`, best first. The first is the new base. */
  seeds: string[];
}

/** The share of the budget that a warm-up may take. */
const SHARE = 0.25;

/** Ordinary rounds with probes added, on one branch that `modules` share. Its best harness becomes the base. */
export async function warmUpIfSet(setting: Setting, modules: readonly ModuleName[]): Promise<WarmUpResult | undefined> {
  const { workspace, lab } = setting;
  const rounds = workspace.config.evolve.warm_up;
  if (!rounds || (await workspace.repository.resolve(seedBranch(0)))) return undefined;
  if (await hasModuleBegun(workspace)) {
    throw new InputError(
      "A warm-up makes the base that modules share, and one has begun already. Give --warm-up 0, or use a new workspace.",
    );
  }
  const opened = await openSearch(setting, WARM_UP, modules);
  const { search } = await playOn(setting, opened, ({ pool, round }) => ({
    most: Math.min(DEFAULT_ALLOWANCE * rounds, SHARE * (affordableRollouts(setting) + 2 * pool.pairs.length)),
    hasIdeas: round < rounds,
  }));
  // Once a module has begun there can be no warm-up, so going on would lose it for good.
  if (search.round === 0) throw lab.budget.shortOf("it covers no round of warm-up, which --warm-up 0 leaves out");
  const titles = (wanted: string): string[] =>
    search.verdicts.filter(({ decision }) => decision === wanted).map(({ title }) => title);
  const [accepted, underExplored] = [titles("accepted"), titles("undecided")];
  const seeds = await keepSeeds(workspace, search);
  setting.onNote?.(
    `Warm-up: ${accepted.length} accepted, ${underExplored.length} under-explored. Seeds: ${seeds.join(", ")}.`,
  );
  return { rounds: search.round, accepted, underExplored, seeds };
}

async function hasModuleBegun(workspace: Workspace): Promise<boolean> {
  const branches = await Promise.all(MODULES.map((module) => workspace.repository.resolve(branchOf(module))));
  return branches.some(Boolean) || searchesFor(workspace, MODULES).some(({ name }) => name !== WARM_UP);
}

/** The best seed holds every edit that passed the gates. Each other adds one edit that nearly did, which the next search tests on. */
async function keepSeeds(workspace: Workspace, search: Search): Promise<string[]> {
  const { repository } = workspace;
  const point = (branch: string, commit: string): Promise<unknown> =>
    repository.change(["update-ref", `refs/heads/${branch}`, commit]);
  const [best, base] = [await repository.headOf(WARM_UP), await repository.headOf(BASE_BRANCH)];
  const runnersUp = await otherSeeds(search, search.harness, search.modules);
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

function seedBranch(index: number): string {
  return `seed-${index + 1}`;
}
