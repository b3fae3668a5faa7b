import { describe, expect, it } from "vitest";
import { pick, seededRandom } from "../../kernel/support/random.ts";
import { type Arm, changeOf, scoredAlike, scoreOf, verdictOf } from "../../release/eval/compare.ts";
import { selectReleases, standingOf } from "../../release/merge/select.ts";

describe("selecting releases", () => {
  const [cheap, fair, strong] = [
    { gain: 0, cost: 0.5 },
    { gain: 0.05, cost: 1 },
    { gain: 0.1, cost: 1.5 },
  ];

  it("drops what is below the base or dominated, by the base too", () => {
    const all = [cheap, strong, { gain: -0.01, cost: 0.1 }, { gain: 0.1, cost: 2 }];
    expect(all.map((point) => standingOf(point, all))).toEqual(["front", "front", "below-base", "dominated"]);
    expect(
      selectReleases([
        { gain: 0, cost: 1 },
        { gain: 0, cost: 1.2 },
        { gain: -0.1, cost: 0.5 },
      ]),
    ).toEqual([]);
  });

  it("weighs performance against cost 1:2, 1:1 and 2:1", () => {
    const front = [cheap, { gain: 0.035, cost: 0.85 }, fair, { gain: 0.065, cost: 1.15 }, strong];
    expect(selectReleases(front).map(({ point }) => point.gain)).toEqual([0.035, 0.05, 0.065]);
    expect(selectReleases([cheap, strong]).map(({ point }) => point)).toEqual([cheap, strong, strong]);
    expect(selectReleases([fair]).map(({ point }) => point)).toEqual([fair, fair, fair]);
  });
});

describe("comparing two arms", () => {
  const tasks = Array.from({ length: 36 }, (_, index) => ({ name: `t${index}`, family: `f${index % 9}` }));
  const visit = (task: number, outcome: string, inputTokens = 100) =>
    ({
      task: tasks[task],
      trial: { outcome, steps: 5, usage: { inputTokens, outputTokens: 0, usd: 0 } },
    }) as Arm[number];

  it("leaves an unscored trial out with its partner, and gives pass^k and the ratio of costs", () => {
    const ours = [
      visit(0, "passed", 300),
      visit(0, "passed", 100),
      visit(1, "passed"),
      visit(1, "failed"),
      visit(2, "unscored"),
    ];
    const theirs = [visit(0, "failed"), visit(0, "passed"), visit(1, "failed"), visit(1, "failed"), visit(2, "passed")];
    const [a = [], b = []] = scoredAlike([ours, theirs]);
    expect(scoreOf(a, ours)).toMatchObject({ trials: 5, unscored: 1, passRate: 0.75, passAll: 0.5, tokens: 150 });
    expect(scoreOf(b).passRate).toBe(0.25);
    expect(changeOf(a, b)).toMatchObject({ passRate: { mean: 0.5 }, tokens: { mean: 1.5 } });
    expect(verdictOf(changeOf(a, b).passRate)).toBe("not shown");
  });

  it("claims a gain for equal harnesses in at most 5% of seeded runs, and does claim a large one", () => {
    const claims = (cured: number) =>
      Array.from({ length: 200 }, (_, seed) => {
        const random = seededRandom(seed);
        const rates = Array.from({ length: 9 }, () => pick([0.05, 0.3, 0.5, 0.7], random));
        const arm = (lift: number) =>
          [0, 1, 2].flatMap(() =>
            tasks.map((_, task) =>
              visit(task, random() < lift || random() < (rates[task % 9] ?? 0) ? "passed" : "failed"),
            ),
          );
        return verdictOf(changeOf(arm(cured), arm(0)).passRate);
      }).filter((verdict) => verdict === "better").length;
    expect(claims(0)).toBeLessThanOrEqual(10);
    expect(claims(0.8)).toBeGreaterThan(160);
  });
});
