import { describe, expect, it } from "vitest";
import { catalogSource } from "../../../evolve/catalog/edits.ts";
import { ENTRIES } from "../../../evolve/catalog/entries.ts";
import { staticGate } from "../../../gates/static.ts";
import { describeHarness, loadProblem } from "../../../kernel/harness/load.ts";
import type { Trial } from "../../../kernel/trial/trial.ts";
import { combine, readBranches } from "../../../release/integrate/branches.ts";
import { narrowing } from "../../../release/integrate/narrow.ts";
import { findOverlaps } from "../../../release/integrate/overlaps.ts";
import { baselineWith, inserting } from "../../support/mechanisms.ts";
import { planted } from "./planted.ts";

const base = baselineWith();
const CAP = "observation/cap-output.ts";
const capWith = (from: string, to: string) => ({ [CAP]: (base.files[CAP] ?? "").replace(from, to) });
const note = (id: string, text: string, fields = "") =>
  inserting("context", id, `${fields} hooks: { stepStart: () => "${text}" }`);

describe("reading the branches", () => {
  it("keeps a mechanism together with the one that it displaced", async () => {
    const swap = { [CAP]: null, "observation/tight-cap.ts": catalogSource("observation/tight-cap.ts") };
    const other = { "observation/flag-failures.ts": catalogSource("observation/flag-failures.ts") };
    const { pieces } = await readBranches((await planted(base, [swap, other])).repository);
    expect(pieces.map(({ edit }) => edit)).toEqual([swap, other]);
  });

  it("resolves two branches in one singleton group, and reports it", async () => {
    const rival = inserting("loop", "nudge", 'group: "nudges", hooks: { stepEnd: () => undefined }');
    const branches = await readBranches(
      (await planted(base, [note("hint", "Look.", 'group: "nudges",'), rival])).repository,
    );
    expect(branches.conflicts.map(({ paths }) => paths)).toEqual([["loop/nudge.ts", "context/hint.ts"]]);
    expect(await loadProblem(combine(branches, ["loop", "context"]))).toBeUndefined();
    expect(combine(branches, ["context"]).files).toHaveProperty(["context/hint.ts"]);
  });

  it("carries an edit over to a base that has moved, and reports one that clashes with it", async () => {
    const { repository } = await planted(base, [capWith("value: 10_000", "value: 20_000")]);
    await repository.commit("main", capWith("The longest piece", "The largest piece"), "Reword");
    expect(combine(await readBranches(repository), ["observation"]).files[CAP]).toMatch(/20_000.*The largest piece/s);
    await repository.commit("main", capWith("value: 10_000", "value: 5000"), "Retune");
    const { pieces, conflicts } = await readBranches(repository);
    expect(pieces).toEqual([]);
    expect(conflicts).toEqual([{ paths: [CAP], resolution: expect.stringContaining("changed the same lines") }]);
    expect(await repository.uncommitted()).toEqual({});
  });
});

describe("finding overlaps", () => {
  const duplicates = (...edits: Record<string, string>[]) =>
    findOverlaps(base, baselineWith(...edits), []).filter(({ duplicate }) => duplicate);

  it("sees through new names, comments and layout, but not through another literal", () => {
    const copy = (base.files[CAP] ?? "")
      .replaceAll("half", "share")
      .replace('"cap-output"', '"trim"')
      .replace("hooks: {", "hooks:\n// Trims.\n{");
    expect(duplicates({ "observation/trim.ts": copy })).toMatchObject([{ older: CAP, newer: "observation/trim.ts" }]);
    expect(duplicates(note("one", "Run the tests."), note("two", "Read the docs."))).toEqual([]);
  });

  it("calls none of the catalog's mechanisms a duplicate of another", () => {
    const all = ENTRIES.filter(({ type }) => type === "insert").map(({ path }) => ({ [path]: catalogSource(path) }));
    expect(duplicates(...all)).toEqual([]);
  });

  it("pairs unlike code that fires on the same few steps", () => {
    const [rut, flag] = ["loop/break-ruts.ts", "observation/flag-failures.ts"];
    const merged = baselineWith({ [rut]: catalogSource(rut), [flag]: catalogSource(flag) });
    const trial = (flagged: number[]) =>
      ({ name: "t", steps: 20, fired: { "break-ruts": [3, 4, 9], "flag-failures": flagged } }) as unknown as Trial;
    expect(findOverlaps(base, merged, [trial([3, 4, 9])])).toMatchObject([
      { older: rut, newer: flag, firing: 1, duplicate: false },
    ]);
    expect(findOverlaps(base, merged, [trial([5, 6, 9])])).toEqual([]);
  });
});

describe("narrowing by a rule", () => {
  const merged = baselineWith(note("hint", "Look."));
  const seen = (instruction: string, outcome: string) =>
    ({ task: { instruction, family: instruction }, before: [{ outcome }], after: { fired: { hint: [1] } } }) as never;
  const passing = ["Count the lines", "Sort the names", "Join the parts"].map((text) => seen(text, "passed"));
  const narrow = async (...failing: string[]) => {
    const hint = (await describeHarness(merged)).find(({ id }) => id === "hint");
    return hint && narrowing(merged, hint, [...passing, ...failing.map((text) => seen(text, "failed"))]);
  };

  it("switches a mechanism on only for the word that parts the tasks, in code that passes the static gate", async () => {
    const idea = await narrow("Repair the Makefile", "The makefile fails", "Read lines of the makefile");
    expect(idea?.edit["context/hint.ts"]).toContain("when: ({ instruction }) => /\\bmakefile\\b/i.test(instruction)");
    expect(await staticGate({ parent: merged, edit: idea?.edit ?? {}, tasks: [] })).toMatchObject({ passed: true });
  });

  it("proposes nothing from too few families, or where no word parts them", async () => {
    expect(await narrow("Repair the Makefile", "The makefile fails")).toBeUndefined();
    expect(await narrow("Repair the Makefile", "The makefile fails", "Find the leak")).toBeUndefined();
  });
});
