import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { InputError } from "../../kernel/support/errors.ts";
import { parseJson, readRecords, readText } from "../../kernel/support/files.ts";
import { type Scoring, scored } from "../../kernel/trial/trial.ts";
import { fieldsOf } from "../trace/loose.ts";
import type { Step } from "../trace/trace.ts";
import { readBundle, readPart, stepsOfParts } from "./bundle.ts";
import { isMinable, ownTrialOf, recordOf } from "./result.ts";
import { outcomeOf, recordSchema, type TrialRecord, type TrialSummary } from "./summary.ts";

/** The trials of a workspace: its own under `trials/`, and copies of others' under `imported/`. */
export interface Store {
  /** The workspace's `.lorimer` folder. */
  dir: string;
  scoring: Scoring;
  /** Every whole rollout of an agent, by name, of every split: filter before showing any. Reads no trajectory. */
  list(): TrialSummary[];
  /** Empty if the trial left no trajectory. */
  trace(trial: TrialSummary): Step[];
}

export function openStore(dir: string, scoring: Scoring = { key: "reward", threshold: 1 }): Store {
  return {
    dir,
    scoring,
    list() {
      const imported = importedRecords(dir).map(
        (record): TrialSummary => ({ ...record, origin: "imported", outcome: outcomeOf(record, scoring) }),
      );
      const byName = new Map([...imported, ...ownTrials(dir, scoring)].map((trial) => [trial.name, trial]));
      return [...byName.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
    },
    trace(trial) {
      if (trial.origin === "imported") return trial.hasTrace ? importedSteps(dir, trial) : [];
      return stepsOfParts([readPart(join(dir, "trials", trial.name, "agent", "trajectory.json"), () => {})]);
    },
  };
}

export function catalogPath(dir: string): string {
  return join(dir, "imported", "trials.jsonl");
}

export function bundlePath(dir: string, record: TrialRecord): string {
  return join(dir, "imported", `${record.id}.json`);
}

/** A trial whose trajectory was mended and imported again has two lines, and the later one counts. */
export function importedRecords(dir: string): TrialRecord[] {
  return [...new Map(readRecords(catalogPath(dir), recordSchema).map((record) => [record.id, record])).values()];
}

function importedSteps(dir: string, trial: TrialSummary): Step[] {
  const path = bundlePath(dir, trial);
  if (!existsSync(path)) throw new InputError(`${path} is missing. Import the job of ${trial.name} again.`);
  return readBundle(path);
}

/** A folder with no result is a rollout that is under way. */
function ownTrials(dir: string, scoring: Scoring): TrialSummary[] {
  const trials = join(dir, "trials");
  return (existsSync(trials) ? readdirSync(trials) : []).flatMap((name): TrialSummary[] => {
    const path = join(trials, name, "result.json");
    const result = fieldsOf(existsSync(path) ? parseJson(readText(path), path) : undefined);
    const own = ownTrialOf(result);
    if (own?.name !== name || !isMinable(own)) return [];
    return [{ ...recordOf(result, name, own), origin: "own", outcome: scored(own, scoring).outcome }];
  });
}
