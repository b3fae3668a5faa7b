import { expect, it } from "vitest";
import { mean, sum } from "../../../kernel/support/collections.ts";
import { seededRandom } from "../../../kernel/support/random.ts";
import { fixedEffect } from "../../../measure/stats/fixed.ts";
import { shareClaimed } from "../../../measure/stats/power.ts";

const tasksOf = (length) => Array.from({ length }, (_, task) => ({ name: `t${task}`, family: `f${task}` }));
const REALISTIC = [0, 0.05, 0.05, 0.3, 0.5, 0.7, 0.95, 1];

it("is McNemar's interval with one attempt, and has a width when the arms agree", () => {
  const pairs = (count, ours, theirs) => Array(count).fill({ attempts: 1, ours, theirs });
  const { mean, high } = fixedEffect([...pairs(7, 1, 0), ...pairs(2, 0, 1), ...pairs(11, 1, 1)]);
  expect([mean, high]).toEqual([0.25, expect.closeTo(0.25 + (1.96 * 3) / 20, 4)]);
  expect(fixedEffect(pairs(20, 0, 0)).high).toBeCloseTo(0.184, 3);
});

it.each([1, 2, 3, 4, 5])(
  "under no change, each claim says better in at most 5%% of runs, at %i attempts",
  (attempts) => {
    for (const passRates of [REALISTIC, [0.5]]) {
      for (const tasks of [6, 15, 40].map(tasksOf)) {
        for (const claim of ["onTheseTasks", "onNewTasks"]) {
          expect(shareClaimed({ tasks, attempts, passRates }, claim, 0, 500)).toBeLessThanOrEqual(0.05);
        }
      }
    }
  },
);

it("shows a gain on the tasks themselves that few families cannot show for new ones", () => {
  const comparison = { tasks: tasksOf(20).map((task, at) => ({ ...task, family: `f${at % 4}` })), attempts: 3 };
  const shown = (claim) => shareClaimed({ ...comparison, passRates: REALISTIC }, claim, 0.4);
  expect(shown("onTheseTasks")).toBeGreaterThan(0.7);
  expect(shown("onNewTasks")).toBeLessThan(0.1);
});

// biome-ignore format: one world a line
it.each([
  ["a rare gain where nothing passed", () => [0, 0.14]],
  ["some tasks cured and others broken", (task) => (task % 3 ? [0.1, 0.9] : [0.9, 0.1])],
  ["an even gain", () => [0.4, 0.55]],
])("covers %s, with unequal attempts too", (_, ratesOf) => {
  const random = seededRandom(3);
  const rates = Array.from({ length: 15 }, (_, task) => ratesOf(task));
  const truth = mean(rates.map(([before, after]) => after - before));
  for (const most of [1, 3]) {
    const covered = Array.from({ length: 1000 }, () => {
      const { low, high } = fixedEffect(
        rates.map(([before, after], task) => {
          const attempts = 1 + (task % most);
          const passes = (rate) => sum(Array.from({ length: attempts }, () => Number(random() < rate)));
          return { attempts, ours: passes(after), theirs: passes(before) };
        }),
      );
      return Number(low <= truth && truth <= high);
    });
    expect(mean(covered)).toBeGreaterThanOrEqual(0.935);
  }
});
