import { expect, it } from "vitest";
import { creditedCost, creditedGain } from "../../../release/merge/finalists.ts";
import { selectReleases } from "../../../release/merge/select.ts";

/** Passes this many of 16 visits, where the base passes 4. */
const entrant = (modules, passed, cost) => ({
  ...{ modules, cost, gain: (passed - 4) / 16 },
  passes: Array.from({ length: 16 }, (_, visit) => Number(visit < passed)),
});

function releases(mergedPasses, partPasses) {
  const merged = entrant(["loop", "tools"], mergedPasses, 1.2);
  const points = [merged, entrant(["tools"], partPasses, 0.7)].map((one) => ({
    ...one,
    gain: creditedGain(one, merged),
  }));
  return selectReleases(points).map(({ point }) => point.modules.join("+"));
}

it("keeps the merged harness as heavy when a cheaper part of it ties or leads by a pass or two", () => {
  for (const passes of [7, 9, 11]) expect(releases(9, passes)).toEqual(["tools", "loop+tools", "loop+tools"]);
});

it("lets a part displace the merged harness when it clearly passes more, or the whole gains nothing", () => {
  expect(releases(9, 15)).toEqual(["tools", "tools", "tools"]);
  expect(releases(4, 5)).toEqual(["tools", "tools", "tools"]);
});

it("releases a harness that passes no more than the base only for a clear saving", () => {
  const isReleased = (gain, cost) => selectReleases([{ gain, cost: creditedCost(gain, cost) }]).length > 0;
  expect(isReleased(0, { mean: 0.998, low: 0.9, high: 1.1 })).toBe(false);
  expect(isReleased(0, { mean: 0.7, low: 0.6, high: 0.8 })).toBe(true);
  expect(isReleased(0.1, { mean: 0.998, low: 0.9, high: 1.1 })).toBe(true);
});
