import { describe, expect, test } from "vitest";
import { embeddedSandbox } from "../../adapters/sandbox/embedded/provider.ts";
import type { Task } from "../../kernel/task/task.ts";
import { starterTasks } from "../support/lab.ts";
import {
  expectOnlySolutionPasses,
  expectSlipsFailAndMend,
  expectStepsHold,
  inSandbox,
  referenceOf,
  type,
} from "./play.ts";

const provider = embeddedSandbox();
const tasks = starterTasks({ perFamily: 1 });

describe.each(tasks)("$family", (task) => {
  test("doing nothing fails and the solution passes", () => expectOnlySolutionPasses(provider, task));
  test("steps need only what was shown, and errors change nothing", () => expectStepsHold(provider, task));
  test("each slip fails, shows in the check and can be repaired", () => expectSlipsFailAndMend(provider, task));
});

test("a third of the families hide a needed line in a long output, at the head, the tail or the middle", async () => {
  const places = (await Promise.all(tasks.map(placeInLongOutput))).filter((place) => place !== undefined);
  expect(places.length).toBeGreaterThanOrEqual(tasks.length / 3);
  expect(new Set(places)).toEqual(new Set(["head", "middle", "tail"]));
});

/** Where the first need that no short output gives away is printed. */
function placeInLongOutput(task: Task) {
  const { steps } = referenceOf(task);
  return inSandbox(provider, task, async (sandbox) => {
    const outputs: string[] = [];
    for (const { command, needs } of steps) {
      for (const need of needs) {
        const [only, ...others] = outputs.filter((output) => output.includes(need));
        if (!only || others.length > 0 || only.length < 12_000) continue;
        expect(only.length).toBeLessThan(60_000);
        const at = only.indexOf(need);
        return at < 2500 ? "head" : only.length - at < 2500 ? "tail" : "middle";
      }
      outputs.push((await type(sandbox, command)).output);
    }
  });
}
