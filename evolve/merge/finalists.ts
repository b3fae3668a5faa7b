import { staticGate } from "../../gates/static/gate.ts";
import { editBetween, type Harness, moduleOf } from "../../kernel/harness/harness.ts";
import { percent } from "../../kernel/support/format.ts";
import { seedOf } from "../../kernel/support/hash.ts";
import { seededRandom } from "../../kernel/support/random.ts";
import { visits } from "../../measure/factorial/design.ts";
import { MODULES, type ModuleName } from "../../modules/contract.ts";
import { changeOf, rollArms, sampleOf, scoredAlike, scoreOf } from "../release/compare.ts";
import { type Point, selectReleases, standingOf } from "../release/select.ts";
import { labels, points, times } from "../release/wording.ts";
import type { Setting } from "../search/setting.ts";
import { readLog } from "../workspace/log.ts";
import type { Finalist, Merge, Release, Score } from "../workspace/outcomes.ts";
import { allTasks } from "../workspace/tasks.ts";
import type { Branches } from "./branches.ts";

/** More attempts at each task than this barely narrow an interval that is over families. */
const MOST_ATTEMPTS = 5;

export interface Measured {
  sample: ReturnType<typeof sampleOf>;
  baseScore: Score;
  finalists: (Point & { harness: Harness; finalist: Finalist })[];
  /** Candidates that the static gate stopped. */
  refused: Merge["conflicts"];
}

/** Gates each candidate as a whole, and measures it beside the base on rollouts that chose nothing so far. */
export async function measureFinalists(
  { lab, splits }: Setting,
  { base }: Branches,
  candidates: readonly Harness[],
  label: string,
  rollouts: number,
): Promise<Measured> {
  const harnesses = [base];
  const refused: Merge["conflicts"] = [];
  for (const harness of candidates) {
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
  const changed = arms.map((arm, index) => {
    const { passRate, cost } = changeOf(arm, baseArm);
    return { gain: passRate.mean, cost: cost.mean, change: { passRate, cost }, score: scoreOf(arm, all[index + 1]) };
  });
  const finalists = changed.map(({ change, score, ...point }, index) => {
    const harness = harnesses[index + 1] as Harness;
    const [modules, standing] = [changedModules(base, harness), standingOf(point, changed)];
    return { ...point, harness, finalist: { harness: harness.hash, modules, score, change, standing } };
  });
  return { sample: sampleOf(lab, baseArm), baseScore: scoreOf(baseArm, all[0]), finalists, refused };
}

/** Commits the chosen finalists as merges of their branches, and gives each release the tag of its version. */
export async function release({ workspace, lab }: Setting, branches: Branches, measured: Measured): Promise<Release[]> {
  const { repository } = workspace;
  const version = 1 + readLog(workspace).filter((event) => event.type === "merge" && event.releases.length > 0).length;
  const commits = new Map<Harness, string>();
  const releases: Release[] = [];
  for (const { name, point } of selectReleases(measured.finalists)) {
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
