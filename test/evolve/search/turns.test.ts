import { expect, it } from "vitest";
import { contenders, seatsFor } from "../../../evolve/search/turns.ts";
import { newPool } from "../../../gates/benefit/pool.ts";
import { baselineHarness } from "../../../kernel/harness/harness.ts";
import { MODULES } from "../../../modules/contract.ts";
import { probe } from "../../gates/edits.ts";
import { observe, plant } from "./planted.ts";

const tasks = Array.from({ length: 24 }, (_, index) => ({ name: `t${index}`, family: `f${index}` }));

/** A search in which each module has had this many turns, and whose pool holds edits with this evidence. */
async function searchWith(turns, edits = {}) {
  const search = {
    ...{ modules: MODULES, base: baselineHarness().files, verdicts: [], pool: newPool([], tasks) },
    turns: MODULES.flatMap((module, at) =>
      Array.from({ length: turns[at] }, (_, index) => ({ module, round: index + 1 })),
    ),
  };
  for (const [id, evidence] of Object.entries(edits)) {
    await plant(search, id, probe("return text;", { id }));
    observe(search, id, evidence);
  }
  return search;
}

const GAIN = { wins: 12, ties: 12 };
const LOSS = { losses: 12, ties: 12 };

it("gives every module a first edit, however few the round has, but none in a round without edits", async () => {
  const search = await searchWith([0, 0, 0, 0, 0]);
  expect([...seatsFor(search, 1)]).toEqual(MODULES.map((module) => [module, 1]));
  expect(seatsFor(search, 0).size).toBe(0);
});

it("gives the other edits to the module that earned them, up to what one turn can use", async () => {
  const search = await searchWith([1, 1, 1, 1, 0], { "tools-1-1": LOSS, "context-1-1": GAIN });
  expect(Object.fromEntries(seatsFor(search, 4))).toEqual({ context: 3, completion: 1 });
  const many = seatsFor(search, 12);
  expect([many.get("context"), [...many.values()].reduce((a, b) => a + b)]).toEqual([5, 12]);
});

it("retires a module after three turns that brought no edit to the pool", async () => {
  const search = await searchWith([4, 4, 4, 2, 3], { "tools-1-1": GAIN, "observation-2-1": GAIN });
  expect(contenders(search)).toEqual(["observation", "context"]);
  expect([...seatsFor(search, 40).keys()]).toEqual(["observation", "context"]);
});
