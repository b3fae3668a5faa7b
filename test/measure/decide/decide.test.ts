import { describe, expect, it } from "vitest";
import { CASES, pulling, runToy, typicalRate } from "../../../bench/search/cases.ts";
import { RULE } from "../../../measure/decide/constants.ts";
import { decide } from "../../../measure/decide/decide.ts";
import { poolSchema } from "../../../measure/decide/pool.ts";

async function runs(toy, seeds) {
  const results = [];
  for (let seed = 0; seed < seeds; seed++) results.push(await runToy(toy, seed, RULE));
  return results;
}

it.each([
  ["gains 15 points, in 100 rollouts", 0.6],
  ["fixes 9 tasks and breaks 3", 0.9],
  ["fixes 3 tasks and breaks 6", 0.9],
  ["costs a twentieth, at no loss", 0.9],
  ["costs a twentieth by giving up", 0.9],
  ["triples the cost for 3 points", 0.9],
  ["the better of two rivals", 0.85],
])("decides rightly: %s", async (name, share) => {
  const right = (await runs(CASES[name], 20)).filter(({ kept }) => kept === CASES[name].right);
  expect(right.length / 20).toBeGreaterThanOrEqual(share);
});

// Its share is near a half, where 20 runs say little.
it("leaves out an edit that does nothing in most runs", async () => {
  const idle = (await runs(CASES["does nothing"], 100)).filter(({ kept }) => kept === CASES["does nothing"].right);
  expect(idle.length / 100).toBeGreaterThanOrEqual(0.6);
});

describe("a swap on deterministic tasks, as in HarnessX", () => {
  it.each([[[]], [["a", "b", "c"]]])("is refused on every seed (pooled with %j)", async (others) => {
    const rate = (task, on) =>
      Number(task % 5 < 2 ? on.includes("retry") && !on.includes("swap") : on.includes("swap"));
    for (const { kept } of await runs({ tasks: 50, stages: [["retry"], ["swap", ...others]], rate }, 25)) {
      expect(kept).toContain("retry");
      expect(kept).not.toContain("swap");
    }
  });
});

it("names the tasks that a net gain broke", async () => {
  const rate = (task, on) => Number(on.includes("edit") ? task !== 0 : task < 4);
  const { rulings } = await runToy({ tasks: 10, rate }, 0, RULE);
  expect(rulings).toMatchObject([{ reason: "helps", evidence: { method: "whole", flipped: { broken: ["0"] } } }]);
});

it("rejects a large loss, and stops paying once that is clear", async () => {
  const { rulings, pool } = await runToy({ rate: pulling(-1), rollouts: 1000 }, 0, RULE);
  expect(rulings).toMatchObject([{ reason: "hurts" }]);
  expect(2 * pool.pairs.length).toBeLessThan(120);
});

it("leaves an edit waiting on too little evidence, in a pool that survives JSON", async () => {
  const { rulings, pool } = await runToy({ rate: (task) => task % 2, rollouts: 10 }, 0, RULE);
  expect(rulings).toMatchObject([{ reason: "unproven" }]);
  expect(pool.entries).toMatchObject([{ state: "waiting" }]);
  expect(poolSchema.parse(JSON.parse(JSON.stringify(pool)))).toEqual(pool);
});

it("finds the one good edit among eight", async () => {
  const stages = [["a", "b", "c", "edit", "d", "e", "f", "g"]];
  const found = (await runs({ stages, rate: pulling(0.5) }, 10)).filter(({ kept }) => kept.includes("edit"));
  expect(found.length).toBeGreaterThanOrEqual(9);
});

it("never puts rivals in one arm, and keeps one of them", async () => {
  const rate = (task, on) => (on.includes("a") || on.includes("b") ? 0.97 : typicalRate(task));
  const { pool, kept } = await runToy({ rate, stages: [["a", "b"]], rivals: ["a", "b"] }, 0, RULE);
  expect(pool.pairs.flatMap(({ arms }) => arms).filter((arm) => arm.length > 1)).toEqual([]);
  expect(["a", "b"]).toContain(kept);
});

it("keeps nothing on unscored pairs, and closes an edit whose arm alone goes unscored", async () => {
  const blind = await runToy({ rate: pulling(1), isUnscored: () => true }, 0, RULE);
  expect(blind.rulings).toMatchObject([{ reason: "unproven", evidence: { pairs: 0, unscoredPairs: 100 } }]);
  const lopsided = await runToy({ rate: pulling(1), isUnscored: (_, on) => on.length > 0 }, 0, RULE);
  expect(lopsided.rulings).toMatchObject([{ reason: "lopsided" }]);
});

it.each([false, true])("ends on an endless budget (every trial unscored: %s)", async (isUnscored) => {
  const toy = { tasks: 10, rollouts: Infinity, rate: () => 0.5, isUnscored: () => isUnscored };
  expect((await runToy(toy, 0, RULE)).pool.pairs.length).toBeLessThan(150);
});

it("does not take giving up for a saving on two pairs", () => {
  const entry = { id: "quit", author: "model", state: "waiting", tasksRead: [], excludes: [], needs: [] };
  const results = [
    { passed: true, cost: 8, acted: [] },
    { passed: false, cost: 1, acted: ["quit"] },
  ];
  const pool = poolSchema.parse({
    tasks: ["a", "b"].map((name) => ({ name, family: name, isTraining: false })),
    entries: [{ ...entry, reach: { reached: 2, trials: 2, step: 1 } }],
    pairs: ["a", "b"].map((task) => ({ task, arms: [[], ["quit"]], results })),
  });
  expect(decide(pool, true)).toMatchObject([{ reason: "unproven" }]);
});
