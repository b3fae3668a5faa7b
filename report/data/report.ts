import { existsSync, readdirSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { findManifest, type Manifest } from "../../corpus/manifest.ts";
import { corpusFunnel, type Funnel } from "../../corpus/split/funnel.ts";
import type { Progress } from "../../kernel/support/format.ts";
import { type Tally, tally } from "../../kernel/trial/trial.ts";
import type { Spend } from "../../measure/account.ts";
import { Budget, type Caps } from "../../measure/budget.ts";
import { opaqueId } from "../../mining/blind.ts";
import type { Citation } from "../../mining/detect/finding.ts";
import { importedDir } from "../../mining/store/store.ts";
import { capsOf, spendPath } from "../../workspace/caps.ts";
import { CONFIG_FILE } from "../../workspace/config.ts";
import { isBusy } from "../../workspace/lock.ts";
import { type MergeEvent, readLog } from "../../workspace/log.ts";
import { storeOf } from "../../workspace/mine.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { editsOf, type ReportedEdit } from "./edits.ts";
import { evaluationsOf, type ReportedEvaluation } from "./evaluations.ts";
import { type Grid, gridOf } from "./grid.ts";
import { batchesOf, harnessNames } from "./names.ts";
import { type Point, progressOf, type Units, unitsOf } from "./progress.ts";
import { type Labels, labelsOf, rowsOf } from "./rows.ts";
import { type Traces, tracesOf } from "./traces.ts";

/** All that the report shows, as plain data. Its labels hold if they hold for any figure in it. */
export interface Report extends Labels {
  name: string;
  at: string;
  /** Whether a command is at work in the workspace. */
  running: boolean;
  /** Whole rollouts, own and imported. */
  trials: Tally;
  imported: number;
  /** Trials of test tasks, which are left out of everything until an evaluation has used the test split. */
  sealed: number;
  rounds: number;
  spent: Spend;
  caps: Caps;
  units: Units;
  /** Oldest first. */
  evaluations: ReportedEvaluation[];
  /** The latest. */
  merge?: MergeEvent;
  edits: ReportedEdit[];
  progress: Point[];
  grid: Grid;
  traces: Traces;
  corpus?: Pick<Manifest, "screenedAgainst" | "difficulty"> & { funnel: Funnel };
}

/** It takes no lock, so it works while another command runs. Like `mine`, it notes the tasks whose traces it read. */
export async function gatherReport(
  workspace: Workspace,
  progress?: Progress,
  trials = storeOf(workspace).list(),
): Promise<Report> {
  const { config, repository, stateDir } = workspace;
  const running = isBusy(workspace);
  const [events, manifest, store] = [readLog(workspace), findManifest(stateDir), storeOf(workspace)];
  const evaluations = await evaluationsOf(events, repository);
  const all = rowsOf(workspace, trials, manifest);
  const rows = evaluations.some(({ sealed }) => sealed) ? all : all.filter(({ split }) => split !== "test");
  const { spent } = new Budget(spendPath(workspace));
  const units = unitsOf(spent);
  const grid = gridOf(rows, await harnessNames(events, repository));

  return {
    ...labelsOf([...rows, ...events]),
    name: basename(workspace.dir),
    at: new Date().toISOString(),
    running,
    trials: tally(rows),
    imported: rows.filter(({ summary }) => summary.origin === "imported").length,
    sealed: all.length - rows.length,
    rounds: batchesOf(events).size,
    spent,
    caps: capsOf(config),
    units,
    evaluations,
    merge: events.findLast((event) => event.type === "merge"),
    edits: withReadableQuotes(await editsOf(workspace, events), grid),
    progress: progressOf(events, rows, units),
    grid,
    traces: await tracesOf(store, rows, progress),
    corpus: manifest && {
      funnel: corpusFunnel(manifest),
      screenedAgainst: manifest.screenedAgainst,
      difficulty: manifest.difficulty,
    },
  };
}

/** Cheap, and different whenever there is something new to report. */
export function stampOf(workspace: Workspace): string {
  const { dir, stateDir } = workspace;
  const state = (existsSync(stateDir) ? readdirSync(stateDir) : []).map((name) => join(stateDir, name));
  const paths = [...state, importedDir(stateDir), join(dir, CONFIG_FILE)];
  // A run that is killed changes no file.
  return [isBusy(workspace), ...paths.map((path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs)].join();
}

/** The log has a quote's trial under the opaque id that the edit's author saw. Its task may have left training since. */
function withReadableQuotes(edits: readonly ReportedEdit[], { readable }: Grid): ReportedEdit[] {
  const trials = new Map(readable.map(({ name, task }) => [opaqueId("trial", name), { trial: name, task }]));
  const named = (citation: Citation): Citation[] => {
    const known = trials.get(citation.trial);
    return known ? [{ ...citation, ...known }] : [];
  };
  return edits.map(({ finding, ...edit }) => ({
    ...edit,
    finding: finding && { ...finding, citations: finding.citations?.flatMap(named) },
  }));
}
