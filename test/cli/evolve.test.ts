import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { globSync } from "tinyglobby";
import { describe, expect, onTestFinished, test } from "vitest";
import { writeStarterTasks } from "../../sim/write.ts";
import { readLog } from "../../workspace/log.ts";
import { openWorkspace } from "../../workspace/workspace.ts";
import { lorimer, lorimerJson } from "../support/cli.ts";
import { scratchDir } from "../support/lab.ts";
import { inserting } from "../support/mechanisms.ts";
import { startModelServer } from "../support/model-server.ts";

const tasks = scratchDir();
writeStarterTasks(tasks, { perFamily: 1 });
const ONE_TASK = ["-p", tasks, "-i", "count-level-*"];

test("a warm-up that the cap does not cover stops before any module begins", async () => {
  const dir = scratchDir();
  const stopped = await lorimer(dir, [
    "evolve",
    "loop",
    "-m",
    "sim",
    "-p",
    tasks,
    "--warm-up",
    "1",
    "--max-rollouts",
    "60",
  ]);
  expect(stopped).toMatchObject({ exitCode: 3, stderr: expect.stringContaining("no round of warm-up") });
  // No module has begun, so the warm-up is still to be had.
  const again = await lorimer(dir, ["evolve", "observation", "--warm-up", "1"]);
  expect(again).toMatchObject({ exitCode: 3, stderr: expect.stringContaining("no round of warm-up") });
});

test("a trial with no agent is not replayed as if it had done nothing", async () => {
  const dir = scratchDir();
  const { results } = await lorimerJson(dir, ["run", "-a", "nop", ...ONE_TASK]);
  expect(await lorimer(dir, ["replay", results[0].name])).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining("no steps"),
  });
});

describe("gate", () => {
  async function workspaceWith(edit: Record<string, string>) {
    const dir = scratchDir();
    await lorimer(dir, ["init", "-m", "sim", "-p", tasks]);
    for (const [path, text] of Object.entries(edit)) writeFileSync(join(dir, "harness", path), text);
    return { dir, repository: (await openWorkspace(dir)).repository };
  }

  test("commits an edit that helps, with its evidence", async () => {
    const { dir, repository } = await workspaceWith({});
    const quitting = inserting("loop", "quit", 'hooks: { stepEnd: () => ({ type: "stop", reason: "tired" }) }');
    await repository.commit("main", quitting, "Give up at once");
    rmSync(join(repository.dir, "loop/quit.ts"));
    const result = await lorimerJson(dir, ["gate", "loop", "--title", "Keep going", "--allowance", "100"]);
    expect(result).toMatchObject({ exitCode: 0, accepted: true, failedGate: null });
    expect(await repository.git().raw("log", "-1", "module/loop")).toMatch(
      /Keep going.*reaches \d+ of \d+ trials.*Simulated/s,
    );
    expect(await repository.uncommitted()).toEqual({});
  });

  test.each([
    ["live", inserting("observation", "idle", "hooks: { afterTool: () => undefined }"), /never fires: 16 trials/],
    ["static", { "contract.ts": "export {};\n" }, /contract.ts/],
  ])("the %s gate stops a bad edit, which stays uncommitted", async (failedGate, edit, reason) => {
    const { dir, repository } = await workspaceWith(edit);
    const result = await lorimerJson(dir, ["gate", "observation"]);
    expect(result).toMatchObject({ exitCode: 1, accepted: false, failedGate });
    expect(result.reasons.join()).toMatch(reason);
    expect(await repository.headOf("module/observation")).toBe(await repository.headOf("main"));
    expect(await repository.uncommitted()).toEqual(edit);
  });
});

describe("with a model over HTTP", () => {
  const KEY = "sk-test-0123456789abcdef";

  async function workspaceFor(script: Parameters<typeof startModelServer>[0], settings = "") {
    const [server, dir] = [await startModelServer(script), scratchDir()];
    onTestFinished(() => server.close());
    const solver = `name = "local/m"\nbase_url = "${server.url}"\napi_key_env = "MY_KEY"\nmax_retries = 0\n${settings}`;
    writeFileSync(join(dir, "lorimer.toml"), `sandbox = "embedded"\n[solver]\n${solver}`);
    return { server, dir };
  }

  test("an outage is unscored and exits with 3; the same command resumes; the key is stored nowhere", async () => {
    let isDown = true;
    const { dir } = await workspaceFor(({ messages }) => {
      if (isDown && messages.length > 2) return { status: 503, body: { error: { message: `Down, ${KEY}` } } };
      return {
        calls: [messages.length > 2 ? { name: "task_complete", args: {} } : { name: "bash", args: { command: "env" } }],
      };
    });
    const stopped = await lorimerJson(dir, ["run", ...ONE_TASK], { MY_KEY: KEY });
    expect(stopped).toMatchObject({ exitCode: 3, passed: 0, failed: 0, unscored: 1 });
    expect(stopped.stderr).toMatch(/Estimated cost.*Default cap: 10M tokens/s);
    const stored = globSync("**", { cwd: dir, dot: true, absolute: true }).map((path) => readFileSync(path, "utf8"));
    expect([...stored, stopped.stderr].join()).not.toContain(KEY);
    isDown = false;
    expect(await lorimerJson(dir, ["run", ...ONE_TASK], { MY_KEY: KEY })).toMatchObject({
      exitCode: 0,
      failed: 1,
      unscored: 0,
    });
  });

  test("a reviewer that times out is no pass, and no judgement on the edit", async () => {
    const { dir } = await workspaceFor(() => ({ fault: "hang" }), "timeout_seconds = 0.2");
    await lorimer(dir, ["init", "-p", tasks]);
    const edit = inserting("observation", "loud", "hooks: { afterTool: ({ text }) => text.toUpperCase() }");
    for (const [path, text] of Object.entries(edit)) writeFileSync(join(dir, "harness", path), text);
    const result = await lorimerJson(dir, ["gate", "observation"], { MY_KEY: KEY });
    expect(result).toMatchObject({ exitCode: 3, accepted: false, failedGate: "review" });
    const workspace = await openWorkspace(dir);
    expect(readLog(workspace)).toEqual([]);
    expect(await workspace.repository.resolve("module/observation")).toBeUndefined();
  });

  test("a dollar cap is hard, and needs a price", async () => {
    const endless = () => ({ calls: [{ name: "bash", args: { command: "seq 500" } }] });
    const unpriced = await workspaceFor(endless);
    const refused = await lorimer(unpriced.dir, ["run", ...ONE_TASK, "--max-usd", "1"], { MY_KEY: KEY });
    expect(refused).toMatchObject({ exitCode: 2, stderr: expect.stringContaining("No price is known") });
    expect(unpriced.server.requests).toEqual([]);
    const priced = await workspaceFor(endless, "price = { input = 10, output = 10 }");
    const { exitCode, spent } = await lorimerJson(priced.dir, ["run", ...ONE_TASK, "-k", "4", "--max-usd", "1"], {
      MY_KEY: KEY,
    });
    expect(exitCode).toBe(3);
    expect(spent.usd).toBeGreaterThan(0.5);
    expect(spent.usd).toBeLessThanOrEqual(1);
  });

  test("a paid model does not train on the starter tasks unasked", async () => {
    const dir = scratchDir();
    await lorimer(dir, ["init", "-m", "sim"]);
    const refused = await lorimer(dir, ["evolve", "loop", "-m", "openai/gpt-5-mini"]);
    expect(refused).toMatchObject({ exitCode: 2, stderr: expect.stringContaining("-p starter") });
    expect(existsSync(join(dir, ".lorimer/trials"))).toBe(false);
  });
});
