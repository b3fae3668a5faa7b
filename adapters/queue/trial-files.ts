import { existsSync, readFileSync, rmSync } from "node:fs";
import { join, relative } from "node:path";
import { journalPath } from "../../kernel/driver/journal.ts";
import type { Job } from "../../kernel/rollout/job.ts";
import { storeResult, TRIAL_FILES } from "../../kernel/rollout/record.ts";
import { appendLines, flush, parseJson, writeText } from "../../kernel/support/files.ts";
import { RESULT_FILE, readTrial, trialIn } from "../../kernel/trial/read.ts";
import type { Trial } from "../../kernel/trial/trial.ts";
import type { Files, Question } from "./protocol.ts";

/** What lets a worker pick a job up where it stopped. */
export function progressOf(job: Job, trialsDir: string): Files {
  return readFiles(trialsDir, [...journalsOf(job), ...job.arms.map(({ name }) => join(name, RESULT_FILE))]);
}

/** What a worker sends back. The journals have gone ahead. */
export function resultsOf({ arms }: Job, trialsDir: string): Files {
  const names = [...Object.values(TRIAL_FILES), RESULT_FILE];
  return readFiles(
    trialsDir,
    arms.flatMap(({ name }) => names.map((file) => join(name, file))),
  );
}

export function storeJournal(
  job: Job,
  trialsDir: string,
  { path, change, text }: Question & { type: "journal" },
): void {
  if (!journalsOf(job).includes(path)) throw new Error(`${path} is not a journal of this job.`);
  const target = join(trialsDir, path);
  if (change === "append") appendLines(target, text);
  else if (text) writeText(target, text);
  else rmSync(target, { force: true });
}

/** Stores the files that a trial can have, and no others. An arm that already has a score keeps it. */
export function storeResults(job: Job, trialsDir: string, files: Files): Trial[] {
  for (const path of journalsOf(job)) if (existsSync(join(trialsDir, path))) flush(join(trialsDir, path));
  return job.arms.map(({ name }) => {
    const dir = join(trialsDir, name);
    const stored = readTrial(dir, job.scoring);
    if (stored && stored.outcome !== "unscored") return stored;
    const source = `The worker's ${join(name, RESULT_FILE)}`;
    const result = parseJson(files[join(name, RESULT_FILE)] ?? "", source);
    const trial = trialIn(result, job.scoring, source);
    if (trial.name !== name) throw new Error(`${source} is of another trial.`);
    for (const file of Object.values(TRIAL_FILES)) {
      const text = files[join(name, file)];
      if (text !== undefined) writeText(join(dir, file), text);
    }
    storeResult(result as object, trial, job.task, dir);
    return trial;
  });
}

function journalsOf({ arms, task }: Job): string[] {
  return arms.flatMap((arm) => task.stages.map(({ name }) => journalPath(arm.name, name)));
}

function readFiles(dir: string, paths: readonly string[]): Files {
  const present = paths.map((path) => join(dir, path)).filter((path) => existsSync(path));
  return Object.fromEntries(present.map((path) => [relative(dir, path), readFileSync(path, "utf8")]));
}
