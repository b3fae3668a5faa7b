import { gunzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { findManifest, writeManifest } from "../../corpus/manifest.ts";
import { describeBar, GROUNDS } from "../../gates/benefit/describe.ts";
import { baselineHarness } from "../../kernel/harness/harness.ts";
import { NO_USAGE } from "../../kernel/model/model.ts";
import { sum } from "../../kernel/support/collections.ts";
import { recordWriter } from "../../kernel/support/files.ts";
import type { Task } from "../../kernel/task/task.ts";
import { minedTasks } from "../../mining/store/mined.ts";
import { taskKey } from "../../mining/store/summary.ts";
import { headlineOf } from "../../report/data/headline.ts";
import { batchesOf } from "../../report/data/names.ts";
import { gatherReport } from "../../report/data/report.ts";
import { packTrials, transcriptJson } from "../../report/data/transcripts.ts";
import { statusOf } from "../../report/status.ts";
import { spendPath } from "../../workspace/caps.ts";
import { withLab } from "../../workspace/lab.ts";
import { importJobs, readTrace } from "../../workspace/mine.ts";
import { ensureWorkspace } from "../../workspace/workspace.ts";
import { CLEAN, writeJob } from "../mining/fixtures.ts";
import { scratchDir, starterTasks } from "../support/lab.ts";
import {
  evolvedWorkspace,
  HUMANEVAL,
  importedWorkspace,
  jobOf,
  logEdit,
  logEval,
  putUnderTest,
  SCORE,
} from "./fixture.ts";

test("a test task is nowhere before eval, and no held-out step is ever shown", async () => {
  const { workspace, release } = await evolvedWorkspace();
  const before = await gatherReport(workspace);
  expect(JSON.stringify(before)).toContain("secret of sorting");
  expect(JSON.stringify(before)).not.toMatch(/packing|secret of parsing|parsing is stuck/);
  expect(before).toMatchObject({ sealed: 3, trials: { trials: 6, passed: 2 } });

  logEval(workspace, release, undefined, { sealed: false });
  expect((await gatherReport(workspace)).sealed).toBe(3);

  logEval(workspace, release);
  const after = await gatherReport(workspace);
  expect(after.grid.tasks).toContainEqual({ name: "packing", split: "test", cells: [[0, 1, 2, 0]] });
  expect(JSON.stringify(after)).not.toMatch(/secret of pa|ing is stuck(?<!sorting is stuck)/);
  expect([...minedTasks(workspace.stateDir)]).toEqual(["sorting"]);
});

test("a task that the mix left out is as sealed as its family", async () => {
  const workspace = await importedWorkspace();
  const excluded = [{ name: "packing-more", family: "packing", stage: "mix", reason: "Left out." }];
  writeManifest(workspace.stateDir, { ...findManifest(workspace.stateDir), excluded });
  await importJobs(workspace, [jobOf(["packing-more"])]);
  expect(JSON.stringify(await gatherReport(workspace))).not.toContain("packing");
});

test("tasks whose traces it read can no longer be sealed", async () => {
  const workspace = await importedWorkspace({ split: false });
  expect((await gatherReport(workspace)).traces).toMatchObject({ read: 9, unsplit: 3 });
  expect(minedTasks(workspace.stateDir).size).toBe(3);
});

test("only the latest evaluation's interval says better", async () => {
  const { workspace, release } = await evolvedWorkspace();
  const answer = async () => headlineOf(await gatherReport(workspace)).answer;
  expect(await answer()).toBe("Not tested yet");
  const cases = [
    [{ mean: 0.2, low: 0.001, high: 0.4 }, "Yes, it is better"],
    [{ mean: 0.3, low: 0, high: 0.6 }, "Not proven"],
    [{ mean: -0.2, low: -0.3, high: -0.1 }, "No, it is worse"],
  ] as const;
  for (const [interval, expected] of cases) {
    logEval(workspace, release, interval);
    expect(await answer()).toBe(expected);
  }
  const [open, shown] = [cases[1][0], cases[0][0]];
  const claims = [
    [{ onTheseTasks: shown }, "Better on these tasks"],
    [{ onTheseTasks: open, cheaper: true }, "Cheaper, at no clear loss"],
    [{ onTheseTasks: shown, verdict: "withheld" }, "No verdict"],
  ] as const;
  for (const [more, expected] of claims) {
    logEval(workspace, release, open, more);
    expect(await answer()).toBe(expected);
  }
});

test("an edit has its last verdict, and is in a release only if its files are", async () => {
  const { workspace, release } = await evolvedWorkspace();
  await logEdit(workspace, "loop-2", "accepted");
  await logEdit(workspace, "loop-2", "pruned");
  logEval(workspace, release);
  const { edits, evaluations, progress } = await gatherReport(workspace);
  expect(edits.map(({ id, verdict, releases }) => [id, verdict, ...releases].join(" "))).toEqual([
    "loop-1 accepted v1-heavy",
    "tools-1 dropped",
    "context-1 rejected",
    "loop-2 pruned",
  ]);
  expect(edits[1]?.why).toBe(
    "Accepted, and then left out by merge: without it, the harness costs less at no clear loss.",
  );
  expect(evaluations[0]?.tag).toBe("v1-heavy");
  expect(progress.at(-1)).toMatchObject({ stage: "held-out", spent: 12.5, passRate: { low: 0.45, high: 0.75 } });
});

test("an edit says why it has its verdict, and the edits are those that status counts", async () => {
  const { workspace } = await evolvedWorkspace();
  const reasons = [`undecided: ${GROUNDS.unproven}`, ...describeBar("unproven", { chanceOfGain: 0.88, pairs: 9 })];
  const gates = [{ gate: "benefit", passed: false, reasons }];
  await logEdit(workspace, "loop-2", "rejected", undefined, undefined, { verdict: "undecided", gates });
  putUnderTest(workspace, "loop-3");
  const { edits } = await gatherReport(workspace);
  expect(edits[3]?.why).toMatch(/^Not enough evidence. Chance of a gain 88%: short of 95%, and .* the risk.$/);
  const { modules } = await statusOf(workspace);
  const counted = sum(modules.map((row) => row.accepted + row.rejected + row.undecided + row.pruned + row.pending));
  expect([edits.length, counted]).toEqual([5, 5]);
});

test("the answer is of the search's own latest evaluation, and names what was measured on what", async () => {
  const { workspace, release } = await evolvedWorkspace();
  const detail = async () => headlineOf(await gatherReport(workspace)).detail;
  const score = { ...SCORE, passRate: 0.1 };
  const folder = { release: { name: "/home/someone/gepa/best", harness: "elsewhere", score } };
  logEval(workspace, release, undefined, folder);
  expect(await detail()).toMatch(/^With the harness in gepa\/best, the pass rate fell from 40% to 10% on 20 tasks/);

  logEval(workspace, release, undefined, HUMANEVAL);
  logEval(workspace, release, undefined, { ...HUMANEVAL, ...folder });
  logEval(workspace, release, { mean: 0.1, low: 0, high: 0.2 }, { model: "p/other" });
  expect(await detail()).toBe(
    "With the evolved harness (v1-heavy), the pass rate rose from 40% to 60% on 164 humaneval tasks that the search never saw.",
  );

  const byFamily = ["regex-log", "chess-2"].map((family) => ({ family, tasks: 1, base: 0, release: 0 }));
  const base = { name: "base", harness: release, score };
  logEval(workspace, release, undefined, {
    sealed: false,
    byFamily,
    base,
    release: { name: "loop", harness: "later", score },
  });
  expect(await detail()).toMatch(
    /^With the loop branch in place of release v1-heavy, .* stayed at 10% on 20 outside tasks/,
  );
});

test("a file holds only trials that may be shown, whole and without their secrets", async () => {
  const { workspace, release } = await evolvedWorkspace();
  logEval(workspace, release);
  const packed = packTrials(workspace, await gatherReport(workspace));
  expect(packed.map(([name]) => name).sort()).toEqual(["sorting__0", "sorting__1", "sorting__2"]);
  const { steps, tests } = JSON.parse(
    gunzipSync(Buffer.from(new Map(packed).get("sorting__1") ?? "", "base64")).toString(),
  );
  expect([steps.length, tests.output]).toEqual([8, expect.stringContaining("the tests of sorting")]);

  const trace = readTrace(workspace, "sorting__1");
  const leaky = transcriptJson({ ...trace, tests: { output: "API_KEY=hunter2hunter2", failed: [] } });
  expect(JSON.parse(leaky).tests.output).toBe("API_KEY=[secret]");
});

test("a pass rate is a mean over tasks, and leaves unscored trials out", async () => {
  const workspace = await ensureWorkspace(scratchDir());
  const rewards = { often: [1, 1, 1, 1, 1, 1], once: [0, undefined] };
  const trials = Object.entries(rewards).flatMap(([task, all]) =>
    all.map((reward) => ({ task, reward, steps: CLEAN })),
  );
  await importJobs(workspace, [writeJob(trials)]);
  const [column] = (await gatherReport(workspace)).grid.columns;
  expect(column).toMatchObject({ passed: 6, failed: 1, unscored: 1, passRate: { mean: 0.5, low: 0, high: 1 } });
});

test("the workspace's own trials are labelled, and those that measure an edit are counted but not read", async () => {
  const [workspace, tasks] = [
    await ensureWorkspace(scratchDir(), { solver: { name: "sim" } }),
    starterTasks({ perFamily: 1 }),
  ];
  const [plain, gated] = tasks as [Task, Task];
  const harness = baselineHarness();
  await withLab(workspace, { tasks }, (lab) =>
    Promise.all([
      lab.trial(harness, plain, "1"),
      lab.trial(harness, plain, "2"),
      lab.trial(harness, gated, "recording 1"),
    ]),
  );
  expect(await gatherReport(workspace)).toMatchObject({
    simulated: true,
    spent: { rollouts: 3 },
    grid: { columns: [{ name: "base", trials: 3, tasks: 2, simulated: true }] },
    traces: { read: 2, simulated: true },
  });
  const { readable } = (await gatherReport(workspace)).grid;
  expect(readable.map(({ task }) => task)).toEqual([plain.name, plain.name].map(taskKey));
});

test("a free solver's rollouts are costed in tokens, though the proposer is paid in dollars", async () => {
  const workspace = await ensureWorkspace(scratchDir());
  const call = (role: string, usd: number) => ({ type: "call", role, usage: { ...NO_USAGE, inputTokens: 9, usd } });
  recordWriter(spendPath(workspace))(call("solver", 0), call("proposer", 2));
  expect((await gatherReport(workspace)).units).toEqual({ spend: "usd", rollout: "tokens" });
});

test("of many trials it counts all, and reads a sample", async () => {
  const workspace = await ensureWorkspace(scratchDir());
  await importJobs(workspace, [writeJob(Array.from({ length: 600 }, (_, n) => ({ task: `t${n % 120}`, reward: 1 })))]);
  expect(await gatherReport(workspace)).toMatchObject({
    trials: { passed: 600 },
    traces: { read: 500, readable: 600 },
  });
});

test("a batch that several modules share is one round", () => {
  const round = (module, trials) => ({ type: "round", module, round: 1, trials });
  const events = [round("loop", ["a"]), round("tools", ["a"]), round("context", ["b"])];
  expect([...batchesOf(events).values()]).toEqual(["2 modules, round 1", "context, round 1"]);
});
