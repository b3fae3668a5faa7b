import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { mean } from "../../../kernel/support/collections.ts";
import { seededRandom, shuffled } from "../../../kernel/support/random.ts";
import { criticalT, meanInterval, pairedEffect } from "../../../measure/stats/paired.ts";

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

describe("pairedEffect, on any differences", () => {
  const run = fc
    .tuple(fc.nat(11), fc.nat(3), fc.integer({ min: -12, max: 12 }))
    .map(([family, task, twelfths]) => one(`f${family}`, twelfths / 12, `t${family}-${task}`));
  const holds = (check) => fc.assert(fc.property(fc.array(run, { maxLength: 60, size: "max" }), check), { seed: 1 });
  const near = ({ mean, low, high }) => ({
    mean: expect.closeTo(mean, 7),
    low: expect.closeTo(low, 7),
    high: expect.closeTo(high, 7),
  });
  const times = (factor, runs) => runs.map((run) => ({ ...run, difference: factor * run.difference }));

  it("is mirrored when the arms are swapped", () =>
    holds((runs) => {
      const { mean, low, high } = pairedEffect(runs);
      expect(pairedEffect(times(-1, runs))).toMatchObject(near({ mean: -mean, low: -high, high: -low }));
    }));

  it("depends neither on their order nor on how often all are repeated", () =>
    holds((runs) => {
      expect(pairedEffect(shuffled([...runs, ...runs], seededRandom(1)))).toMatchObject(near(pairedEffect(runs)));
    }));

  it("scales with its limit", () =>
    holds((runs) => {
      const { mean, low, high } = pairedEffect(runs);
      expect(pairedEffect(times(2, runs), 2)).toMatchObject(near({ mean: 2 * mean, low: 2 * low, high: 2 * high }));
    }));

  it("holds its estimate, has a width, and stays within what is possible", () =>
    holds((runs) => {
      const { mean, low, high } = pairedEffect(runs);
      const points = [-1, low, mean, high, 1];
      expect(points).toEqual(points.toSorted((a, b) => a - b));
      expect(high).toBeGreaterThan(low);
    }));
});

it.each([5, 9, 20, 40])(
  "claims a gain for a harness against itself in at most 2.5%% of runs, with %i families",
  (families) => {
    const random = seededRandom(families);
    const claims = Array.from({ length: 1000 }, () => {
      const runs = Array.from({ length: families }, (_, family) => {
        const rate = random();
        return one(`f${family}`, Number(random() < rate) - Number(random() < rate));
      });
      return Number(pairedEffect(runs).low > 0);
    });
    expect(mean(claims)).toBeLessThanOrEqual(0.025);
  },
);

it("matches the tables of Student's t", () => {
  expect([2, 5, 10, 30, 1000].map((degrees) => criticalT(degrees).toFixed(2)).join()).toBe("4.30,2.57,2.23,2.04,1.96");
  expect(meanInterval([1, 2, 3]).high).toBeCloseTo(2 + 4.303 / Math.sqrt(3));
});
