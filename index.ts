// The library: what the commands do, as functions that return plain data. docs/reference.md maps one to the other.

export type { ScreenReport } from "./corpus/review/screen.ts";
export type { Funnel } from "./corpus/split/funnel.ts";
export type { Validation } from "./corpus/validate/validate.ts";
export type { EvolveResult, RaceResult } from "./evolve/search/evolve.ts";
export type { Plan } from "./evolve/search/plan.ts";
export { describeStanding, type Waiting, waitingEdits } from "./evolve/search/standing.ts";
export { NoVerdictError } from "./gates/verdict.ts";
export type { Edit, Harness } from "./kernel/harness/harness.ts";
export { onPause, type Pause } from "./kernel/model/pauses.ts";
export { InputError, StoppedError } from "./kernel/support/errors.ts";

export { findTasks } from "./kernel/task/read.ts";
export type { Task } from "./kernel/task/task.ts";
export type { Trial } from "./kernel/trial/trial.ts";
export type { Spend } from "./measure/account.ts";
export type { Finding } from "./mining/detect/finding.ts";
export type { Hit } from "./mining/lookup/lookup.ts";
export type { Comparison } from "./mining/pairs/compare.ts";
export { actionOf, lineAt, type Step, textOf } from "./mining/trace/trace.ts";
export { MODULES, type ModuleName } from "./modules/contract.ts";
export type { EvalOptions } from "./release/eval/evaluate.ts";
export { describeCaps, describeCost, describeSpend, SIMULATED, STANDINGS } from "./report/data/wording.ts";
export { type Status, statusOf } from "./report/status.ts";
export { CONFIG_FILE, type Config, type Overrides } from "./workspace/config.ts";
export type { GeneratedCorpus, SourceOptions, SynthesizedCorpus } from "./workspace/corpus/generate.ts";
export type { PreparedCorpus, PrepareOptions } from "./workspace/corpus/prepare.ts";
export type { Question } from "./workspace/corpus/review.ts";
export { splitCorpus } from "./workspace/corpus/split.ts";
export type { Listeners, Outlook, Rollouts } from "./workspace/listeners.ts";
export { type EditEvent, type EvalEvent, type LogEvent, type MergeEvent, readLog } from "./workspace/log.ts";
export type { WorkspaceFindings } from "./workspace/mine.ts";
export type { Score } from "./workspace/outcomes.ts";
export { BASE_BRANCH, branchOf } from "./workspace/repository.ts";
export type { RunResult } from "./workspace/run.ts";
export type { Setting } from "./workspace/setting.ts";
export type { Sealing, TaskChoice } from "./workspace/tasks.ts";
export { claimsOf, contentsOf, labels, points, signed, times, UNMEASURED, WITHHELD } from "./workspace/wording.ts";
export {
  ensureWorkspace,
  findHarness,
  hasSplit,
  openWorkspace,
  type Workspace,
} from "./workspace/workspace.ts";

export const { initWorkspace, planWorkspace } = onDemand(() => import("./release/start.ts"));
export const { demoWorkspace, runDemo } = onDemand(() => import("./release/demo.ts"));
export const { examine } = onDemand(() => import("./workspace/doctor.ts"));
export const { withSetting } = onDemand(() => import("./workspace/listeners.ts"));
export const { datasetIn } = onDemand(() => import("./workspace/tasks.ts"));
export const { unrunnableIn } = onDemand(() => import("./workspace/needs.ts"));
export const { cleanWorkspace } = onDemand(() => import("./workspace/clean.ts"));
export const { runAgent, runTasks } = onDemand(() => import("./workspace/run.ts"));
export const { comparePair, diagnoseWorkspace, importInto, importJobs, mineWorkspace, readTrace, searchWorkspace } =
  onDemand(() => import("./workspace/mine.ts"));
export const { planWork } = onDemand(() => import("./evolve/search/plan.ts"));
export const { evolveAll, evolveIdea, evolveModule } = onDemand(() => import("./evolve/search/evolve.ts"));
export const { gateUncommitted, gateWaiting } = onDemand(() => import("./evolve/search/gate.ts"));
export const { minimizeTrial, readLedger, replayTrial, verifyUncommitted } = onDemand(
  () => import("./evolve/experiment/by-hand.ts"),
);
export const { mergeBranches } = onDemand(() => import("./release/merge/merge.ts"));
export const { evaluate, evaluateRelease } = onDemand(() => import("./release/eval/evaluate.ts"));
export const { exportRelease } = onDemand(() => import("./release/export/export.ts"));
export const { serveWorkspace } = onDemand(() => import("./gateway/serve.ts"));
export const { promote } = onDemand(() => import("./release/promote.ts"));
export const { gatherReport } = onDemand(() => import("./report/data/report.ts"));
export const { writeReport } = onDemand(() => import("./report/html.ts"));
export const { serveReport } = onDemand(() => import("./report/serve.ts"));
export const { screenCorpus } = onDemand(() => import("./corpus/review/screen.ts"));
export const { findCandidates } = onDemand(() => import("./corpus/split/candidates.ts"));
export const { validateTasks } = onDemand(() => import("./corpus/validate/validate.ts"));
export const { reviewCorpus } = onDemand(() => import("./workspace/corpus/review.ts"));
export const { measureDifficulty, prepareCorpus } = onDemand(() => import("./workspace/corpus/prepare.ts"));
export const { corpusWorkspace, validateCorpus, withValidator } = onDemand(
  () => import("./workspace/corpus/validate.ts"),
);
export const { candidatesFor, generateCorpus, synthesizeAll, synthesizeCorpus } = onDemand(
  () => import("./workspace/corpus/generate.ts"),
);
export const { generateTasks } = onDemand(() => import("./taskgen/generate.ts"));
export const { openSource } = onDemand(() => import("./taskgen/source/source.ts"));
export const { startWorker } = onDemand(() => import("./workspace/worker.ts"));

type Call = (...args: never[]) => unknown;
type Awaitable<F> = F extends (...args: never[]) => Promise<unknown>
  ? F
  : F extends (...args: infer Args) => infer Result
    ? (...args: Args) => Promise<Result>
    : never;

/** A file's functions, each of which loads the file when it is called. That keeps importing the library quick. */
function onDemand<File>(load: () => Promise<File>): { [Name in keyof File]: Awaitable<File[Name]> } {
  const get =
    (_: object, name: string): Call =>
    async (...args) =>
      ((await load())[name as keyof File] as Call)(...args);
  return new Proxy({}, { get }) as ReturnType<typeof onDemand<File>>;
}
