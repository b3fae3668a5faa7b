import { staticGate } from "../../gates/static.ts";
import { editBetween, type Harness, moduleOf } from "../../kernel/harness/harness.ts";
import type { PlanName } from "../../measure/prices.ts";
import { MODULES, type ModuleName } from "../../modules/contract.ts";
import type { Merge } from "../../workspace/outcomes.ts";
import { BASE_BRANCH, PLAN_BRANCHES, type Repository } from "../../workspace/repository.ts";
import { allTasks, type Splits } from "../../workspace/tasks.ts";
import type { Branches } from "../integrate/branches.ts";

/** A whole harness that may be released. */
export interface Contender {
  harness: Harness;
  /** Set if it comes from a plan's branch, whose newest commit is `head`. */
  from?: { plan: PlanName; head: string };
}

/** Those that may go on, and why others may not. */
export interface Admitted {
  contenders: Contender[];
  refused: Merge["conflicts"];
}

export async function readPlans(repository: Repository, { base, baseCommit }: Branches): Promise<Admitted> {
  const plans: Admitted = { contenders: [], refused: [] };
  for (const plan of ["cost", "performance"] as const) {
    const branch = PLAN_BRANCHES[plan];
    const head = await repository.resolve(`refs/heads/${branch}`);
    if (!head) continue;
    const harness = await repository.harnessAt(head);
    if (harness.hash === base.hash) continue;
    const start = await repository.harnessAt(await repository.forkPoint(baseCommit, head));
    if (start.hash === base.hash) plans.contenders.push({ harness, from: { plan, head } });
    else {
      const resolution = `left out, since it would undo what ${BASE_BRANCH} has gained. To bring it in, merge ${BASE_BRANCH} into ${branch} by hand.`;
      plans.refused.push({ paths: [branch], resolution });
    }
  }
  return plans;
}

/** Those that differ from the base and pass the static gate as a whole, in their order. */
export async function gated(base: Harness, splits: Splits, all: readonly Contender[]): Promise<Admitted> {
  const passes = new Map([[base.hash, false]]);
  const refused: Merge["conflicts"] = [];
  for (const { harness, from } of all) {
    if (passes.has(harness.hash)) continue;
    const edit = editBetween(base, harness);
    const { passed, reasons } = await staticGate({ parent: base, edit, tasks: allTasks(splits) });
    passes.set(harness.hash, passed);
    const what = from ? `the ${from.plan} plan's harness` : "this combination";
    if (!passed)
      refused.push({ paths: Object.keys(edit), resolution: `the static gate stopped ${what}: ${reasons[0]}` });
  }
  return { contenders: all.filter(({ harness }) => passes.get(harness.hash)), refused };
}

export function changedModules(base: Harness, harness: Harness): ModuleName[] {
  const changed = Object.keys(editBetween(base, harness)).map(moduleOf);
  return MODULES.filter((module) => changed.includes(module));
}
