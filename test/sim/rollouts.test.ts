import { expect, test } from "vitest";
import { applyEdits, baselineHarness, type Edit } from "../../kernel/harness/harness.ts";
import { mean } from "../../kernel/support/collections.ts";
import type { Trial } from "../../kernel/trial/trial.ts";
import { type SimOptions, simModel } from "../../sim/solver/model.ts";
import { starterTasks, testLab } from "../support/lab.ts";

const tasks = starterTasks({ perFamily: 1 });

function rollOut(edit: Edit, options?: SimOptions) {
  const lab = testLab(simModel(tasks, options));
  const harness = applyEdits(baselineHarness(), edit);
  return Promise.all(tasks.map((task) => lab.trial(harness, task, "1")));
}

function passRate(trials: Trial[]) {
  return mean(trials.map(({ outcome }) => Number(outcome === "passed")));
}

test.each(["native", "text"] as const)(
  "in the %s protocol, sim is a middling solver",
  async (protocol) => {
    const trials = await rollOut({}, { protocol });
    expect(passRate(trials)).toBeGreaterThan(0.15);
    expect(passRate(trials)).toBeLessThan(0.7);
    expect(trials.filter(({ ending, steps }) => ending?.type !== "claim" || steps > 30)).toEqual([]);
  },
  60_000,
);

test("a long output overflows a small context only if nothing shortens the history", async () => {
  const overflows = async (edit: Edit) =>
    (await rollOut(edit, { contextTokens: 2500 })).filter(({ ending }) => ending?.type === "overflow").length;
  expect(await overflows({})).toBe(0);
  expect(await overflows({ "context/summarize.ts": null })).toBeGreaterThan(5);
}, 60_000);
