import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import type { Model } from "../../kernel/model/model.ts";
import { Budget, BudgetError, type Caps } from "../../measure/budget.ts";
import { runTasks } from "../../workspace/run.ts";
import { OPENING, scripted } from "../adapters/model/support.ts";
import { taskFolder, taskOf } from "../kernel/task/fixture.ts";
import { lorimer, lorimerJson } from "../support/cli.ts";
import { commandsModel, scratchDir, testLab } from "../support/lab.ts";
import { baselineWith, inserting } from "../support/mechanisms.ts";
import { type ScriptedReply, startModelServer } from "../support/model-server.ts";

const SOON = { "retry-after-ms": "1" };
const REQUEST = { messages: OPENING, tools: [], seed: 0 };
/** A reply of full length costs $1, and input is free. */
const PRICED = { max_output_tokens: 1000, price: { input: 0, output: 1000 } };
const [task, base] = [taskOf(), baselineWith()];
const budgetOf = (caps?: Caps) => new Budget(join(scratchDir(), "spend.jsonl"), caps);

test.each<[ScriptedReply, number]>([
  [{ status: 504 }, 1],
  [{ status: 503, body: "upstream reset" }, 1],
  [{ status: 200, body: "<html>Log in</html>" }, 1],
  [{ status: 200, body: { choices: [] } }, 1],
  [{ fault: "drop", after: '{"choi' }, 1],
  [{ fault: "hang" }, 1],
  [{ status: 429 }, 0],
  [{ status: 529 }, 0],
  [{ status: 400 }, 0],
])("an attempt that ends in %j counts $%d", async (fault, usd) => {
  const timeout_seconds = JSON.stringify(fault).includes("hang") ? 0.05 : 60;
  const [{ model }, budget] = [await scripted(() => fault, { ...PRICED, timeout_seconds }), budgetOf()];
  await budget.meter(model, "solver").complete(REQUEST);
  expect(budget.spent).toMatchObject({ usd: 0, unanswered: { usd } });
});

test("a refused connection counts nothing", async () => {
  const [{ model, server }, budget] = [await scripted(() => "", PRICED), budgetOf()];
  await server.close();
  expect(await budget.meter(model, "solver").complete(REQUEST)).toMatchObject({ kind: "NetworkConnectionError" });
  expect(budget.spent.unanswered).toEqual({ usd: 0, tokens: 0 });
});

test.each([{ usd: 3.5 }, { tokens: 7000 }])("retries within one call stop at %j", async (caps) => {
  const { model, requests } = await scripted(() => ({ status: 504, headers: SOON }), { ...PRICED, max_retries: 9 });
  await expect(budgetOf(caps).meter(model, "solver").complete(REQUEST)).rejects.toThrow(BudgetError);
  expect(requests).toHaveLength(3);
});

test("hidden reasoning is counted, and held back for once it has passed the output limit", async () => {
  const usage = { prompt_tokens: 10, completion_tokens: 100, total_tokens: 3010 };
  const [{ model, requests }, budget] = [await scripted(() => ({ text: "a", usage }), PRICED), budgetOf({ usd: 11 })];
  const metered = budget.meter(model, "solver");
  await Promise.allSettled(Array.from({ length: 9 }, () => metered.complete(REQUEST)));
  expect([requests.length, budget.spent.usd]).toEqual([3, 9]);
});

/** Each rollout is ten calls of $0.50, and a call may cost $1. */
function dearModel() {
  const inner = commandsModel(...Array(8).fill("true"));
  const calls = { now: 0, peak: 0 };
  const price = { input: 0, cachedInput: 0, cacheWrite: 0, output: 1 };
  const model: Model = {
    info: { ...inner.info, price, maxOutputTokens: 1e6 },
    async complete(request) {
      calls.peak = Math.max(calls.peak, ++calls.now);
      await sleep(5);
      calls.now--;
      const usage = { inputTokens: 0, cachedTokens: 0, outputTokens: 5e5, usd: 0.5 };
      return { ...(await inner.complete(request)), usage };
    },
  };
  return { model, calls };
}

test.each([{ usd: 17 }, { tokens: 17e6 }])("%j finishes rollouts of unknown cost, and starts no more", async (caps) => {
  const lab = testLab(dearModel().model, { caps });
  const { trials, stopped } = await runTasks(lab, base, [task], 8);
  expect(stopped).toMatch(/^Stopped by --max-/);
  expect(trials).toBe(3);
  expect(lab.budget.spent.rollouts).toBeLessThanOrEqual(4);
  expect(lab.budget.spent.usd).toBeLessThanOrEqual(17);
});

test("once the cost is known, a cap goes to whole pairs alone", async () => {
  const other = baselineWith(inserting("context", "idle", "hooks: { stepStart: () => undefined }"));
  const lab = testLab(dearModel().model, { caps: { usd: 33 } });
  await lab.trial(base, task, "pilot");
  const attempts = ["1", "2", "3", "4"];
  await Promise.allSettled([base, other].flatMap((arm) => attempts.map((attempt) => lab.trial(arm, task, attempt))));
  expect(attempts.map((attempt) => [base, other].filter((arm) => lab.stored(arm, task, attempt)).length)).toEqual([
    2, 2, 0, 0,
  ]);
  expect(lab.budget.spent.usd).toBe(25);
});

test("an ample cap holds nothing back", async () => {
  const { model, calls } = dearModel();
  expect(await runTasks(testLab(model, { caps: { usd: 100 } }), base, [task], 4)).toMatchObject({ trials: 4 });
  expect(calls.peak).toBe(4);
});

test("a long history is held back for by its tokens, not its bytes", async () => {
  const model = commandsModel(...Array(12).fill("seq 1500"));
  const holds: number[] = [];
  const lab = testLab({
    info: { ...model.info, contextTokens: 1e6, maxOutputTokens: 100 },
    complete(request) {
      holds.push(lab.budget.spent.unanswered.tokens);
      return model.complete(request);
    },
  });
  await lab.trial(base, task, "1");
  const used = model.requests.map(({ messages }) => JSON.stringify(messages).length / 4);
  expect(holds.filter((hold, call) => hold < used[call])).toEqual([]);
  expect(holds.at(-1)).toBeLessThan(1.2 * used.at(-1));
});

test("Ctrl-C keeps the reply that is being paid for", async () => {
  const server = await startModelServer(async ({ index }) => {
    if (index === 0) {
      run.kill("SIGINT");
      await vi.waitUntil(() => said.includes("Waiting up to"), { timeout: 20_000 });
    }
    return { calls: [{ name: "task_complete", args: {} }] };
  });
  onTestFinished(server.close);
  const dir = scratchDir();
  const args = ["run", "-p", taskFolder(), "-m", "a/b", "--base-url", server.url, "-e", "embedded"];
  const run = lorimer(dir, args);
  let said = "";
  run.stderr.on("data", (text) => (said += text));
  expect([(await run).exitCode, server.requests.length]).toEqual([130, 1]);
  const resumed = await lorimerJson(dir, args);
  expect(resumed).toMatchObject({ trials: 1, spent: { unanswered: { tokens: 0 } } });
  expect(server.requests).toHaveLength(resumed.results[0].steps);
});
