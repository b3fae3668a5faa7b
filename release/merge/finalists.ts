import type { Harness } from "../../kernel/harness/harness.ts";
import { groupBy, mean } from "../../kernel/support/collections.ts";
import { seedOf } from "../../kernel/support/hash.ts";
import { seededRandom } from "../../kernel/support/random.ts";
import { visits } from "../../measure/factorial/design.ts";
import { type Interval, meanInterval } from "../../measure/stats/paired.ts";
import { isLopsided } from "../../measure/stats/unscored.ts";
import type { ModuleName } from "../../modules/contract.ts";
import { type Finalist, RELEASES, type Score } from "../../workspace/outcomes.ts";
import type { Setting } from "../../workspace/setting.ts";
import { changeOf, onTheseTasks, rollArms, sampleOf, scoredAlike, scoreOf, unscoredOf } from "../eval/compare.ts";
import { type Contender, changedModules } from "./contenders.ts";
import { PLAN_OF, selectReleases, standingOf } from "./select.ts";
import type { Choice } from "./tag.ts";

/** More attempts at each task than this barely narrow an interval that is over families. */
const MOST_ATTEMPTS = 5;

const JUST_BELOW = 1e-6;

/** `passes` holds 1 or 0 for each visit. */
interface Entrant {
  modules: ModuleName[];
  gain: number;
  passes: number[];
}

export interface Selection {
  sample: ReturnType<typeof sampleOf>;
  /** Left out if nothing was measured. */
  baseScore?: Score;
  finalists: Finalist[];
  choices: Choice[];
}

/** Measures the contenders beside the base, on rollouts that chose nothing so far. The merged harness comes first. */
export async function measureFinalists(
  { lab, splits }: Setting,
  base: Harness,
  contenders: readonly Contender[],
  label: string,
  rollouts: number,
): Promise<Selection> {
  const distinct = [...groupBy(contenders, ({ harness }) => harness.hash).values()].flatMap((same) => same.slice(0, 1));
  const harnesses = [base, ...distinct.map(({ harness }) => harness)];
  const attempts = distinct.length > 0 ? MOST_ATTEMPTS : 1;
  const count = Math.min(Math.floor(rollouts / harnesses.length), attempts * splits.validation.length);
  const [allOfBase = [], ...all] = await rollArms(
    lab,
    harnesses.map((harness) => ({ harness, label: `${label} final` })),
    visits(splits.validation, count, seededRandom(seedOf(label, "final"))),
  );
  const [baseArm = [], ...arms] = scoredAlike([allOfBase, ...all]);
  const entrants = distinct.map((contender, index) => {
    const arm = arms[index] ?? [];
    const { passRate, cost } = changeOf(arm, baseArm);
    return {
      contender,
      modules: changedModules(base, contender.harness),
      gain: passRate.mean,
      cost: cost.mean,
      passes: arm.map(({ trial }) => Number(trial.outcome === "passed")),
      figures: { score: scoreOf(arm, all[index]), change: { passRate, cost } },
      isFair: !isLopsided(unscoredOf(all[index] ?? [], allOfBase)),
      isWorse: isLikelyLoss(onTheseTasks(arm, baseArm)),
    };
  });
  const ranked = entrants.map((entrant) => ({ ...entrant, gain: creditedGain(entrant, entrants[0] ?? entrant) }));
  const fair = ranked.filter(({ isFair }) => isFair);
  const baseScore = scoreOf(baseArm, allOfBase);
  const passRate = mean([baseScore, ...fair.map(({ figures }) => figures.score)].map((score) => score.passRate));
  const eligible = fair.filter(({ isWorse }) => !isWorse);
  return {
    sample: sampleOf(lab, baseArm),
    baseScore,
    finalists: ranked.map((one) => ({
      harness: one.contender.harness.hash,
      modules: one.modules,
      plan: one.contender.from?.plan,
      ...one.figures,
      standing: one.isFair ? standingOf(one, fair) : "lopsided",
    })),
    choices: selectReleases(eligible, passRate).map(({ name, point }) => ({
      name,
      ...point.contender,
      figures: point.figures,
    })),
  };
}

/** Whether it is below the base by over a standard error. The search accepted it, so a base that is a little lucky must not undo that. */
function isLikelyLoss({ mean, high }: Interval): boolean {
  return (mean + high) / 2 < 0;
}

/** With nothing to measure on, each release is its own plan's harness, or else the first contender. */
export function chooseUnmeasured({ lab }: Setting, contenders: readonly Contender[]): Selection {
  const choices = RELEASES.flatMap((name) => {
    const own = contenders.find(({ from }) => from?.plan === PLAN_OF[name]) ?? contenders[0];
    return own ? { name, ...own } : [];
  });
  return { sample: sampleOf(lab, []), finalists: [], choices };
}

/**
 * The gain that selection goes by. Every branch passed the gates, so a part of the merged harness ranks just below the
 * whole unless it clearly passes more. In a small sample it would often lead by luck.
 */
export function creditedGain(entrant: Entrant, merged: Entrant): number {
  const { modules, gain, passes } = entrant;
  const isPart = modules.length < merged.modules.length && modules.every((one) => merged.modules.includes(one));
  if (!isPart || merged.gain <= JUST_BELOW) return gain;
  const lead = meanInterval(passes.map((passed, visit) => passed - (merged.passes[visit] ?? 0)));
  return lead.low > 0 ? gain : Math.min(gain, merged.gain - JUST_BELOW);
}
