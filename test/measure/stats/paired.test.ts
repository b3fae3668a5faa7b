import { describe, expect, it } from "vitest";
import { mean } from "../../../kernel/support/collections.ts";
import { seededRandom } from "../../../kernel/support/random.ts";
import { meanInterval, pairedEffect } from "../../../measure/stats/paired.ts";
import { criticalT } from "../../../measure/stats/student.ts";

const one = (family, difference, task = family) => ({ family, task, difference });

describe("pairedEffect", () => {
  it("weighs tasks equally, however often each was run", () => {
    const effect = pairedEffect([one("a", 1), one("a", 1), one("a", 1), one("b", 0)]);
    expect(effect).toMatchObject({ mean: 0.5, tasks: 2, families: 2 });
  });

  it("learns nothing about other families from many runs of one", () => {
    const runs = Array.from({ length: 200 }, (_, task) => one("only", 1, `task-${task}`));
    expect(pairedEffect(runs)).toMatchObject({ mean: 1, low: -1, high: 1 });
    expect(pairedEffect([])).toMatchObject({ mean: 0, low: -1, high: 1 });
  });

  it("shows a gain that many families share", () => {
    const runs = Array.from({ length: 20 }, (_, family) => one(`f${family}`, family % 2));
    expect(pairedEffect(runs).low).toBeGreaterThan(0.2);
  });

  const worlds = {
    "no effect": { truth: 0, rates: () => [0.5, 0.5] },
    "a rare family is fixed outright": { truth: 0.1, rates: (r) => (r() < 0.1 ? [0, 1] : [0, 0]) },
    "helps some and harms others": { truth: 0.16, rates: (r) => (r() < 0.6 ? [0.1, 0.9] : [0.9, 0.1]) },
  };
  it.each(Object.keys(worlds).flatMap((name) => [3, 6, 15].map((families) => [name, families])))(
    "covers the truth when %s, with %i families of unequal size",
    (name, families) => {
      const random = seededRandom(7);
      const { truth, rates } = worlds[name];
      const covered = Array.from({ length: 500 }, () => {
        const runs = Array.from({ length: families }, (_, family) => {
          const [before, after] = rates(random);
          const flip = () => Number(random() < after) - Number(random() < before);
          return Array.from({ length: 1 + (family % 3) * 2 }, (_, task) => one(`f${family}`, flip(), `t${task}`));
        });
        const { low, high } = pairedEffect(runs.flat());
        return Number(low <= truth && truth <= high);
      });
      expect(mean(covered)).toBeGreaterThanOrEqual(0.935);
    },
  );
});

it("matches the tables of Student's t", () => {
  expect([2, 5, 10, 30, 1000].map((degrees) => criticalT(degrees).toFixed(2)).join()).toBe("4.30,2.57,2.23,2.04,1.96");
  expect(meanInterval([1, 2, 3]).high).toBeCloseTo(2 + 4.303 / Math.sqrt(3));
});
