import { describe, expect, it } from "vitest";
import { pick, seededRandom } from "../../kernel/support/random.ts";
import { ALL_SCORED } from "../../measure/stats/unscored.ts";
import { type Arm, changeOf, claimsOn, scoredAlike, scoreOf, verdictOf } from "../../release/eval/compare.ts";
import { selectReleases, standingOf } from "../../release/merge/select.ts";
import { claimsOf } from "../../workspace/wording.ts";

describe("selecting releases", () => {
  const [cheap, fair, strong] = [
    { gain: 0, cost: 0.5 },
    { gain: 0.05, cost: 1 },
    { gain: 0.1, cost: 1.5 },
  ];

  it("marks what is below the base or dominated, by the base too", () => {
    const all = [cheap, strong, { gain: -0.01, cost: 0.1 }, { gain: 0.1, cost: 2 }];
    expect(all.map((point) => standingOf(point, all))).toEqual(["front", "front", "below-base", "dominated"]);
  });

  it("chooses each release at its plan's price for cost, which grows with the pass rate", () => {
    const chosen = (points, passRate) => selectReleases(points, passRate).map(({ point }) => point);
    const dear = { gain: 0.12, cost: 3 };
    expect(chosen([cheap, fair, strong, dear], 0.5)).toEqual([cheap, strong, dear]);
    expect(chosen([cheap, fair, strong, dear], 0.1)).toEqual([strong, dear, dear]);
    expect(chosen([fair], 0.5)).toEqual([fair, fair, fair]);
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

  it("calls a harness cheaper unless a loss is shown or the verdict is withheld", () => {
    const arm = (passes: number, tokens: number) =>
      tasks.map((_, task) => visit(task, task < passes ? "passed" : "failed", tokens));
    const saving = claimsOn(arm(17, 5), arm(18, 100), ALL_SCORED);
    expect(claimsOf(saving).join(" ")).toMatch(/these tasks no diff.*like them no diff.*cheaper.*0\.05x/);
    expect(claimsOn(arm(8, 5), arm(18, 100), ALL_SCORED)).toMatchObject({ cheaper: false, verdict: "not shown" });
    const withheld = claimsOn(arm(30, 5), arm(18, 100), { base: 0, other: 12, both: 0 });
    expect([withheld.cheaper, claimsOf(withheld)]).toEqual([false, [expect.stringContaining("no verdict")]]);
  });

  it("calls an equal harness cheaper in at most 5% of seeded runs", () => {
    const random = seededRandom(1);
    const arm = () => tasks.slice(0, 15).map((_, task) => visit(task, "passed", (task + 1) * 100 ** random()));
    const runs = Array.from({ length: 400 }, () => claimsOn(arm(), arm(), ALL_SCORED));
    expect(runs.filter(({ cheaper }) => cheaper).length).toBeLessThanOrEqual(20);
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
