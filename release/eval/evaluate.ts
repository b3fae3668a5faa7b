import type { ScreenOptions } from "../../corpus/screen/screen.ts";
import { sharedRepositories } from "../../corpus/split/repositories.ts";
import { groupBy, unique } from "../../kernel/support/collections.ts";
import { InputError, StoppedError } from "../../kernel/support/errors.ts";
import { hashOf } from "../../kernel/support/hash.ts";
import type { Task } from "../../kernel/task/task.ts";
import { requireSolver } from "../../workspace/lab.ts";
import { announcedSplits, type Listeners, withTasks } from "../../workspace/listeners.ts";
import { type EvalEvent, eventHead, readLog } from "../../workspace/log.ts";
import type { Evaluation } from "../../workspace/outcomes.ts";
import { lineageIn } from "../../workspace/seen.ts";
import { affordableRollouts, logEvent, type Setting } from "../../workspace/setting.ts";
import { divideBudget } from "../../workspace/shares.ts";
import { chooseTasks, storedSplits, type TaskChoice } from "../../workspace/tasks.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { type Arm, claimsOn, rollArms, sampleOf, scoredAlike, scoreOf, unscoredOf } from "./compare.ts";
import { baseOf, findRelease } from "./find.ts";
import { againstRival, readRival } from "./imported.ts";
import { readLooks, takeLook } from "./looks.ts";
import { OverlapError, screenForEval } from "./screening.ts";
import { againstValidation } from "./transfer.ts";

export interface EvalOptions extends ScreenOptions {
  /** Any harness by name. Left out, `medium`. */
  release?: string;
  /** Left out, what the release grew from. */
  base?: string;
  /** Left out, the sealed split. */
  tasks?: readonly Task[];
  /** Left out, three, or as many as the budget covers. */
  attempts?: number;
  /** A Harbor job folder, or the name of an imported agent. */
  against?: string;
}

/** Some of the tasks shaped the release, so nothing was run. */
export interface Refusal extends Pick<OverlapError, "overlaps" | "message"> {
  refused: true;
}

/** Evaluates on the benchmark at `path`, which needs no split, or else on the sealed split. */
export async function evaluateRelease(
  workspace: Workspace,
  options: Omit<EvalOptions, "tasks"> & TaskChoice & Listeners = {},
): Promise<EvalEvent | Refusal> {
  const splits = options.path
    ? (storedSplits(workspace) ?? { train: [], validation: [], test: [] })
    : await announcedSplits(workspace, options);
  const tasks = options.path ? chooseTasks(workspace, options) : splits.test;
  return withTasks(workspace, tasks, options, (setting) =>
    evaluate({ ...setting, splits }, { ...options, tasks }),
  ).catch((error: unknown) => {
    if (!(error instanceof OverlapError)) throw error;
    return { refused: true, overlaps: error.overlaps, message: error.message };
  });
}

/** Runs a frozen release beside its base on tasks that neither has seen. Reading the same result again is no new look. */
export async function evaluate(setting: Setting, options: EvalOptions = {}): Promise<EvalEvent> {
  const { workspace, lab, splits } = setting;
  const { config } = workspace;
  const { tasks = splits.test, against } = options;
  requireSolver(config);
  if (tasks.length === 0)
    throw new InputError("There is no task to evaluate on. Give a benchmark with -p, or loosen -i and -x.");
  const release = await findRelease(workspace, options.release);
  const base = await baseOf(workspace, release, options.base);
  lab.refuseUnsupported(tasks);
  const rival = against === undefined ? undefined : await readRival(workspace, against, tasks);
  const inherited = [release, base].flatMap(({ name }) => lineageIn(name));
  const screening = await screenForEval(workspace, tasks, inherited, options);

  const hashes = tasks.map(({ hash }) => hash).sort();
  const harnesses = [release.harness.hash, base.harness.hash];
  const comparison = hashOf(...harnesses, lab.solver.hash, config.reward, config.max_steps, hashes);
  const earlier = readLooks(workspace).findLast((look) => look.comparison === comparison);
  const attempts = options.attempts ?? earlier?.attempts ?? affordableAttempts(setting, tasks);
  const looks = takeLook(workspace, { format: 1, comparison, attempts, tasks: hashes });
  if (earlier?.attempts !== attempts) setting.onPlan?.(2 * attempts * tasks.length);

  // The base's label names no release, so several releases share its trials.
  const arms = [
    { harness: release.harness, label: "eval release" },
    { harness: base.harness, label: "eval base" },
  ];
  const all = await rollArms(lab, arms, Array.from({ length: attempts }, () => tasks).flat());
  const [ours = [], theirs = []] = scoredAlike(all);
  if (ours.length === 0)
    throw new StoppedError(
      `No pair of trials was scored: ${all.flat().find(({ trial }) => trial.fault)?.trial.fault?.message}`,
    );
  const claims = claimsOn(ours, theirs, unscoredOf(all[0] ?? [], all[1] ?? []));
  const log = readLog(workspace);
  const sealed = new Set(splits.test.map(({ hash }) => hash));
  const repositories = sharedRepositories({
    ...(storedSplits(workspace) ?? splits),
    test: tasks.filter(({ hash }) => sealed.has(hash)),
  });
  const rivalIds = rival?.flatMap(({ id, outcome }) => (outcome === "unscored" ? [] : id));
  const event: EvalEvent = {
    ...eventHead(lab, `eval ${hashOf(comparison, attempts, ours.length, rivalIds)}`),
    ...sampleOf(lab, ours),
    type: "eval",
    attempts,
    looks,
    screening,
    ...claims,
    sealed: hashes.every((hash) => sealed.has(hash)),
    repositories: repositories.length > 0 ? repositories : undefined,
    release: { name: release.name, harness: release.harness.hash, score: scoreOf(ours, all[0]) },
    base: { name: base.name, harness: base.harness.hash, score: scoreOf(theirs, all[1]) },
    ...againstValidation(log, release, base, lab.solver.hash, claims.change.passRate.mean),
    byFamily: byFamily(ours, theirs),
    imported: rival && againstRival(all[0] ?? [], rival),
  };
  if (!log.some(({ key }) => key === event.key)) logEvent(setting, event);
  return event;
}

/** No task is left out for the sake of more attempts at the others. */
function affordableAttempts(setting: Setting, tasks: readonly Task[]): number {
  const { attempts } = divideBudget({ ...setting, splits: { ...setting.splits, test: [...tasks] } }).eval;
  if (attempts > 0) return attempts;
  throw setting.lab.budget.shortOf(
    `it covers ${affordableRollouts(setting)} more rollouts, and one attempt at each task by both harnesses takes ${2 * tasks.length}. No look was spent`,
  );
}

function byFamily(ours: Arm, theirs: Arm): Evaluation["byFamily"] {
  const bases = groupBy(theirs, ({ task }) => task.family);
  return [...groupBy(ours, ({ task }) => task.family)].map(([family, arm]) => ({
    family,
    tasks: unique(arm.map(({ task }) => task)).length,
    base: scoreOf(bases.get(family) ?? []).passRate,
    release: scoreOf(arm).passRate,
  }));
}
