import { expect, test } from "vitest";
import { findManifest, writeManifest } from "../../corpus/manifest.ts";
import { baselineHarness } from "../../kernel/harness/harness.ts";
import { NO_USAGE } from "../../kernel/model/model.ts";
import { recordWriter } from "../../kernel/support/files.ts";
import type { Task } from "../../kernel/task/task.ts";
import { minedTasks } from "../../mining/store/mined.ts";
import { headlineOf } from "../../report/data/headline.ts";
import { batchesOf } from "../../report/data/names.ts";
import { gatherReport } from "../../report/data/report.ts";
import { spendPath } from "../../workspace/caps.ts";
import { withLab } from "../../workspace/lab.ts";
import { importJobs } from "../../workspace/mine.ts";
import { ensureWorkspace } from "../../workspace/workspace.ts";
import { CLEAN, writeJob } from "../mining/fixtures.ts";
import { scratchDir, starterTasks } from "../support/lab.ts";
import { evolvedWorkspace, importedWorkspace, jobOf, logEdit, logEval } from "./fixture.ts";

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
    "tools-1 accepted",
    "context-1 rejected",
    "loop-2 pruned",
  ]);
  expect(evaluations[0]?.tag).toBe("v1-heavy");
  expect(progress.at(-1)).toMatchObject({ stage: "held-out", spent: 12.5, passRate: { low: 0.45, high: 0.75 } });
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
