import { expect, it } from "vitest";
import { creditedGain } from "../../../release/merge/finalists.ts";
import { selectReleases } from "../../../release/merge/select.ts";

/** Passes this many of 16 visits, where the base passes 4. */
const entrant = (modules, passed, cost) => ({
  ...{ modules, cost, gain: (passed - 4) / 16 },
  passes: Array.from({ length: 16 }, (_, visit) => Number(visit < passed)),
});

function releases(mergedPasses, partPasses) {
  const merged = entrant(["loop", "tools"], mergedPasses, 1.2);
  const points = [merged, entrant(["tools"], partPasses, 1.2)].map((one) => ({
    ...one,
    gain: creditedGain(one, merged),
  }));
  return selectReleases(points, 0.4).map(({ point }) => point.modules.join("+"));
}

it("keeps the merged harness as heavy when a part of it leads by a pass or two", () => {
  for (const passes of [7, 9, 11]) expect(releases(9, passes)).toEqual(["loop+tools", "loop+tools", "loop+tools"]);
});

it("lets a part displace the merged harness when it clearly passes more, or the whole gains nothing", () => {
  expect(releases(9, 15)).toEqual(["tools", "tools", "tools"]);
  expect(releases(4, 5)).toEqual(["tools", "tools", "tools"]);
});
