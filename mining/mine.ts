import type { Progress } from "../kernel/support/progress.ts";
import { type Tally, tally } from "../kernel/trial/trial.ts";
import { type BucketCounts, bucketsOf, countBuckets, type Pair } from "./buckets.ts";
import { type Diagnoser, diagnose } from "./diagnose/diagnose.ts";
import { bestFirst, type RankedFinding } from "./finding.ts";
import { detectorFindings, type Target } from "./rank.ts";
import type { Store } from "./store/store.ts";
import type { TrialSummary } from "./store/summary.ts";
import { surveyBucket } from "./survey.ts";

export interface MineOptions extends Target {
  /** Nothing is read but these and `older`, so the caller's filter by split holds for all that follows. */
  trials: readonly TrialSummary[];
  /** Where an all-fail task may borrow a success. */
  older?: readonly TrialSummary[];
  /** Left out, the detectors work alone. */
  diagnoser?: Diagnoser;
  progress?: Progress;
}

export interface Mined extends Tally {
  simulated: boolean;
  buckets: BucketCounts;
  pairs: Pair[];
  /** Best first. */
  findings: RankedFinding[];
}

/** The same trials give the same findings, in whatever order they come. */
export async function mine(store: Store, options: MineOptions): Promise<Mined> {
  const { older, module, harness, diagnoser, progress } = options;
  const trials = options.trials.toSorted((a, b) => (a.name < b.name ? -1 : 1));
  const buckets = bucketsOf(trials, older);
  const surveys = buckets.map((bucket, index) => {
    progress?.("Mining", index + 1, buckets.length);
    return surveyBucket(store, bucket);
  });
  const detected = detectorFindings(
    surveys.map(({ evidence }) => evidence),
    options,
  );
  const diagnosed = diagnoser ? await diagnose(store, surveys, diagnoser, { harness, progress }) : [];
  return {
    ...tally(trials),
    simulated: trials.some((trial) => trial.simulated),
    buckets: countBuckets(buckets),
    pairs: surveys.flatMap(({ pair }) => pair ?? []),
    findings: bestFirst([...detected, ...diagnosed]).filter((finding) => !module || finding.module === module),
  };
}
