import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { baselineHarness } from "../../kernel/harness/harness.ts";
import { promote } from "../../release/promote.ts";
import { statusOf } from "../../report/status.ts";
import { withLab } from "../../workspace/lab.ts";
import { withLock } from "../../workspace/lock.ts";
import { importJobs } from "../../workspace/mine.ts";
import { splitsOf } from "../../workspace/tasks.ts";
import { ensureWorkspace, findHarness, openWorkspace } from "../../workspace/workspace.ts";
import { lorimer } from "../support/cli.ts";
import { scratchDir } from "../support/lab.ts";
import { unpacked } from "./sample.ts";

test("while one command works, no other writes, not even a cap or a split, and any may read", async () => {
  const workspace = await openWorkspace(unpacked(), { budget: { max_usd: 1 } });
  rmSync(join(workspace.stateDir, "splits.json"));
  await withLock(workspace, async () => {
    const writers = [
      () => withLab(workspace, { tasks: [] }, async () => {}),
      () => splitsOf(workspace, { path: join(workspace.dir, "tasks") }),
      () => importJobs(workspace, [workspace.trialsDir]),
      () => promote(workspace, "heavy"),
    ];
    for (const write of writers) await expect(write).rejects.toThrow(`Process ${process.pid} is working`);
    expect(await statusOf(await openWorkspace(workspace.dir))).toMatchObject({
      splits: undefined,
      caps: { usd: undefined },
    });
  });
});

test("of two commands that make one workspace at once, one does and the other is told so", async () => {
  const dir = scratchDir();
  const [first, second] = await Promise.allSettled([
    ensureWorkspace(dir, { seed: 1 }),
    ensureWorkspace(dir, { seed: 2 }),
  ]);
  expect([first, second]).toMatchObject([
    { status: "fulfilled" },
    { reason: { message: expect.stringContaining("is working") } },
  ]);
  const workspace = await openWorkspace(dir);
  expect([workspace.config.seed, await findHarness(workspace)]).toEqual([1, baselineHarness()]);
});

test("merge says that an uncommitted edit takes no part, and promote waits for it; both leave it alone", async () => {
  const workspace = await openWorkspace(unpacked());
  const { repository } = workspace;
  const [path, refs] = [join(repository.dir, "context/prompt.ts"), await repository.git().raw("show-ref")];
  writeFileSync(path, "// Half written");
  expect(await lorimer(workspace.dir, ["merge", "--allowance", "30"])).toMatchObject({
    exitCode: 0,
    stderr: expect.stringMatching(/uncommitted changes to context\/prompt.ts.*take no part/),
  });
  await expect(promote(workspace, "heavy")).rejects.toThrow("has uncommitted changes");
  expect([readFileSync(path, "utf8"), await repository.git().raw("show-ref")]).toEqual(["// Half written", refs]);
});
