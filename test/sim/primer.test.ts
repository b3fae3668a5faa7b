import { expect, test } from "vitest";
import { embeddedSandbox } from "../../adapters/sandbox/embedded/provider.ts";
import { joinFamilies } from "../../corpus/split/families.ts";
import { PRIMER_FAMILIES } from "../../sim/families.ts";
import { starterTasks } from "../support/lab.ts";
import { expectOnlySolutionPasses } from "./play.ts";

const provider = embeddedSandbox();
const tasks = starterTasks({ perFamily: 1, families: PRIMER_FAMILIES.map(({ name }) => name) });

test.each(tasks)("$family: doing nothing fails and the solution passes", (task) =>
  expectOnlySolutionPasses(provider, task),
);

test("no two families are so alike that a split joins them", () => {
  expect(new Set(joinFamilies(tasks).map(({ family }) => family)).size).toBe(80);
});
