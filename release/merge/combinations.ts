import { tokensOf } from "../../kernel/model/model.ts";
import { allFinished, mean } from "../../kernel/support/collections.ts";
import { seedOf } from "../../kernel/support/hash.ts";
import { seededRandom } from "../../kernel/support/random.ts";
import type { Trial } from "../../kernel/trial/trial.ts";
import { allCells, type Cell, factorialDesign } from "../../measure/factorial/design.ts";
import { contrastsOf, type Measured, type Prior, predictor, termsOf } from "../../measure/factorial/effects.ts";
import type { Witness } from "../../measure/replay.ts";
import type { ModuleName } from "../../modules/contract.ts";
import type { Merge, ModuleEffect } from "../../workspace/outcomes.ts";
import type { Setting } from "../../workspace/setting.ts";
import { intervalOf, ratioInterval } from "../eval/compare.ts";
import { type Branches, combine } from "../integrate/branches.ts";
import { byWorth } from "./select.ts";

/** A branch passed the benefit gate, so thin evidence leaves it in and it takes clear evidence to drop it. */
const PASS_PRIOR: Prior = { mean: 0.04, spread: 0.04, noise: 0.5 };
const LOG_COST_PRIOR: Prior = { mean: 0, spread: 0.15, noise: 0.3 };

/** More blocks than this inform a design, however many tasks there are. */
const ENOUGH_TASKS = 20;

export interface Combinations extends Pick<Merge, "design" | "effects" | "interactions"> {
  /** The combination that is predicted to be worth the most. */
  best: ModuleName[];
  /** The next best, and all the branches together. */
  others: ModuleName[][];
  witnesses: Witness[];
}

/** Whether a design of this size could show anything: it takes a pair of rollouts for each validation task. */
export function canInform(rollouts: number, tasks: number): boolean {
  return rollouts >= 2 * Math.min(tasks, ENOUGH_TASKS);
}

/** What stands when no design is run: all the branches together. */
export function unmeasuredCombinations({ heads }: Branches): Combinations {
  const modules = [...heads.keys()];
  const design = { modules, cells: 0, blocks: 0 };
  return { design, effects: [], interactions: [], witnesses: [], best: modules, others: [] };
}

/** Measures combinations of the branches on validation tasks, in at most `rollouts` fresh rollouts. */
export async function measureCombinations(
  { lab, splits }: Setting,
  branches: Branches,
  label: string,
  rollouts: number,
): Promise<Combinations> {
  const modules = [...branches.heads.keys()];
  const namesOf = (cell: Cell): ModuleName[] => modules.filter((_, factor) => cell[factor]);
  const design = factorialDesign(modules.length, splits.validation, rollouts, seededRandom(seedOf(label)));
  const blocks = await allFinished(
    design.map(async ({ task, cells }, block) => {
      const runs = cells.map(async (cell, run) => {
        const harness = combine(branches, namesOf(cell));
        return { cell, harness, trial: await lab.trial(harness, task, `${label} block ${block}.${run}`) };
      });
      return { task, runs: (await allFinished(runs)).filter(({ trial }) => trial.outcome !== "unscored") };
    }),
  );
  const measured = (measure: (trial: Trial) => number): Measured[] =>
    blocks.map(({ task: { name: task, family }, runs }) => {
      return { task, family, runs: runs.map(({ cell, trial }) => ({ cell, value: measure(trial) })) };
    });
  const passes = measured(({ outcome }) => Number(outcome === "passed"));
  const logCosts = measured(({ usage }) => Math.log(usage.usd || tokensOf(usage) || 1));
  const terms = effectsOf(modules, passes, logCosts);

  const gainOf = predictor(passes, modules.length, PASS_PRIOR);
  const logCostOf = predictor(logCosts, modules.length, LOG_COST_PRIOR);
  const points = allCells(modules.length)
    .slice(1)
    .map((cell) => ({ modules: namesOf(cell), gain: gainOf(cell), cost: Math.exp(logCostOf(cell)) }));
  const passRate = mean(passes.flatMap(({ runs }) => runs.map(({ value }) => value)));
  const [best = modules, second = modules] = byWorth(points, "balance", passRate).map((point) => point.modules);
  return {
    design: { modules, cells: design[0]?.cells.length ?? 0, blocks: design.length },
    effects: terms.filter((term) => term.modules.length === 1),
    interactions: terms.filter((term) => term.modules.length === 2),
    witnesses: blocks.flatMap(({ runs }) => runs),
    best,
    // One search may have tested all the branches together, on far more rollouts than this design has.
    others: [second, modules],
  };
}

function effectsOf(modules: readonly ModuleName[], passes: Measured[], logCosts: Measured[]): ModuleEffect[] {
  return termsOf(modules.length).map((term) => {
    // An interaction's contrast is half of what the second module does to the first's effect.
    const scale = term.length;
    const contrasts = contrastsOf(passes, term).map((one) => ({ ...one, difference: scale * one.difference }));
    return {
      modules: modules.filter((_, factor) => term.includes(factor)),
      passRate: intervalOf(contrasts, scale),
      cost: ratioInterval(contrastsOf(logCosts, term), scale),
    };
  });
}
