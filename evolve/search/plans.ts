import { GROUNDS } from "../../gates/benefit/describe.ts";
import { harnessWith } from "../../gates/benefit/pool.ts";
import { editBetween, type Harness, harnessOf } from "../../kernel/harness/harness.ts";
import { loadProblem } from "../../kernel/harness/load.ts";
import { beliefsOf, isGoodBet } from "../../measure/rule/beliefs.ts";
import { type Plan, RULE } from "../../measure/rule/constants.ts";
import { comparisonsOf, type Entry, isSwitchable } from "../../measure/rule/pool.ts";
import { MODULES } from "../../modules/contract.ts";
import { branchOf, PLAN_BRANCHES } from "../../workspace/repository.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { partOf, type Search } from "./state.ts";

/** Why an edit may be closed whatever the price. A pruned edit's verdict does not say whether a guard stopped it. */
const VETOES = [GROUNDS.swaps, GROUNDS.lopsided, GROUNDS.lapsed];

/**
 * The best harness at a plan's own price for cost. It differs from the kept one only by edits that were tested and that
 * the two prices judge differently, so a guard's verdict holds under every plan.
 */
export async function bestFor({ pool, base, harness, verdicts }: Search, plan: Plan): Promise<Harness> {
  const isVetoed = ({ id, state }: Entry): boolean =>
    state === "closed" &&
    verdicts.some((verdict) => verdict.id === id && VETOES.some((veto) => verdict.reasons[0]?.includes(veto)));
  const beliefs = beliefsOf(pool).edits.sort((a, b) => b.worth[plan] - a.worth[plan]);
  const disputed = beliefs.filter(
    (belief) =>
      isGoodBet(belief, plan) !== isGoodBet(belief, "balance") &&
      comparisonsOf(pool, belief.entry).length >= RULE.fewestPairs &&
      isSwitchable(pool, belief.entry) &&
      !isVetoed(belief.entry),
  );
  const chosen = new Set(pool.entries.filter(({ state }) => state === "kept"));
  const holds = (id: string): boolean => [...chosen].some((entry) => entry.id === id);
  for (const belief of disputed) if (!isGoodBet(belief, plan)) chosen.delete(belief.entry);
  for (const belief of disputed) {
    const { entry } = belief;
    if (isGoodBet(belief, plan) && entry.needs.every(holds) && !entry.excludes.some(holds)) chosen.add(entry);
  }
  const best = harnessWith(
    pool,
    harnessOf(base),
    pool.entries.flatMap((entry) => (chosen.has(entry) ? entry.id : [])),
  );
  return (await loadProblem(best)) ? harnessOf(harness) : best;
}

/** Leaves the cost and performance plans' harnesses on branches, for `merge`, once they differ from the balanced one. */
export async function commitPlans({ repository }: Workspace, search: Search): Promise<void> {
  for (const plan of ["cost", "performance"] as const) {
    const [branch, best] = [PLAN_BRANCHES[plan], await bestFor(search, plan)];
    const exists = await repository.resolve(`refs/heads/${branch}`);
    if (!exists && best.hash === harnessOf(search.harness).hash) continue;
    const at = async (name: string): Promise<Harness> => repository.harnessAt(await repository.headOf(name));
    const files = partOf(best.files, search.modules);
    for (const module of MODULES.filter((other) => !search.modules.includes(other)))
      Object.assign(files, partOf((await at(exists ? branch : branchOf(module))).files, [module]));
    // A plan that keeps nothing has no commit to make, and needs its branch all the same.
    if (!exists) await repository.change(["update-ref", `refs/heads/${branch}`, await repository.headOf(branch)]);
    const change = editBetween(await at(branch), harnessOf(files));
    if (Object.keys(change).length > 0) await repository.commit(branch, change, `Take the ${plan} plan's best harness`);
  }
}
