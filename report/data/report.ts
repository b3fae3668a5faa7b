import { existsSync, readdirSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { findManifest, type Manifest } from "../../corpus/manifest.ts";
import { corpusFunnel, type Funnel } from "../../corpus/split/funnel.ts";
import type { Progress } from "../../kernel/support/format.ts";
import { type Tally, tally } from "../../kernel/trial/trial.ts";
import type { Spend } from "../../measure/account.ts";
import { Budget, type Caps } from "../../measure/budget.ts";
import { importedDir } from "../../mining/store/store.ts";
import { capsOf, spendPath } from "../../workspace/caps.ts";
import { CONFIG_FILE } from "../../workspace/config.ts";
import { type EvalEvent, type MergeEvent, readLog } from "../../workspace/log.ts";
import { storeOf } from "../../workspace/mine.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { editsOf, type ReportedEdit, tagOf } from "./edits.ts";
import { type Grid, gridOf } from "./grid.ts";
import { batchesOf, harnessNames } from "./names.ts";
import { type Point, progressOf, type Units, unitsOf } from "./progress.ts";
import { type Labels, labelsOf, rowsOf } from "./rows.ts";
import { type Traces, tracesOf } from "./traces.ts";

/** All that the report shows, as plain data. Its labels hold if they hold for any figure in it. */
export interface Report extends Labels {
  name: string;
  at: string;
  /** Whole rollouts, own and imported. */
  trials: Tally;
  imported: number;
  /** Trials of test tasks, which are left out of everything until an evaluation has used the test split. */
  sealed: number;
  rounds: number;
  spent: Spend;
  caps: Caps;
  units: Units;
  /** Oldest first. `tag` is the release that was measured. */
  evaluations: (EvalEvent & { tag?: string })[];
  /** The latest. */
  merge?: MergeEvent;
  edits: ReportedEdit[];
  progress: Point[];
  grid: Grid;
  traces: Traces;
  corpus?: Pick<Manifest, "screenedAgainst" | "difficulty"> & { funnel: Funnel };
}

/** It takes no lock, so it works while another command runs. Like `mine`, it notes the tasks whose traces it read. */
export async function gatherReport(workspace: Workspace, progress?: Progress): Promise<Report> {
  const { config, repository, stateDir } = workspace;
  const [events, manifest, store] = [readLog(workspace), findManifest(stateDir), storeOf(workspace)];
  const evaluations = events.filter((event) => event.type === "eval");
  const all = rowsOf(workspace, store.list(), manifest);
  const rows = evaluations.some(({ sealed }) => sealed) ? all : all.filter(({ split }) => split !== "test");
  const { spent } = new Budget(spendPath(workspace));
  const units = unitsOf(spent);

  return {
    ...labelsOf([...rows, ...events]),
    name: basename(workspace.dir),
    at: new Date().toISOString(),
    trials: tally(rows),
    imported: rows.filter(({ summary }) => summary.origin === "imported").length,
    sealed: all.length - rows.length,
    rounds: batchesOf(events).size,
    spent,
    caps: capsOf(config),
    units,
    evaluations: evaluations.map((evaluation) => ({ ...evaluation, tag: tagOf(evaluation, events) })),
    merge: events.findLast((event) => event.type === "merge"),
    edits: await editsOf(events, repository),
    progress: progressOf(events, rows, units),
    grid: gridOf(rows, await harnessNames(events, repository)),
    traces: await tracesOf(store, rows, progress),
    corpus: manifest && {
      funnel: corpusFunnel(manifest),
      screenedAgainst: manifest.screenedAgainst,
      difficulty: manifest.difficulty,
    },
  };
}

/** Cheap, and different whenever there is something new to report. */
export function stampOf({ dir, stateDir }: Workspace): string {
  const state = (existsSync(stateDir) ? readdirSync(stateDir) : []).map((name) => join(stateDir, name));
  return [...state, importedDir(stateDir), join(dir, CONFIG_FILE)]
    .map((path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs)
    .join();
}
