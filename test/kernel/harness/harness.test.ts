import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { applyEdits, editBetween, harnessOf } from "../../../kernel/harness/harness.ts";
import { describeHarness, excludes } from "../../../kernel/harness/load.ts";
import { baselineWith, inserting } from "../../support/mechanisms.ts";

const path = fc.constantFrom("loop/a.ts", "loop/b.ts", "tools/a.ts", "tools/shared/c.ts", "context/d.ts");
const harness = fc.dictionary(path, fc.string({ maxLength: 2 })).map(harnessOf);
const edit = fc.dictionary(path, fc.option(fc.string({ maxLength: 2 })));
const SEEDED = { seed: 1 };

describe("the edit algebra", () => {
  test("the edit between two harnesses turns one into the other", () => {
    const property = fc.property(harness, harness, (a, b) => applyEdits(a, editBetween(a, b)).hash === b.hash);
    fc.assert(property, SEEDED);
  });

  test("edits to different files commute", () => {
    const property = fc.property(harness, edit, edit, (parent, a, b) => {
      fc.pre(Object.keys(a).every((file) => !(file in b)));
      expect(applyEdits(parent, a, b)).toEqual(applyEdits(parent, b, a));
    });
    fc.assert(property, SEEDED);
  });

  test("an edit changes the hash only if it changes a file", () => {
    const property = fc.property(harness, edit, (parent, change) => {
      const changes = Object.entries(change).some(([file, text]) => (parent.files[file] ?? null) !== text);
      expect(applyEdits(parent, change).hash !== parent.hash).toBe(changes);
    });
    fc.assert(property, SEEDED);
  });
});

describe("loading", () => {
  const HOOK = "hooks: { afterTool: () => undefined }";

  test("orders mechanisms by order, then id", async () => {
    const edits = [
      ["b", -1],
      ["a", -1],
      ["c", -200],
    ].map(([id, order]) => inserting("observation", `${id}`, `order: ${order}, ${HOOK}`));
    const ids = (await describeHarness(baselineWith(...edits))).map(({ id }) => id);
    expect(ids.slice(0, 4)).toEqual(["c", "prompt", "a", "b"]);
  });

  test.each([
    [
      "a second holder of a group",
      inserting("observation", "x", `group: "output-cap", ${HOOK}`),
      /singleton group "output-cap"/,
    ],
    ["another module's hook", inserting("loop", "x", HOOK), /loop does not own afterTool/],
    ["an id that is taken", inserting("observation", "confirm", HOOK), /share the id/],
    [
      "a value out of range",
      inserting("observation", "x", `params: { n: { value: 9, min: 0, max: 1 } }, ${HOOK}`),
      /outside its range/,
    ],
    ["a syntax error", { "loop/x.ts": "export default {" }, /loop\/x.ts:1/],
    ["no mechanism", { "loop/x.ts": "export const a = 1;" }, /default export/],
    ["an import of the host", inserting("observation", "x", HOOK, 'import "node:fs";'), /imports node:fs/],
    [
      "an import of another module",
      inserting("observation", "x", HOOK, 'import "../tools/shared/arguments.ts";'),
      /neither the contract/,
    ],
    ["a hang on loading", inserting("observation", "x", HOOK, "while (true) {}"), /does not load.*time limit/],
  ])("refuses %s", async (_, change, reason) => {
    await expect(describeHarness(baselineWith(change))).rejects.toThrow(reason);
  });

  test("edits exclude each other by file or by group", async () => {
    const [a, b] = ["a", "b"].map((id) => inserting("observation", id, `group: "g", ${HOOK}`));
    expect(await excludes(baselineWith(), a, b)).toBe(true);
    expect(await excludes(baselineWith(), a, a)).toBe(true);
    expect(await excludes(baselineWith(), a, inserting("observation", "c", HOOK))).toBe(false);
  });
});
