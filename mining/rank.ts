import { type Harness, mechanismIdOf, moduleOf } from "../kernel/harness/harness.ts";
import { groupBy, mean, sum, unique } from "../kernel/support/collections.ts";
import { HOOKS, type HookName, MODULES, type ModuleName } from "../modules/contract.ts";
import { DETECTORS, type Profile } from "./detect/detect.ts";
import type { Detector } from "./detect/detector.ts";
import { fewCitations, type RankedFinding, type Share } from "./finding.ts";

/** What the detectors saw in one bucket. Trials that the harness crashed count as failures, scored or not. */
export interface Evidence {
  task: string;
  /** The agent and model. */
  solver: string;
  failures: Profile[];
  successes: Profile[];
  /** Successes under other harnesses. */
  borrowed: Profile[];
  /** Bare trajectories. */
  ungraded: Profile[];
}

export interface Target {
  /** The one module that may change, if there is one. */
  module?: ModuleName;
  /** Lets findings name mechanisms. */
  harness?: Harness;
}

/** A task with no success of its own is compared with other tasks' successes, which is weaker evidence. */
const ONE_SIDED_WEIGHT = 0.5;
/** A cause is this many times as common in failures as in successes, by this many standard errors. */
const MIN_RATIO = 1.25;
const MIN_Z = 1;
/** A wasted step matters less than a failure, and a few are normal. */
const WASTE_WEIGHT = 0.5;
const MIN_WASTE = { steps: 3, share: 0.1 };

/** Each detector's finding, if any, as a cause of failures, as waste in successes, and as a risk where nothing was graded. */
export function detectorFindings(evidence: readonly Evidence[], target: Target = {}): RankedFinding[] {
  return DETECTORS.flatMap((detector) =>
    [causeOf, wasteOf, riskOf].flatMap((judge) => {
      const verdict = judge(detector, evidence);
      return verdict && verdict.showing.length > 0 ? findingOf(detector, verdict, target) : [];
    }),
  );
}

export function moduleOfHook(hook: HookName): ModuleName {
  return MODULES.find((module) => (HOOKS[module] as readonly HookName[]).includes(hook)) as ModuleName;
}

interface Verdict
  extends Pick<RankedFinding, "score">,
    Partial<Pick<RankedFinding, "symptom" | "summary" | "basis" | "contrast">> {
  /** The trials to cite, clearest first. */
  showing: Profile[];
}

function causeOf(detector: Detector, evidence: readonly Evidence[]): Verdict | undefined {
  const shows = (profile: Profile): boolean => profile.signals.has(detector);
  const rate = (profiles: readonly Profile[]): number => mean(profiles.map((profile) => Number(shows(profile))));
  const share = (profiles: readonly Profile[]): Share => ({
    showing: profiles.filter(shows).length,
    of: profiles.length,
  });
  const failures = share(evidence.flatMap((bucket) => bucket.failures));
  if (failures.showing === 0) return undefined;
  const successes = share(evidence.flatMap((bucket) => [...bucket.successes, ...bucket.borrowed]));
  const solved = groupBy(
    evidence.filter((bucket) => bucket.successes.length > 0),
    (bucket) => bucket.solver,
  );
  const usual = new Map(
    [...solved].map(([solver, buckets]) => [solver, mean(buckets.map((one) => rate(one.successes)))]),
  );

  const contrasts = evidence
    .filter((bucket) => bucket.failures.length > 0)
    .map((bucket) => {
      const controls = [...bucket.successes, ...bucket.borrowed];
      const expected = controls.length > 0 ? rate(controls) : (usual.get(bucket.solver) ?? 0);
      const weight = controls.length > 0 || detector.symptom === "harness-crash" ? 1 : ONE_SIDED_WEIGHT;
      return { bucket, weight, expected, excess: rate(bucket.failures) - expected };
    });
  const byTask = [...groupBy(contrasts, ({ bucket }) => bucket.task).values()];
  const total = (key: "excess" | "expected"): number =>
    sum(byTask.map((task) => mean(task.map((one) => one.weight * one[key]))));
  const score = total("excess");
  const beyondChance = detector.symptom === "harness-crash" || zOf(failures, successes) >= MIN_Z;
  if (score <= 0 || score < (MIN_RATIO - 1) * total("expected")) return undefined;
  if (!beyondChance && failures.showing < 2) return undefined;
  const clearest = contrasts
    .filter(({ excess }) => excess > 0)
    .sort((a, b) => b.weight * b.excess - a.weight * a.excess);
  return {
    score,
    basis: beyondChance ? "observed" : "predicted",
    contrast: { failures, successes },
    showing: clearest.flatMap(({ bucket }) => bucket.failures.filter(shows)),
  };
}

function zOf(failures: Share, successes: Share): number {
  if (successes.of === 0) return Number.POSITIVE_INFINITY;
  const pooled = (failures.showing + successes.showing) / (failures.of + successes.of);
  const error = Math.sqrt(pooled * (1 - pooled) * (1 / failures.of + 1 / successes.of));
  return error === 0 ? 0 : (failures.showing / failures.of - successes.showing / successes.of) / error;
}

function wasteOf(detector: Detector, evidence: readonly Evidence[]): Verdict | undefined {
  if (!detector.waste) return undefined;
  const wasted = ({ signals, turns }: Profile): number => {
    const steps = signals.get(detector)?.count ?? 0;
    return steps >= MIN_WASTE.steps && steps >= MIN_WASTE.share * turns ? steps / turns : 0;
  };
  const successes = evidence.flatMap((bucket) => bucket.successes);
  const showing = successes.filter((profile) => wasted(profile) > 0).sort((a, b) => wasted(b) - wasted(a));
  const byTask = [...groupBy(successes, ({ trial }) => trial.task).values()];
  const percent = Math.round(100 * mean(showing.map(wasted)));
  return {
    symptom: "wasted-steps",
    summary: `${showing.length} of ${successes.length} successes spend ${percent}% of their steps ${detector.waste}`,
    score: WASTE_WEIGHT * sum(byTask.map((task) => mean(task.map(wasted)))),
    showing,
  };
}

function riskOf(detector: Detector, evidence: readonly Evidence[]): Verdict {
  const showing = evidence.flatMap((bucket) => bucket.ungraded).filter(({ signals }) => signals.has(detector));
  return { basis: "predicted", score: unique(showing.map(({ trial }) => trial.task)).length, showing };
}

function findingOf(
  detector: Detector,
  { showing, ...verdict }: Verdict,
  { module: wanted, harness }: Target,
): RankedFinding {
  const { symptom, summary, advice, alsoAt } = detector;
  const hook = alsoAt && moduleOfHook(alsoAt) === wanted ? alsoAt : detector.hook;
  const module = moduleOfHook(hook);
  const citations = showing.flatMap(({ trial, signals }) => {
    const { step = 0, quote = "" } = signals.get(detector) ?? {};
    return step > 0 ? { trial: trial.name, task: trial.task, step, quote } : [];
  });
  const mechanism =
    harness &&
    blamed(
      showing.map(({ signals }) => signals.get(detector)?.suspects ?? []),
      module,
      harness,
    );
  const tasks = unique(showing.map(({ trial }) => trial.task)).sort();
  return {
    module,
    hook,
    mechanism,
    symptom,
    basis: "observed",
    source: "detector",
    summary,
    advice,
    tasks,
    citations: fewCitations(citations),
    ...verdict,
  };
}

/** The mechanism of the module that acted first in most sightings. */
function blamed(suspects: readonly (readonly string[])[], module: ModuleName, harness: Harness): string | undefined {
  const ids = new Set(
    Object.keys(harness.files)
      .filter((path) => moduleOf(path) === module)
      .map(mechanismIdOf),
  );
  const firsts = groupBy(suspects, (fired) => fired.find((id) => ids.has(id)));
  return [...firsts].find(([, group]) => group.length > suspects.length / 2)?.[0];
}
