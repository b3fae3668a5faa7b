import { existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { checked, readJsonIfWhole } from "../support/files.ts";
import { type Scoring, scored, type Trial, trialSchema } from "./trial.ts";

export const RESULT_FILE = "result.json";

const resultSchema = z.object({ agent_result: z.object({ metadata: z.object({ lorimer: trialSchema }) }) });

/** Every round asks for all the trials, and a file that has not changed is parsed once. */
const parsed = new Map<string, { stamp: string; trial: Trial }>();

/** Gives `undefined` if the trial has not finished, or a power cut took its result. Its journal then resumes it. */
export function readTrial(dir: string, scoring: Scoring): Trial | undefined {
  const path = join(dir, RESULT_FILE);
  const stats = existsSync(path) && statSync(path);
  if (!stats) return undefined;
  const stamp = `${stats.ino} ${stats.size} ${stats.ctimeMs} ${scoring.key} ${scoring.threshold}`;
  const kept = parsed.get(path);
  if (kept?.stamp === stamp) return kept.trial;
  const result = readJsonIfWhole(path, z.unknown());
  if (result === undefined) return undefined;
  const trial = trialIn(result, scoring, path);
  parsed.set(path, { stamp, trial });
  return trial;
}

/** The trial that the contents of a `result.json` hold. */
export function trialIn(result: unknown, scoring: Scoring, source: string): Trial {
  return scored(checked(resultSchema, result, source).agent_result.metadata.lorimer, scoring);
}

export function readTrials(trialsDir: string, scoring: Scoring): Trial[] {
  const names = existsSync(trialsDir) ? readdirSync(trialsDir).sort() : [];
  return names.flatMap((name) => readTrial(join(trialsDir, name), scoring) ?? []);
}
