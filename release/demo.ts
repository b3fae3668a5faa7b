import { existsSync, readdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { evolveAll, type RaceResult } from "../evolve/search/evolve.ts";
import { InputError } from "../kernel/support/errors.ts";
import { writeText } from "../kernel/support/files.ts";
import type { EvalEvent, MergeEvent } from "../workspace/log.ts";
import type { Setting } from "../workspace/setting.ts";
import { ensureWorkspace, type Workspace } from "../workspace/workspace.ts";
import { evaluate } from "./eval/evaluate.ts";
import { type Exported, exportRelease } from "./export/export.ts";
import { mergeBranches } from "./merge/merge.ts";

const BUDGET = { max_rollouts: 1400, held_back: 0.36 };
const MARK = ".lorimer/demo";

export interface Demo {
  race: RaceResult;
  /** Each is left out if the step before it gave nothing to go on with. */
  merge?: MergeEvent;
  evaluation?: EvalEvent;
  exported?: Exported;
}

/** A workspace with `sim` and the starter tasks. The folder must be new, empty or an earlier demo's. */
export function demoWorkspace(path: string, seed = 0): Promise<Workspace> {
  const dir = resolve(path);
  if (existsSync(dir) && readdirSync(dir).some((name) => name !== ".lorimer") && !existsSync(join(dir, MARK))) {
    throw new InputError(`${dir} is not empty. Name a new folder: lorimer demo DIR.`);
  }
  writeText(join(dir, MARK), "");
  return ensureWorkspace(dir, { solver: { name: "sim" }, seed, budget: BUDGET });
}

/** The whole way, as the four commands would go it. A second run finds everything stored. */
export async function runDemo(setting: Setting, onStep: (command: string) => void = () => {}): Promise<Demo> {
  onStep("evolve --all");
  const race = await evolveAll(setting);
  if (race.accepted === 0) return { race };
  onStep("merge");
  const merge = await mergeBranches(setting);
  if (merge.releases.length === 0) return { race, merge };
  onStep("eval heavy");
  const evaluation = await evaluate(setting, { release: "heavy" });
  onStep("export heavy");
  return { race, merge, evaluation, exported: await exportRelease(setting.workspace, "heavy") };
}
