import { expect, onTestFinished, test } from "vitest";
import { connectModel } from "../../../adapters/model/connect.ts";
import { embeddedSandbox } from "../../../adapters/sandbox/embedded/provider.ts";
import { catalogSource } from "../../../evolve/catalog/edits.ts";
import { baselineHarness } from "../../../kernel/harness/harness.ts";
import type { Model } from "../../../kernel/model/model.ts";
import { InfrastructureError } from "../../../kernel/support/errors.ts";
import { commandsModel, scratchDir, testLab } from "../../support/lab.ts";
import { baselineWith } from "../../support/mechanisms.ts";
import { type ScriptedReply, startModelServer } from "../../support/model-server.ts";
import { EMBEDDED, taskOf } from "../task/fixture.ts";

const base = baselineHarness();
const SOLVE = "echo 42 > answer";
const DONE = { calls: [{ name: "task_complete", args: {} }] };

async function serverOf(script: (index: number) => ScriptedReply, pages = {}) {
  const server = await startModelServer(({ index }) => script(index), pages);
  onTestFinished(server.close);
  return server;
}

test("a sandbox that cannot open leaves the trial unscored, not failed, and costs nothing", async () => {
  const open = () => Promise.reject(new InfrastructureError("SandboxBuildFailedError", "no network"));
  const model = commandsModel(SOLVE);
  const trial = await testLab(model, { sandbox: { ...embeddedSandbox(), open } }).trial(base, taskOf(), "1");
  expect(trial).toMatchObject({ outcome: "unscored", fault: { kind: "SandboxBuildFailedError" } });
  expect([trial.rewards, model.requests]).toEqual([undefined, []]);
});

test("a call that hangs past the deadline leaves its trial unscored, does not stop the run, and is resumed", async () => {
  const replies: ScriptedReply[] = [{ calls: [{ name: "bash", args: { command: SOLVE } }] }, { fault: "hang" }];
  const server = await serverOf((index) => replies[index] ?? DONE);
  const [model, dir] = [await connectModel(server.settings), scratchDir()];
  await testLab(commandsModel(SOLVE)).trial(base, taskOf(), "warms the sandbox up");
  const task = taskOf({ "task.toml": `${EMBEDDED}[agent]\ntimeout_sec = 1.5` });
  const lab = testLab(model, { dir });
  expect(await lab.trial(base, task, "1")).toMatchObject({ outcome: "unscored", fault: { kind: "ReplyOverdueError" } });
  // Nobody knows what the call cost, so the most that it could have counts against a cap.
  const tight = testLab(model, { dir, caps: { tokens: 15_000 } });
  await expect(tight.trial(base, task, "1")).rejects.toThrow(/calls with no answer/);
  expect((await testLab(model, { dir }).trial(base, task, "1")).outcome).toBe("passed");
});

test("a harness is given the task's deadline and the time used, so it can tell the model", async () => {
  const model = commandsModel(SOLVE, "true", "true", "true");
  const slow: Model = { ...model, complete: async (request) => ({ ...(await model.complete(request)), seconds: 100 }) };
  const path = "context/tell-deadline.ts";
  const task = taskOf({ "task.toml": `${EMBEDDED}[agent]\ntimeout_sec = 700` });
  await testLab(slow).trial(baselineWith({ [path]: catalogSource(path) }), task, "1");
  expect(model.requests[0]?.messages.at(-1)?.text).toContain("You have 11 minutes");
  expect(model.requests[4]?.messages.at(-1)?.text).toContain("You have about 4 minutes left");
});

test.each([
  [1_000_000, 0],
  [160_000, 1],
])("with a context of %i tokens at the server, a history of 150,000 is summarized %i times", async (limit, count) => {
  const long = {
    calls: [{ name: "bash", args: { command: SOLVE } }],
    usage: { prompt_tokens: 150_000, completion_tokens: 9 },
  };
  const pages = { "/v1/models": { data: [{ id: "big", max_model_len: limit }] } };
  const server = await serverOf((index) => (index === 0 ? long : { ...DONE, text: "So far." }), pages);
  const model = await connectModel({ name: "vllm/big", base_url: server.url });
  const trial = await testLab(model).trial(base, taskOf(), "1");
  expect([trial.outcome, trial.fired.summarize?.length ?? 0]).toEqual(["passed", count]);
});
