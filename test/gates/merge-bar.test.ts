import { expect, it } from "vitest";
import { atMergeBar } from "../../gates/merge-bar.ts";
import { DECISIONS, type Reason } from "../../measure/decide/decide.ts";

const KINDS = { removal: { restoresBase: true }, duplicate: { duplicateOf: "loop/a.ts" }, edit: {} };

function verdictFor(
  kind: keyof typeof KINDS,
  reason: Reason,
  { gain = 0, cost = 0, chanceOfGain = 0.5, pairs = 20 } = {},
) {
  const around = (mean: number) => ({ mean, low: mean - 0.1, high: mean + 0.1 });
  const evidence = {
    ...{ reach: { reached: 5, trials: 9, step: 1 }, method: "whole", flipped: { fixed: [], broken: [] } },
    ...{ pairs, chanceOfGain, rollouts: pairs, passRate: around(gain), cost: around(cost) },
  };
  return atMergeBar(KINDS[kind], DECISIONS[reason], reason, evidence)?.decision ?? DECISIONS[reason];
}

it("takes back a piece that is dear or idle, but not one that earns its cost or is merely unproven", () => {
  expect(verdictFor("removal", "unproven", { cost: -0.6, gain: -0.02 })).toBe("accepted");
  expect(verdictFor("removal", "useless")).toBe("accepted");
  expect(verdictFor("removal", "unproven", { cost: -0.6, gain: -0.1 })).toBe("undecided");
  expect(verdictFor("removal", "useless", { gain: -0.02 })).toBe("rejected");
  expect(verdictFor("removal", "unproven", { gain: 0.02 })).toBe("undecided");
});

it("does not take back a piece on a few lucky pairs, however dear it is", () => {
  expect(verdictFor("removal", "unproven", { cost: -0.6, gain: 0.28, pairs: 7 })).toBe("undecided");
});

it("needs more than even odds to change the merged harness", () => {
  expect(verdictFor("edit", "helps", { chanceOfGain: 0.55 })).toBe("undecided");
  expect(verdictFor("edit", "helps", { chanceOfGain: 0.9 })).toBe("accepted");
});

it("removes a duplicate only after a test that showed no harm", () => {
  expect(verdictFor("duplicate", "unproven")).toBe("accepted");
  expect(verdictFor("duplicate", "unproven", { pairs: 0 })).toBe("undecided");
  expect(verdictFor("duplicate", "lopsided")).toBe("undecided");
  expect(verdictFor("duplicate", "swaps")).toBe("rejected");
});
