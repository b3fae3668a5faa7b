import { staticGate } from "../../gates/static.ts";
import { editBetween, type Harness, moduleOf } from "../../kernel/harness/harness.ts";
import { percent } from "../../kernel/support/format.ts";
import { seedOf } from "../../kernel/support/hash.ts";
import { seededRandom } from "../../kernel/support/random.ts";
import { visits } from "../../measure/factorial/design.ts";
import { type Interval, meanInterval } from "../../measure/stats/paired.ts";
import { isLopsided } from "../../measure/stats/unscored.ts";
import { MODULES, type ModuleName } from "../../modules/contract.ts";
import { readLog } from "../../workspace/log.ts";
import type { Finalist, Merge, Release, Score } from "../../workspace/outcomes.ts";
import type { Setting } from "../../workspace/setting.ts";
import { allTasks } from "../../workspace/tasks.ts";
import { labels, points, times } from "../../workspace/wording.ts";
import { changeOf, rollArms, sampleOf, scoredAlike, scoreOf, unscoredOf } from "../eval/compare.ts";
import type { Branches } from "../integrate/branches.ts";
import { type Point, selectReleases, standingOf } from "./select.ts";

/** More attempts at each task than this barely narrow an interval that is over families. */
const MOST_ATTEMPTS = 5;

const JUST_BELOW = 1e-6;

/** `passes` holds 1 or 0 for each visit. */
interface Entrant {
  modules: ModuleName[];
  gain: number;
  passes: number[];
}

export interface Measured {
  sample: ReturnType<typeof sampleOf>;
  baseScore: Score;
  finalists: (Point & { harness: Harness; finalist: Finalist })[];
  /** Contenders that the static gate stopped. */
  refused: Merge["conflicts"];
}

/** Gates each contender as a whole, and measures it beside the base on rollouts that chose nothing so far. The merged harness comes first. */
export async function measureFinalists(
  { lab, splits }: Setting,
  { base }: Branches,
  contenders: readonly Harness[],
  label: string,
  rollouts: number,
): Promise<Measured> {
  const harnesses = [base];
  const refused: Merge["conflicts"] = [];
  for (const harness of contenders) {
    if (harnesses.some(({ hash }) => hash === harness.hash)) continue;
    const edit = editBetween(base, harness);
    const { passed, reasons } = await staticGate({ parent: base, edit, tasks: allTasks(splits) });
    if (passed) harnesses.push(harness);
    else
      refused.push({ paths: Object.keys(edit), resolution: `the static gate stopped this combination: ${reasons[0]}` });
  }
  const attempts = harnesses.length > 1 ? MOST_ATTEMPTS : 1;
  const count = Math.min(Math.floor(rollouts / harnesses.length), attempts * splits.validation.length);
  const all = await rollArms(
    lab,
    harnesses.map((harness) => ({ harness, label: `${label} final` })),
    visits(splits.validation, count, seededRandom(seedOf(label, "final"))),
  );
  const [baseArm = [], ...arms] = scoredAlike(all);
  const entrants = arms.map((arm, index) => {
    const harness = harnesses[index + 1] as Harness;
    const { passRate, cost } = changeOf(arm, baseArm);
    const passes = arm.map(({ trial }) => Number(trial.outcome === "passed"));
    const figures = { score: scoreOf(arm, all[index + 1]), change: { passRate, cost } };
    const point = { gain: passRate.mean, cost: creditedCost(passRate.mean, cost) };
    const isFair = !isLopsided(unscoredOf(all[index + 1] ?? [], all[0] ?? []));
    return { ...point, harness, modules: changedModules(base, harness), passes, figures, isFair };
  });
  const merged = entrants.find(({ harness }) => harness.hash === contenders[0]?.hash);
  const ranked = entrants.map((entrant) => ({ ...entrant, gain: creditedGain(entrant, merged ?? entrant) }));
  const finalists = ranked.map(({ harness, modules, gain, cost, figures, isFair }) => {
    const standing: Finalist["standing"] = isFair
      ? standingOf(
          { gain, cost },
          ranked.filter((one) => one.isFair),
        )
      : "lopsided";
    return { gain, cost, harness, finalist: { harness: harness.hash, modules, ...figures, standing } };
  });
  return { sample: sampleOf(lab, baseArm), baseScore: scoreOf(baseArm, all[0]), finalists, refused };
}

/**
 * The gain that selection goes by. Every branch passed the gates, so a part of the merged harness ranks just below the
 * whole unless it clearly passes more. In a small sample it would often tie by luck, and then win on cost.
 */
export function creditedGain(entrant: Entrant, merged: Entrant): number {
  const { modules, gain, passes } = entrant;
  const isPart = modules.length < merged.modules.length && modules.every((one) => merged.modules.includes(one));
  if (!isPart || merged.gain <= JUST_BELOW) return gain;
  const lead = meanInterval(passes.map((passed, visit) => passed - (merged.passes[visit] ?? 0)));
  return lead.low > 0 ? gain : Math.min(gain, merged.gain - JUST_BELOW);
}

/** The cost that selection goes by. With no gain, only a clear saving beats the base: any copy of it is cheaper half the time. */
export function creditedCost(gain: number, { mean, high }: Interval): number {
  return gain < JUST_BELOW && high >= 1 ? Math.max(1, mean) : mean;
}

/** Commits the chosen finalists as merges of their branches, and gives each release the tag of its version. */
export async function release({ workspace, lab }: Setting, branches: Branches, measured: Measured): Promise<Release[]> {
  const { repository } = workspace;
  const version = 1 + readLog(workspace).filter((event) => event.type === "merge" && event.releases.length > 0).length;
  const commits = new Map<Harness, string>();
  const releases: Release[] = [];
  const judged = measured.finalists.filter(({ finalist }) => finalist.standing !== "lopsided");
  for (const { name, point } of selectReleases(judged)) {
    const { standing: _, ...finalist } = point.finalist;
    const { modules, score, change } = finalist;
    const message = [
      `Merge ${modules.join(", ")} into a release`,
      `On validation${labels({ ...measured.sample, ...lab.solver })} it passed ${percent(score.passRate)}: ${points(change.passRate)} against the base, at ${times(change.cost)} the cost.`,
      "Selection inflates these estimates; only eval claims a gain.",
    ].join("\n\n");
    const parents = [branches.baseCommit, ...modules.flatMap((module) => branches.heads.get(module) ?? [])];
    const commit =
      commits.get(point.harness) ??
      (await repository.commitOn(parents, editBetween(branches.base, point.harness), message));
    commits.set(point.harness, commit);
    const tag = `v${version}-${name}`;
    await repository.tag(tag, commit);
    releases.push({ name, tag, commit, ...finalist });
  }
  return releases;
}

function changedModules(base: Harness, harness: Harness): ModuleName[] {
  const changed = Object.keys(editBetween(base, harness)).map(moduleOf);
  return MODULES.filter((module) => changed.includes(module));
}
