import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { mean } from "../../../kernel/support/collections.ts";
import { seededRandom } from "../../../kernel/support/random.ts";
import { type Cell, factorialDesign } from "../../../measure/factorial/design.ts";
import { contrastsOf, predictor } from "../../../measure/factorial/effects.ts";
import { pairedEffect } from "../../../measure/stats/paired.ts";

const tasks = Array.from({ length: 24 }, (_, index) => ({
  name: `t${index}`,
  family: `f${index % 8}`,
  level: (index % 5) / 10,
}));
/** Factors 0 and 1 each add 0.3 alone and nothing together. Factor 2 adds 0.1. */
const truth = (cell: Cell) => (cell[0] === cell[1] ? 0 : 0.3) + (cell[2] ? 0.1 : 0);

function measure(rollouts: number, seed: number, draw = (rate: number) => rate) {
  return factorialDesign(5, tasks, rollouts, seededRandom(seed)).map(({ task, cells }) => ({
    task: task.name,
    family: task.family,
    runs: cells.map((cell) => ({ cell, value: draw(task.level + truth(cell)) })),
  }));
}

describe("a factorial design", () => {
  it("fits its budget, repeats no cell in a block, and has each factor on in half of every block", () => {
    const property = fc.property(
      fc.integer({ min: 1, max: 5 }),
      fc.integer({ min: 4, max: 900 }),
      (factors, rollouts) => {
        const blocks = factorialDesign(factors, tasks, rollouts, seededRandom(rollouts));
        expect(blocks.length).toBeGreaterThan(0);
        expect(blocks.flatMap(({ cells }) => cells).length).toBeLessThanOrEqual(rollouts);
        for (const { cells } of blocks.slice(0, 3)) {
          expect(new Set(cells.map(String)).size).toBe(cells.length);
          for (let factor = 0; factor < factors; factor++)
            expect(cells.filter((cell) => cell[factor])).toHaveLength(cells.length / 2);
        }
      },
    );
    fc.assert(property, { seed: 1, numRuns: 50 });
  });

  it("gives exact effects from a half fraction, whatever the tasks' difficulty", () => {
    const blocks = measure(256, 1);
    expect(blocks[0]?.runs).toHaveLength(16);
    const predict = predictor(blocks, 5, { mean: 0, spread: 1, noise: 0 });
    for (const { cell } of blocks[0]?.runs ?? []) expect(predict(cell)).toBeCloseTo(truth(cell));
  });

  it("is unbiased in its smallest fraction, and its intervals cover the truth", () => {
    const runs = Array.from({ length: 200 }, (_, seed) => {
      const random = seededRandom(seed + 1000);
      return measure(100, seed, (rate) => Number(random() < rate));
    });
    for (const [term, size] of [
      [[2], 0.1],
      [[3], 0],
      [[0, 1], -0.3],
    ] as const) {
      const effects = runs.map((blocks) => pairedEffect(contrastsOf(blocks, term)));
      expect(Math.abs(mean(effects.map((effect) => effect.mean)) - size)).toBeLessThan(0.025);
      expect(mean(effects.map(({ low, high }) => Number(low <= size && size <= high)))).toBeGreaterThanOrEqual(0.95);
    }
  });
});
