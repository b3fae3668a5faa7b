import { expect, it } from "vitest";
import { contenders, mustWait } from "../../../evolve/search/turns.ts";
import { HYPOTHESES, movesOf } from "../../../measure/decide/hypotheses.ts";
import { newEntry, newLedger } from "../../../measure/decide/round.ts";
import { MODULES } from "../../../modules/contract.ts";

/** A search in which each module has had this many turns, and whose pool holds clear gains with these ids. */
function searchWith(turns, gains = [], name = "all") {
  const moves = movesOf({ passes: 0, runs: 0 });
  const odds = HYPOTHESES.map(({ shape, size }) => (size > 0.1 && moves[shape] > 0.2 ? 1000 : 1));
  const pending = gains.map((id) => ({ ...newEntry({ id, shrinks: false, fixed: false }), odds }));
  return {
    ...{
      name,
      modules: MODULES,
      verdicts: gains.map((id) => ({ id, module: id.split("-")[0], round: Number(id.split("-")[1]) })),
    },
    turns: MODULES.flatMap((module, at) =>
      Array.from({ length: turns[at] }, (_, index) => ({ module, round: index + 1 })),
    ),
    pool: { ledger: { ...newLedger([{ name: "t", family: "f" }]), pending } },
  };
}

it("gives the first turns to modules without a probe, and the next to those whose edits promise most", () => {
  const search = searchWith([1, 1, 1, 1, 0], ["tools-1-1", "context-1-1", "context-1-2"]);
  expect(contenders(search)).toEqual(["completion", "context", "tools", "loop", "observation"]);
});

it("lets three modules bring edits to a round, and any that has had no probe", () => {
  const search = searchWith([1, 1, 1, 1, 0]);
  expect([2, 3].map((fruitful) => mustWait(search, "loop", fruitful))).toEqual([false, true]);
  expect(mustWait(search, "completion", 4)).toBe(false);
});

it("retires a module after three turns that brought nothing hopeful, but not in a search of its own", () => {
  const gains = ["tools-1-1", "observation-2-1"];
  expect(contenders(searchWith([4, 4, 4, 3, 4], gains))).toEqual(["observation", "context"]);
  expect(contenders(searchWith([4, 4, 4, 4, 4], [], "loop"))).toContain("loop");
});
