import type { Harness } from "../../kernel/harness/harness.ts";
import { tokensOf } from "../../kernel/model/model.ts";
import { allFinished, groupBy, mean, sum, unique } from "../../kernel/support/collections.ts";
import type { Task } from "../../kernel/task/task.ts";
import type { Trial } from "../../kernel/trial/trial.ts";
import type { Lab } from "../../measure/lab.ts";
import { fixedEffect } from "../../measure/stats/fixed.ts";
import { type Difference, type Interval, pairedEffect } from "../../measure/stats/paired.ts";
import { ALL_SCORED, isLopsided, type Unscored, withPair } from "../../measure/stats/unscored.ts";
import type { Evaluation, Merge, Score } from "../../workspace/outcomes.ts";
import { sideOf } from "../../workspace/wording.ts";

/** One harness's trials. Arms that are compared hold the same visits in the same order. */
export type Arm = { task: Task; trial: Trial }[];

type Measure = (trials: readonly Trial[]) => number;

const MEASURES = {
  passRate: (trials) => mean(trials.map(({ outcome }) => Number(outcome === "passed"))),
  passAll: (trials) => Number(trials.every(({ outcome }) => outcome === "passed")),
  steps: (trials) => mean(trials.map(({ steps }) => steps)),
  tokens: (trials) => mean(trials.map(({ usage }) => tokensOf(usage))),
  usd: (trials) => mean(trials.map(({ usage }) => usage.usd)),
} satisfies Record<string, Measure>;

/** Rolls each harness out once for each visit. The arms take turns, so that a slow hour at the provider hits all. */
export async function rollArms(
  lab: Lab,
  arms: readonly { harness: Harness; label: string }[],
  visits: readonly Task[],
): Promise<Arm[]> {
  const seen = new Map<Task, number>();
  const rollouts = visits.flatMap((task, visit) => {
    const attempt = (seen.get(task) ?? 0) + 1;
    seen.set(task, attempt);
    // The arm that goes later may find the provider's cache warm and so look cheaper.
    return (visit % 2 === 0 ? arms : arms.toReversed()).map(async (arm) => {
      return { arm, task, trial: await lab.trial(arm.harness, task, `${arm.label} ${attempt}`) };
    });
  });
  const finished = await allFinished(rollouts);
  return arms.map((own) => finished.filter(({ arm }) => arm === own));
}

/** If a visit is unscored in one arm, it is left out of all. */
export function scoredAlike(arms: readonly Arm[]): Arm[] {
  return arms.map((own) => own.filter((_, visit) => arms.every((arm) => arm[visit]?.trial.outcome !== "unscored")));
}

export function unscoredOf(arm: Arm, base: Arm): Unscored {
  const isUnscored = (visit?: Arm[number]): boolean => visit?.trial.outcome === "unscored";
  return arm.reduce((counts, visit, index) => withPair(counts, isUnscored(base[index]), isUnscored(visit)), ALL_SCORED);
}

/** Of the visits in `scored`. `all` has the unscored ones too. */
export function scoreOf(scored: Arm, all: Arm = scored): Score {
  const of = (measure: Measure): number => mean(byTask(scored, measure).map(({ value }) => value));
  const { passRate, passAll, steps, tokens, usd } = MEASURES;
  return {
    trials: all.length,
    unscored: all.filter(({ trial }) => trial.outcome === "unscored").length,
    passRate: of(passRate),
    passAll: of(passAll),
    steps: of(steps),
    tokens: of(tokens),
    usd: of(usd),
  };
}

/** Takes arms from `scoredAlike`. */
export function changeOf(arm: Arm, base: Arm): Evaluation["change"] {
  const cost = base.some(({ trial }) => trial.usage.usd > 0) ? MEASURES.usd : MEASURES.tokens;
  return {
    passRate: intervalOf(differences(arm, base, MEASURES.passRate)),
    passAll: intervalOf(differences(arm, base, MEASURES.passAll)),
    steps: ratioOf(arm, base, MEASURES.steps),
    tokens: ratioOf(arm, base, MEASURES.tokens),
    cost: ratioOf(arm, base, cost),
  };
}

/** The change in pass rate on the tasks that were run. Takes arms from `scoredAlike`. */
export function onTheseTasks(arm: Arm, base: Arm): Interval {
  const passes: Measure = (trials) => sum(trials.map(({ outcome }) => Number(outcome === "passed")));
  const [ours, theirs] = [byTask(arm, passes), byTask(base, passes)];
  return fixedEffect(
    byTask(arm, (trials) => trials.length).map(({ value: attempts }, task) => ({
      attempts,
      ours: ours[task]?.value ?? 0,
      theirs: theirs[task]?.value ?? 0,
    })),
  );
}

/** All that `eval` claims. Takes arms from `scoredAlike`, and the counts of what that left out. */
export function claimsOn(
  arm: Arm,
  base: Arm,
  unscored: Unscored,
): Pick<Evaluation, "change" | "verdict" | "onTheseTasks" | "cheaper"> {
  const change = changeOf(arm, base);
  const here = onTheseTasks(arm, base);
  const verdict = verdictOf(change.passRate, unscored);
  const isHarmless = verdict !== "withheld" && verdict !== "worse" && sideOf(here) !== "worse";
  return { change, verdict, onTheseTasks: here, cheaper: isHarmless && change.cost.high < 1 };
}

export function verdictOf(change: Interval, unscored: Unscored = ALL_SCORED): Evaluation["verdict"] {
  return isLopsided(unscored) ? "withheld" : sideOf(change);
}

export function sampleOf(lab: Lab, arm: Arm): Pick<Merge, "model" | "tasks" | "families" | "synthesizedTests"> {
  return {
    model: lab.solver.name,
    tasks: unique(arm.map(({ task }) => task.name)).length,
    families: unique(arm.map(({ task }) => task.family)).length,
    synthesizedTests: arm.some(({ trial }) => trial.synthesizedTests),
  };
}

export function intervalOf(values: readonly Difference[], limit = 1): Interval {
  const { mean, low, high } = pairedEffect(values, limit);
  return { mean, low, high };
}

/** The interval of a ratio, from differences in its logarithm. One family cannot show how far they spread. */
export function ratioInterval(logs: readonly Difference[], scale = 1): Interval {
  const hasSpread = unique(logs.map(({ family }) => family)).length > 1;
  const limit = Math.max(hasSpread ? 0.1 : Math.LN10, ...logs.map(({ difference }) => Math.abs(difference)));
  const { mean, low, high } = intervalOf(logs, limit);
  return { mean: Math.exp(scale * mean), low: Math.exp(scale * low), high: Math.exp(scale * high) };
}

/** The ratio of the arms' means, with the delta method's interval. */
function ratioOf(arm: Arm, base: Arm, measure: Measure): Interval {
  const [ours, theirs] = [arm, base].map((own) => mean(byTask(own, measure).map(({ value }) => value)) || 1) as [
    number,
    number,
  ];
  const ratio = ours / theirs;
  const residuals = differences(arm, base, measure, ratio);
  const { low, high } = ratioInterval(residuals.map((one) => ({ ...one, difference: one.difference / ours })));
  return { mean: ratio, low: ratio * low, high: ratio * high };
}

function differences(arm: Arm, base: Arm, measure: Measure, baseWeight = 1): Difference[] {
  const theirs = byTask(base, measure);
  return byTask(arm, measure).map(({ task, value }, index) => {
    return { task: task.name, family: task.family, difference: value - baseWeight * (theirs[index]?.value ?? 0) };
  });
}

function byTask(arm: Arm, measure: Measure): { task: Task; value: number }[] {
  return [...groupBy(arm, ({ task }) => task)].map(([task, own]) => {
    return { task, value: measure(own.map(({ trial }) => trial)) };
  });
}
