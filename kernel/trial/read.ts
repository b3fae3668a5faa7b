import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { checked, readJson } from "../support/files.ts";
import { type Scoring, scored, type Trial, trialSchema } from "./trial.ts";

export const RESULT_FILE = "result.json";

const resultSchema = z.object({ agent_result: z.object({ metadata: z.object({ lorimer: trialSchema }) }) });

/** Gives `undefined` if the trial has not finished. */
export function readTrial(dir: string, scoring: Scoring): Trial | undefined {
  const path = join(dir, RESULT_FILE);
  return existsSync(path) ? trialIn(readJson(path, z.unknown()), scoring, path) : undefined;
}

/** The trial that the contents of a `result.json` hold. */
export function trialIn(result: unknown, scoring: Scoring, source: string): Trial {
  return scored(checked(resultSchema, result, source).agent_result.metadata.lorimer, scoring);
}

export function readTrials(trialsDir: string, scoring: Scoring): Trial[] {
  const names = existsSync(trialsDir) ? readdirSync(trialsDir).sort() : [];
  return names.flatMap((name) => readTrial(join(trialsDir, name), scoring) ?? []);
}
