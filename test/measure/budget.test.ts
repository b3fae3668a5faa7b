import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import type { Model } from "../../kernel/model/model.ts";
import { Budget, BudgetError } from "../../measure/budget.ts";
import { scratchDir, scriptedModel } from "../support/lab.ts";

const PRICE = { input: 1000, cachedInput: 0, cacheWrite: 1000, output: 1000 };
const REQUEST = { messages: [{ role: "user" as const, text: "Hello" }], tools: [], seed: 0 };
const newPath = () => join(scratchDir(), "spend.jsonl");

function pricedModel(outputs: number[]): Model {
  return {
    info: { ...scriptedModel(() => "").info, price: PRICE, maxOutputTokens: 1000 },
    async complete() {
      const outputTokens = outputs.pop() ?? 1;
      await setTimeout(outputTokens % 3);
      const usage = { inputTokens: 5, cachedTokens: 0, outputTokens, usd: (5 + outputTokens) / 1000 };
      return { type: "reply", reply: { role: "assistant", text: "", calls: [] }, usage, seconds: 0 };
    },
  };
}

test("calls made at once never pass a cap, and stop only when the next might", async () => {
  const sizes = fc.array(fc.integer({ min: 1, max: 1000 }), { minLength: 30, maxLength: 30 });
  const property = fc.asyncProperty(sizes, fc.integer({ min: 1, max: 8 }), async (outputs, usd) => {
    const budget = new Budget(newPath(), { usd });
    const model = budget.meter(pricedModel([...outputs]), "solver");
    const results = await Promise.allSettled(outputs.map(() => model.complete(REQUEST)));
    expect(budget.spent.usd).toBeLessThanOrEqual(usd);
    if (results.some(({ status }) => status === "rejected")) expect(budget.spent.usd).toBeGreaterThan(usd - 2.1);
  });
  await fc.assert(property, { seed: 1, numRuns: 20 });
});

test("spend is kept by role across commands, even after a write that was cut short", async () => {
  const path = newPath();
  await new Budget(path).meter(pricedModel([10]), "solver").complete(REQUEST);
  appendFileSync(path, '{"type":"ca');
  await new Budget(path).meter(pricedModel([20]), "reviewer").complete(REQUEST);
  expect(new Budget(path).spent).toMatchObject({
    tokens: 40,
    byRole: { solver: { outputTokens: 10 }, reviewer: { outputTokens: 20 } },
  });
});

test("calls that kills cut off count against the cap, so restarts cannot pass it", async () => {
  const path = newPath();
  let sent = 0;
  const silent = { ...pricedModel([]), complete: () => new Promise<never>(() => sent++) };
  const restart = () => new Budget(path, { usd: 7 }).meter(silent, "solver").complete(REQUEST);
  for (let kill = 0; kill < 3; kill++) void restart();
  await expect(restart()).rejects.toThrow(/spent \$0.00.*up to \$6.\d\d on calls with no answer/);
  expect(sent).toBe(3);
  await new Budget(path).meter(pricedModel([10]), "solver").complete(REQUEST);
  expect(new Budget(path).spent).toMatchObject({ tokens: 15, unanswered: { usd: expect.closeTo(6.06, 1) } });
});

test("two kills with many calls waiting leave most of the cap", async () => {
  const path = newPath();
  const silent = { ...pricedModel([]), complete: () => new Promise<never>(() => {}) };
  for (let kill = 0; kill < 2; kill++) {
    const model = new Budget(path, { usd: 20 }).meter(silent, "solver");
    for (let call = 0; call < 16; call++) void model.complete(REQUEST);
  }
  expect(new Budget(path, { usd: 20 }).left.usd).toBeGreaterThan(10);
});

test("a stop gives the figure after the calls that were in flight", async () => {
  const budget = new Budget(newPath(), { rollouts: 0 });
  const call = budget.meter(pricedModel([995]), "solver").complete(REQUEST);
  const stop = await (async () => budget.admit(["a"]))().catch((error) => error);
  await call;
  expect(stop.message).toContain("spent $1.00, 1,000 tokens and 0 rollouts.");
});

test("a pair of rollouts is admitted whole or not at all, and a resumed one is free", () => {
  const budget = new Budget(newPath(), { rollouts: 3 });
  budget.admit(["a", "b"]);
  expect(() => budget.admit(["c", "d"])).toThrow(BudgetError);
  budget.admit(["a", "b", "c"]);
  expect(budget.spent.rollouts).toBe(3);
});

test("nothing starts after the deadline", () => {
  expect(() => new Budget(newPath(), { deadline: Date.now() - 1 }).admit(["a"])).toThrow(/--deadline/);
});

test("a dollar cap needs a price", () => {
  const unpriced = scriptedModel(() => "", { price: undefined });
  expect(() => new Budget(newPath(), { usd: 1 }).meter(unpriced, "solver")).toThrow(/No price is known/);
});

test("a child stops at its share, draws on its parent's account, and leaves the parent's caps as they are", async () => {
  const budget = new Budget(newPath(), { rollouts: 10, tokens: 1000 });
  const child = budget.child(0.5, 3);
  child.admit(["a", "b", "c"]);
  expect(() => child.admit(["d"])).toThrow(/--max-rollouts.*may use 50% of each cap/s);
  const call = async () => ({ result: "done" });
  await expect(child.guard({ usd: 0, tokens: 600 }, call)).rejects.toThrow(/--max-tokens/);
  budget.admit(["d"]);
  await budget.spend("solver", { usd: 0, tokens: 600 }, call);
  expect([budget.caps, child.spent.rollouts]).toEqual([{ rollouts: 10, tokens: 1000 }, 4]);
});
