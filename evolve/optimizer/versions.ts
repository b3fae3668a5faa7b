import { existsSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { harnessOf } from "../../kernel/harness/harness.ts";
import type { Model } from "../../kernel/model/model.ts";
import { InputError } from "../../kernel/support/errors.ts";
import { readJson, writeJson } from "../../kernel/support/files.ts";
import { commitOptimizer, type Optimizer, optimizerProblems, partOf, readOptimizer, stockOptimizer } from "./folder.ts";
import { type RoundReport, reviseOptimizer } from "./revise.ts";

export interface OptimizerRound {
  /** The optimizer's git repository. */
  dir: string;
  /** Where the workspace keeps the version that each round began with. */
  versionsDir: string;
  /** Such as `observation-3`. */
  round: string;
}

const versionSchema = z.object({ format: z.literal(1), files: z.record(z.string(), z.string()) });

/** The latest version that got through a round. */
const SOUND = "sound";

/** The version for a round. A resumed round gets the one that it began with, even if it has been revised since. */
export async function optimizerFor({ dir, versionsDir, round }: OptimizerRound): Promise<Optimizer> {
  const optimizer = recall(versionsDir, round) ?? readOptimizer(dir) ?? stockOptimizer();
  const [problem] = await optimizerProblems(optimizer);
  if (problem) throw new InputError(`The optimizer in ${dir} cannot be used. ${problem}`);
  remember(versionsDir, round, optimizer);
  return optimizer;
}

/** Ends a round: rolls the optimizer back if it broke, else lets it revise itself. Says what changed, if anything did. */
export async function evolveOptimizer(
  place: OptimizerRound,
  model: Model,
  report: RoundReport,
): Promise<string | undefined> {
  const { dir, versionsDir, round } = place;
  const used = await optimizerFor(place);
  const found = readOptimizer(dir);
  await commitOptimizer(dir, found ?? used, found ? "Keep the changes made by hand" : "Start from the stock optimizer");
  // It was changed during the round, by hand or by this same step before a kill. Neither should be overwritten.
  if (found && found.hash !== used.hash) return undefined;

  const sound = recall(versionsDir, SOUND);
  const isUntried = sound !== undefined && sound.hash !== used.hash;
  const fault =
    report.crashes[0] ?? (isUntried && report.verdicts.length === 0 ? "No candidate submitted an edit." : "");
  if (fault) {
    await commitOptimizer(dir, isUntried ? sound : partOf(used, ".md"), `Roll back after ${round}\n\n${fault}`);
    return `The optimizer was rolled back: ${fault}`;
  }
  remember(versionsDir, SOUND, used);
  const revision = await reviseOptimizer(model, used, report);
  if (revision) await commitOptimizer(dir, revision.optimizer, `Revise after ${round}\n\n${revision.why}`);
  return revision && `The optimizer revised itself: ${revision.why}`;
}

function recall(versionsDir: string, name: string): Optimizer | undefined {
  const path = join(versionsDir, `${name}.json`);
  return existsSync(path) ? harnessOf(readJson(path, versionSchema).files) : undefined;
}

function remember(versionsDir: string, name: string, { files }: Optimizer): void {
  writeJson(join(versionsDir, `${name}.json`), { format: 1, files });
}
