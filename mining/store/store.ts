import { existsSync, readdirSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { TRIAL_FILES } from "../../kernel/rollout/record.ts";
import { failedTestsIn } from "../../kernel/sandbox/rewards.ts";
import { InputError } from "../../kernel/support/errors.ts";
import { parseJson, readText } from "../../kernel/support/files.ts";
import { type Scoring, scored } from "../../kernel/trial/trial.ts";
import { fieldsOf } from "../trace/loose.ts";
import type { Step } from "../trace/trace.ts";
import { readBundle, readRecord, readTests } from "./bundle.ts";
import { readParts, type Skipped, stepsOfParts } from "./part.ts";
import { isMinable, ownTrialOf, recordOf } from "./result.ts";
import { byName, outcomeOf, type Tests, type TrialSummary } from "./summary.ts";

/** The trials of a workspace: its own under `trials/`, and copies of others' under `imported/`. */
export interface Store {
  /** The workspace's `.lorimer` folder. */
  dir: string;
  scoring: Scoring;
  /**
   * Every whole rollout of an agent, by name, of every split: filter before showing any. Reads no trajectory.
   * Continuations of forks are left out, but for those that `also` names.
   */
  list(also?: ReadonlySet<string>): TrialSummary[];
  /** Empty if the trial left no trajectory. */
  trace(trial: TrialSummary): Step[];
  /** What its tests said, if that was kept. It may quote their source. */
  tests(trial: TrialSummary): Tests | undefined;
}

export function openStore(dir: string, scoring: Scoring = { key: "reward", threshold: 1 }): Store {
  return {
    dir,
    scoring,
    list(also) {
      const imported = bundlePaths(dir)
        .map(readRecord)
        .map((record): TrialSummary => ({ ...record, origin: "imported", outcome: outcomeOf(record, scoring) }));
      const named = new Map([...imported, ...ownTrials(dir, scoring, also)].map((trial) => [trial.name, trial]));
      return [...named.values()].sort(byName);
    },
    trace: (trial) =>
      trial.origin === "imported"
        ? readBundle(bundlePath(dir, trial.id), trial)
        : ownTrace(join(dir, "trials", trial.name)),
    tests: (trial) =>
      trial.origin === "imported"
        ? readTests(bundlePath(dir, trial.id), trial)
        : ownTests(join(dir, "trials", trial.name)),
  };
}

/** The steps of a trial that Lorimer ran, from its folder. */
export function ownTrace(trialDir: string): Step[] {
  const refuse = ({ path, cause }: Skipped): never => {
    throw new InputError(
      `${path}: ${cause}.\nRestore it, or delete ${dirname(dirname(path))} to run that trial again.`,
    );
  };
  return stepsOfParts(readParts([trajectoryIn(trialDir)].filter(existsSync), refuse));
}

export function importedDir(dir: string): string {
  return join(dir, "imported");
}

export function bundlePath(dir: string, id: string): string {
  return join(importedDir(dir), `${id}.json`);
}

/** One for each imported trial. */
export function bundlePaths(dir: string): string[] {
  const names = namesIn(importedDir(dir)).filter((name) => /^[0-9a-f]+\.json$/.test(name));
  return names.map((name) => join(importedDir(dir), name));
}

/** A folder with no result is a rollout that is under way. */
function ownTrials(dir: string, scoring: Scoring, also?: ReadonlySet<string>): TrialSummary[] {
  return namesIn(join(dir, "trials")).flatMap((name): TrialSummary[] => {
    const trialDir = join(dir, "trials", name);
    const path = join(trialDir, "result.json");
    const result = fieldsOf(existsSync(path) ? parseJson(readText(path), path) : undefined);
    const own = ownTrialOf(result, path);
    if (own?.name !== name || !(isMinable(own) || also?.has(name))) return [];
    const traceBytes = statSync(trajectoryIn(trialDir), { throwIfNoEntry: false })?.size ?? 0;
    return [{ ...recordOf(result, name, own), traceBytes, origin: "own", outcome: scored(own, scoring).outcome }];
  });
}

function ownTests(trialDir: string): Tests | undefined {
  const path = join(trialDir, TRIAL_FILES.output);
  const output = existsSync(path) ? readText(path) : undefined;
  return output === undefined ? undefined : { output, failed: failedTestsIn(undefined, output) };
}

function trajectoryIn(trialDir: string): string {
  return join(trialDir, "agent", "trajectory.json");
}

function namesIn(dir: string): string[] {
  return existsSync(dir) ? readdirSync(dir) : [];
}
