import { isDeepStrictEqual } from "node:util";
import { newPool } from "../../gates/benefit/pool.ts";
import { fits } from "../../gates/witness.ts";
import { applyEdits, harnessOf } from "../../kernel/harness/harness.ts";
import { loadProblem } from "../../kernel/harness/load.ts";
import { groupBy } from "../../kernel/support/collections.ts";
import { hashOf } from "../../kernel/support/hash.ts";
import { MODULES, type ModuleName } from "../../modules/contract.ts";
import type { Setting } from "../../workspace/setting.ts";
import { inOrder } from "./batch.ts";
import { waitingIn } from "./standing.ts";
import { branchFor, closed, latestRound, partOf, readSearch, roundTrailer, type Search, WARM_UP } from "./state.ts";

/** The best of a warm-up's harnesses is the base. Each other adds one edit that nearly passed. */
const OTHER_SEEDS = 2;

/**
 * The stored search. If someone else has moved one of its branches, or the solver or the tasks have changed, the
 * evidence no longer holds: a new search starts from the branches, and tests anew the edits that waited.
 */
export async function openSearch(
  { workspace, lab, splits }: Setting,
  name: Search["name"],
  modules: readonly ModuleName[],
): Promise<Search> {
  const { repository, config } = workspace;
  const [train, validation] = [inOrder(splits.train, config.seed), inOrder(splits.validation, config.seed)];
  const tasks = [splits.train, splits.validation].map((some) =>
    some.map(({ name, family, hash }) => [name, family, hash].join()).sort(),
  );
  const setting = hashOf(lab.solver.hash, config.max_steps, config.reward, config.sandbox, tasks);
  const stored = readSearch(workspace, name);
  const base: Search["base"] = {};
  let isMoved = false;
  for (const [branch, owned] of groupBy(MODULES, (module) => branchFor(name, module))) {
    const head = await repository.headOf(branch);
    const part = partOf((await repository.harnessAt(head)).files, owned);
    Object.assign(base, part);
    if (!stored || isDeepStrictEqual(partOf(stored.harness, owned), part)) continue;
    isMoved ||= !stored.plan || (await repository.findCommit(branch, roundTrailer(stored))) !== head;
  }
  if (stored?.setting === setting && !isMoved) return stored.plan ? stored : { ...stored, modules: [...modules] };

  const warmUp = stored ? undefined : readSearch(workspace, WARM_UP);
  const seeds = warmUp ? await otherSeeds(warmUp, base, modules) : [];
  const arrivals = stored ? await stillFitting(stored, base, modules) : seeds;
  const others = (stored?.verdicts ?? []).filter(({ id }) => !arrivals.some((arrival) => arrival.id === id));
  return {
    ...{ format: 1, id: hashOf(name, base, stored?.id), name, modules: [...modules], setting, base, harness: base },
    ...{ round: stored ? latestRound(stored) : 0, turns: [], mined: 0, settled: arrivals.length === 0 },
    verdicts: [...others.map(closed), ...arrivals.map((verdict) => ({ ...verdict, decision: "pending" as const }))],
    seen: isMoved ? undefined : stored?.seen,
    pool: newPool(train, validation),
  };
}

/** A warm-up's undecided edits that were measured and still fit, the likeliest gain first. */
export async function otherSeeds(
  warmUp: Search,
  files: Search["base"],
  modules: readonly ModuleName[],
): Promise<Search["verdicts"]> {
  return (await stillFitting(warmUp, files, modules)).filter(({ evidence }) => evidence?.pairs).slice(0, OTHER_SEEDS);
}

/** The waiting edits of these modules that mean the same for other files, the likeliest gain first. */
async function stillFitting(
  search: Search,
  files: Search["base"],
  modules: readonly ModuleName[],
): Promise<Search["verdicts"]> {
  const [from, to] = [harnessOf(search.harness), harnessOf(files)];
  const fitting: Search["verdicts"] = [];
  for (const { id } of waitingIn(search).filter(({ module }) => modules.includes(module))) {
    const verdict = search.verdicts.find((one) => one.id === id);
    if (verdict && fits(verdict, from, to) && !(await loadProblem(applyEdits(to, verdict.edit)))) fitting.push(verdict);
  }
  return fitting;
}
