import { join } from "node:path";
import { openEmbedder } from "../adapters/embedding/embedder.ts";
import { findManifest } from "../corpus/manifest.ts";
import { type Harness, readHarness } from "../kernel/harness/harness.ts";
import type { Model } from "../kernel/model/model.ts";
import { unique } from "../kernel/support/collections.ts";
import { InputError, StoppedError } from "../kernel/support/errors.ts";
import { compact, counted, type Progress } from "../kernel/support/format.ts";
import type { Task } from "../kernel/task/task.ts";
import { readTrial } from "../kernel/trial/read.ts";
import type { Trial } from "../kernel/trial/trial.ts";
import { blinded } from "../mining/blind.ts";
import { type Finding, type FindingKind, kindOfFinding, type RankedFinding } from "../mining/detect/finding.ts";
import { asidesOf } from "../mining/grading/asides.ts";
import { gradingOf, importedGrading } from "../mining/grading/grading.ts";
import { checkPaths } from "../mining/import/find.ts";
import { type Imported, importTraces } from "../mining/import/import.ts";
import { ifAvailable } from "../mining/lookup/binary.ts";
import type { Hit, Search } from "../mining/lookup/lookup.ts";
import type { Grain } from "../mining/lookup/passages.ts";
import { type Mined, mine } from "../mining/mine.ts";
import { type Comparison, compare, trialNamed } from "../mining/pairs/compare.ts";
import { markMined } from "../mining/store/mined.ts";
import { openStore, ownTrace, type Store } from "../mining/store/store.ts";
import { type Tests, type TrialSummary, taskKey } from "../mining/store/summary.ts";
import type { Step } from "../mining/trace/trace.ts";
import type { ModuleName } from "../modules/contract.ts";
import { type Config, modelFor } from "./config.ts";
import { type Listeners, outlookOf, withTasks } from "./listeners.ts";
import { withLock } from "./lock.ts";
import { membershipsOf } from "./membership.ts";
import { storedSplits } from "./tasks.ts";
import { ensureWorkspace, type Workspace } from "./workspace.ts";

export interface BatchOptions {
  batch: readonly Trial[];
  /** The trials that the same search ran before the batch. */
  earlier?: readonly Trial[];
  train: readonly Task[];
  module?: ModuleName;
  /** The diagnoser. Left out, the detectors work alone. */
  model?: Model;
  /** The harness that is being edited. It lets findings name mechanisms. */
  harness?: Harness;
  /** No training content reaches a model or a finding. */
  blind?: boolean;
  progress?: Progress;
}

export interface WorkspaceOptions extends Pick<BatchOptions, "module" | "model" | "progress"> {
  /** Only trials whose agent or model has this in its name. */
  agent?: string;
  maxCases?: number;
}

export interface WorkspaceFindings extends Mined {
  findings: (RankedFinding & { kind: FindingKind })[];
  /** Each agent and model that was mined. */
  agents: string[];
  /** Trials of validation and test tasks, which were left out. */
  withheld: number;
}

export interface DiagnosisOptions extends Omit<WorkspaceOptions, "model">, Listeners {
  /** Asks no model, even if one is set. */
  detectors?: boolean;
}

const READS =
  "It reads Harbor jobs, Terminal-Bench 1 runs, ATIF, SWE-bench reports with their trajectories, and the logs of Claude Code, Codex, mini-swe-agent and SWE-agent.";
const SEEN_SHOWN = 8;
const DEFAULT_CASES = 20;
export const GRADING_CHARACTERS = 4000;
/** A digest, a step or two read in full, and the report. */
const TOKENS_PER_CASE = 20_000;

export function storeOf({ stateDir, config }: Workspace): Store {
  return openStore(stateDir, config.reward);
}

export function importJobs(workspace: Workspace, paths: readonly string[], progress?: Progress): Promise<Imported> {
  return withLock(workspace, () => importTraces(storeOf(workspace), paths, progress));
}

/** The same into the workspace at `dir`, which is made once the paths are known to exist. Finding nothing is an error. */
export async function importInto(dir: string, paths: readonly string[], progress?: Progress): Promise<Imported> {
  checkPaths(paths);
  const imported = await importJobs(await ensureWorkspace(dir), paths, progress);
  if (imported.trials > 0) return imported;
  throw new InputError(
    [`No trial or log that can be read is in ${paths.join(" or ")}.`, ...seenIn(imported), READS].join("\n"),
  );
}

function seenIn({ skipped, unopened }: Imported): string[] {
  const kinds = Object.entries(unopened).sort(([, a], [, b]) => b - a);
  const named = kinds.slice(0, SEEN_SHOWN).map(([extension, count]) => `${count} ${extension || "with no extension"}`);
  return [
    ...skipped.slice(0, SEEN_SHOWN).map(({ path, cause }) => `Skipped ${path}: ${cause}`),
    ...(skipped.length > SEEN_SHOWN ? [`Skipped ${skipped.length - SEEN_SHOWN} more.`] : []),
    ...(named.length > 0 ? [`Files of other kinds: ${named.join(", ")}.`] : []),
    ...(skipped.length + named.length === 0 ? ["It holds no files."] : []),
  ];
}

/**
 * A round's findings, best first, from training tasks alone: the trials that it is given, imports, and the workspace's own
 * trials that had ended before the first of those began. Later trials are left out, so that a resumed round finds the same again.
 */
export async function mineBatch(workspace: Workspace, options: BatchOptions): Promise<Finding[]> {
  const { batch, earlier = [], train, blind, harness, progress } = options;
  const store = storeOf(workspace);
  const training = new Set(train.map(({ name }) => taskKey(name)));
  const names = new Set(batch.map(({ name }) => name));
  // The batch's harnesses differ only by edits that are being tested, so its trials are compared as those of one agent.
  const variants = new Set(batch.map((trial) => trial.harness));
  const agent = harness?.hash ?? [...variants].sort()[0] ?? "";
  const stored = shownOf(workspace, store.list(names))
    .filter(({ task }) => training.has(task))
    .map((trial) => (trial.origin === "own" && variants.has(trial.agent) ? { ...trial, agent } : trial));
  const given = new Set([...earlier, ...batch].map(({ name }) => name));
  const began = Math.min(...stored.filter(({ name }) => given.has(name)).map(({ startedAt }) => startedAt));
  // Mining prefers the latest trials. Which of a search's own ended last is a race, and must not steer it.
  const endingAt = (finishedAt: number) => (trial: TrialSummary) =>
    given.has(trial.name) ? { ...trial, finishedAt } : trial;
  const current = stored.filter(({ name }) => names.has(name)).map(endingAt(began + 1));
  const older = stored
    .filter(
      ({ origin, name, finishedAt }) => origin === "own" && !names.has(name) && (given.has(name) || finishedAt < began),
    )
    .map(endingAt(began));
  const solvers = new Set(current.map(solverOf));
  const sameSolver = older.filter((trial) => solvers.has(solverOf(trial)));
  const trials = [...current, ...sameSolver, ...stored.filter(({ origin }) => origin === "imported")];
  markMined(workspace.stateDir, trials);

  const model = blind || wouldAskSolverForCatalog(workspace.config) ? undefined : options.model;
  const diagnoser = model && {
    model,
    similarTrials: ifAvailable(searchIn(workspace, "trials", trials, progress)),
    asksAbout: ({ name, origin }: TrialSummary) => names.has(name) || origin === "imported",
    gradingOf: (trial: TrialSummary) => gradingIn(workspace, trial, () => train),
    maxCases: DEFAULT_CASES,
  };
  const { findings } = await mine(store, { ...options, trials, older, diagnoser });
  return blind ? blinded(findings) : findings;
}

/** Whoever chooses the catalog has named no model to think with, and a weak solver would spend the run diagnosing. */
function wouldAskSolverForCatalog({ evolve, diagnoser, proposer }: Config): boolean {
  return evolve.catalog === true && !diagnoser && !proposer;
}

function gradingIn(workspace: Workspace, summary: TrialSummary, train: () => readonly Task[]): string | undefined {
  if (summary.origin === "imported") {
    const tests = storeOf(workspace).tests(summary);
    return tests && importedGrading(tests, GRADING_CHARACTERS);
  }
  const dir = join(workspace.trialsDir, summary.name);
  const trial = readTrial(dir, workspace.config.reward);
  const task = trial && train().find(({ name }) => name === trial.task);
  if (!trial || !task) return undefined;
  const parts = [asidesOf(dir, ownTrace(dir), GRADING_CHARACTERS), gradingOf(task, trial, dir, GRADING_CHARACTERS)];
  return parts.filter(Boolean).join("\n");
}

/** Mines the imported trials, and the workspace's own under `harness/` as it stands, or under any harness if it has none. */
export async function mineWorkspace(workspace: Workspace, options: WorkspaceOptions = {}): Promise<WorkspaceFindings> {
  const { agent, model, progress, maxCases = DEFAULT_CASES } = options;
  const store = storeOf(workspace);
  const all = store.list();
  const shown = shownOf(workspace, all);
  const harness = readHarness(workspace.repository.dir);
  const hasRun = shown.some((trial) => trial.agent === harness.hash);
  const trials = shown.filter((trial) =>
    agent ? solverOf(trial).includes(agent) : trial.origin === "imported" || !hasRun || trial.agent === harness.hash,
  );
  if (agent && trials.length === 0) {
    throw new InputError(
      `No trial's agent or model is called ${agent}. There are: ${unique(shown.map(solverOf)).join("; ") || "none"}.`,
    );
  }
  markMined(workspace.stateDir, trials);
  let train: readonly Task[] | undefined;
  const readTrain = (): readonly Task[] => (train ??= storedSplits(workspace)?.train ?? []);
  const diagnoser = model && {
    model,
    similarTrials: ifAvailable(searchIn(workspace, "trials", trials, progress)),
    gradingOf: (trial: TrialSummary) =>
      workspace.config.evolve.blind ? undefined : gradingIn(workspace, trial, readTrain),
    maxCases,
  };
  const mined = await mine(store, { ...options, trials, older: shown, harness, diagnoser });
  const findings = mined.findings.map((finding) => ({ ...finding, kind: kindOfFinding(finding) }));
  return { ...mined, findings, agents: unique(trials.map(solverOf)).sort(), withheld: all.length - shown.length };
}

/** Mines with the workspace's diagnoser, if it has one. If that is stopped, the findings are the detectors' alone. */
export async function diagnoseWorkspace(
  workspace: Workspace,
  { module, agent, maxCases = DEFAULT_CASES, detectors, ...listeners }: DiagnosisOptions = {},
): Promise<WorkspaceFindings & { askedModel: boolean; stopped?: string }> {
  const mineWith = (model?: Model): Promise<WorkspaceFindings> =>
    mineWorkspace(workspace, { module, agent, maxCases, model, progress: listeners.progress });
  if (detectors || !modelFor(workspace.config, "diagnoser")) return { ...(await mineWith()), askedModel: false };
  try {
    return await withTasks(workspace, [], listeners, async ({ lab }) => {
      const model = await lab.model("diagnoser");
      const tokens = compact(maxCases * TOKENS_PER_CASE);
      listeners.onNote?.(
        `Asking ${model?.info.name} about up to ${counted(maxCases, "task")}, at about ${tokens} tokens in all.`,
      );
      listeners.onBudget?.(outlookOf(workspace, lab));
      return { ...(await mineWith(model)), askedModel: true };
    });
  } catch (error) {
    if (!(error instanceof StoppedError)) throw error;
    return { ...(await mineWith()), askedModel: true, stopped: error.message };
  }
}

export function comparePair(workspace: Workspace, names: readonly string[]): Comparison {
  const store = storeOf(workspace);
  const comparison = compare(store, shownOf(workspace, store.list()), names);
  markMined(workspace.stateDir, [comparison]);
  return comparison;
}

export function readTrace(workspace: Workspace, name: string): { trial: TrialSummary; steps: Step[]; tests?: Tests } {
  const store = storeOf(workspace);
  const trial = trialNamed(shownOf(workspace, store.list()), name);
  markMined(workspace.stateDir, [trial]);
  return { trial, steps: store.trace(trial), tests: store.tests(trial) };
}

export async function searchWorkspace(
  workspace: Workspace,
  text: string,
  limit: number,
  progress?: Progress,
): Promise<Record<Grain, Hit[]>> {
  if (text.trim() === "") throw new InputError("Give some words to search for.");
  const shown = shownOf(workspace, storeOf(workspace).list());
  const steps = await searchIn(workspace, "steps", shown, progress)(text, { limit });
  const trials = await searchIn(workspace, "trials", shown, progress)(text, { limit });
  markMined(workspace.stateDir, [...steps, ...trials]);
  return { steps, trials };
}

/** Whoever reads a trace may go on to edit the harness, so validation tasks are held back as well as test tasks. */
function shownOf({ stateDir }: Workspace, trials: readonly TrialSummary[]): TrialSummary[] {
  const memberships = membershipsOf(findManifest(stateDir));
  return trials.filter(({ task }) => (memberships.get(task)?.split ?? "train") === "train");
}

function solverOf({ agent, model }: TrialSummary): string {
  return `${agent} with ${model}`;
}

/** LanceDB and the embedder are slow to load, so they wait for the first query. */
function searchIn(workspace: Workspace, grain: Grain, trials: readonly TrialSummary[], progress?: Progress): Search {
  let search: Search | undefined;
  return async (text, options) => {
    const { searchOf } = await import("../mining/lookup/lookup.ts");
    search ??= searchOf(storeOf(workspace), {
      grain,
      trials,
      progress,
      embedder: await openEmbedder(workspace.config.embedding),
    });
    return search(text, options);
  };
}
