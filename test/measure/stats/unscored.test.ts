import { expect, test } from "vitest";
import { isLopsided } from "../../../measure/stats/unscored.ts";

// The two-sided sign test gives 0.0625 at 5 to 0, 0.031 at 6 to 0, 0.065 at 9 to 2 and 0.039 at 10 to 2.
test.each([
  [0, 0, 0, false],
  [0, 5, 0, false],
  [6, 0, 0, true],
  [2, 9, 0, false],
  [2, 10, 0, true],
  [40, 46, 40, true],
  [40, 46, 0, false],
  [1000, 1050, 0, false],
  [1000, 1200, 0, true],
])("%i and %i unscored, %i of them together: lopsided is %s", (base, other, both, expected) => {
  expect(isLopsided({ base, other, both })).toBe(expected);
});
