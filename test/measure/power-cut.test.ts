import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { journalPath } from "../../kernel/driver/journal.ts";
import { closeJob, markJobOpen } from "../../kernel/trial/job.ts";
import { readTrials } from "../../kernel/trial/read.ts";
import { Budget } from "../../measure/budget.ts";
import { remembering } from "../../measure/remember.ts";
import { taskOf } from "../kernel/task/fixture.ts";
import { commandsModel, scratchDir, testLab } from "../support/lab.ts";
import { baselineWith, inserting } from "../support/mechanisms.ts";

const [task, base] = [taskOf(), baselineWith()];
const SCORING = { key: "reward", threshold: 1 };

async function finished() {
  const [model, dir] = [commandsModel("echo 4 > part", "echo $(cat part)2 > answer"), scratchDir()];
  const lab = testLab(model, { dir });
  const trial = await lab.trial(base, task, "1");
  return { model, dir, lab, trial, trialDir: lab.dirOf(trial) };
}

describe.each<[string, (bytes: Buffer) => Buffer]>([
  ["empty", () => Buffer.alloc(0)],
  ["cut", (bytes) => bytes.subarray(0, bytes.length >> 1)],
  ["zeroed", (bytes) => bytes.fill(0)],
  ["zeroed in the middle", (bytes) => bytes.fill(0, bytes.length >> 2, bytes.length >> 1)],
])("a file that is %s", (_, change) => {
  const damage = (path: string) => writeFileSync(path, change(readFileSync(path)));

  test("a result is made again from the journal, and so is the job's", async () => {
    const { model, dir, trialDir } = await finished();
    const [trialsDir, calls] = [join(dir, "trials"), model.requests.length];
    const close = () => [markJobOpen(trialsDir), closeJob(trialsDir, SCORING)];
    close();
    for (const folder of [trialDir, trialsDir]) damage(join(folder, "result.json"));
    expect(readTrials(trialsDir, SCORING)).toEqual([]);
    expect(await testLab(model, { dir }).trial(base, task, "1")).toMatchObject({ outcome: "passed" });
    close();
    expect(JSON.parse(readFileSync(join(trialsDir, "result.json"), "utf8")).n_total_trials).toBe(1);
    expect(model.requests).toHaveLength(calls);
  });

  test("a journal serves as far as it is whole", async () => {
    const { model, dir, lab, trial, trialDir } = await finished();
    damage(journalPath(trialDir));
    const idle = baselineWith(inserting("context", "idle", "hooks: { stepStart: () => undefined }"));
    expect(await lab.renew(trial, task, idle, "r")).toMatchObject({ outcome: "passed", harness: idle.hash });
    damage(join(trialDir, "result.json"));
    expect(await testLab(model, { dir }).trial(base, task, "1")).toMatchObject({
      outcome: "passed",
      steps: trial.steps,
    });
  });

  test("a kept reply is asked for again", async () => {
    const [model, dir] = [commandsModel(), scratchDir()];
    const ask = () => remembering(model, dir).complete({ messages: [], tools: [], seed: 0 });
    const first = await ask();
    damage(join(dir, readdirSync(dir)[0]));
    expect([await ask(), await ask(), model.requests.length]).toEqual([first, first, 2]);
  });
});

test("a call whose end was zeroed counts at its worst, and the lines after it count too", async () => {
  const { dir, lab } = await finished();
  const path = join(dir, "spend.jsonl");
  writeFileSync(
    path,
    readFileSync(path, "utf8").replace(/.*"call".*\n/, (line) => "\0".repeat(line.length)),
  );
  const { spent } = new Budget(path);
  expect(spent.tokens).toBeGreaterThan(lab.budget.spent.tokens / 2);
  expect(spent.tokens + spent.unanswered.tokens).toBeGreaterThan(lab.budget.spent.tokens);
});
