import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { InputError } from "../../kernel/support/errors.ts";
import { readTask } from "../../kernel/task/read.ts";
import { STARTER_FAMILIES } from "../../sim/families.ts";
import { drawFor, MAX_PER_FAMILY } from "../../sim/tasks/draw.ts";
import { writeStarterTasks } from "../../sim/write.ts";
import { scratchDir } from "../support/lab.ts";

const hashes = (seed: number) =>
  writeStarterTasks(scratchDir(), { seed, perFamily: 1 }).map((dir) => readTask(dir).hash);

test("a seed fixes every byte, and another seed changes every task", () => {
  const first = hashes(1);
  expect(hashes(1)).toEqual(first);
  expect(hashes(2).filter((hash) => first.includes(hash))).toEqual([]);
});

test("no two tasks share an instruction", () => {
  const projects = Array.from({ length: MAX_PER_FAMILY }, (_, index) => drawFor("any", 0, index).project);
  expect(new Set(projects).size).toBe(MAX_PER_FAMILY);
  const draws = STARTER_FAMILIES.map((family) => ({ family, draw: drawFor("any", 0, 0) }));
  const instructions = draws.map(({ family, draw }) => family.generate(draw).instruction);
  for (const instruction of instructions) expect(instruction).toContain(projects[0]);
  expect(new Set(instructions).size).toBe(STARTER_FAMILIES.length);
});

test("writing again restores the chosen tasks, whatever else is written with them", () => {
  const dir = scratchDir();
  const tasks = writeStarterTasks(dir, { families: ["page-count"] }).map(readTask);
  expect(tasks.map((task) => task.name)).toEqual([1, 2, 3, 4].map((number) => `page-count-${number}`));
  expect(tasks[0].metadata).toMatchObject({ family: "page-count", category: "bug-repair", embedded: true });
  writeFileSync(join(tasks[0].dir, "environment/app/stale.txt"), "left over");
  writeStarterTasks(dir, { families: ["count-level", "page-count"], perFamily: 1 });
  expect(readTask(tasks[0].dir).hash).toBe(tasks[0].hash);
});

test.each([{ families: ["page-cuont"] }, { perFamily: 0 }, { perFamily: 1.5 }, { perFamily: MAX_PER_FAMILY + 1 }])(
  "%j is refused",
  (options) => expect(() => writeStarterTasks(scratchDir(), options)).toThrow(InputError),
);
