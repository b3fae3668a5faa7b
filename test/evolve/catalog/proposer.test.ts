import { globSync } from "tinyglobby";
import { describe, expect, test } from "vitest";
import { changeFor } from "../../../evolve/catalog/edits.ts";
import { ENTRIES } from "../../../evolve/catalog/entries.ts";
import { paramsOf, withParam } from "../../../evolve/catalog/params.ts";
import { catalogProposer } from "../../../evolve/catalog/proposer.ts";
import type { Brief } from "../../../evolve/propose/proposer.ts";
import { staticGate } from "../../../gates/static.ts";
import { applyEdits, baselineHarness, harnessOf, moduleOf } from "../../../kernel/harness/harness.ts";
import { describeHarness } from "../../../kernel/harness/load.ts";
import { readText } from "../../../kernel/support/files.ts";
import { packagePath } from "../../../kernel/support/package.ts";
import type { Finding, Symptom } from "../../../mining/detect/finding.ts";
import { simModel } from "../../../sim/solver/model.ts";
import { starterTasks } from "../../support/lab.ts";
import { harnessWith } from "./support.ts";

const baseline = baselineHarness();
const everything = harnessWith(...ENTRIES.map(({ path }) => path));

function finding(symptom: Symptom, tasks = 1, more: Partial<Finding> = {}): Finding {
  const names = Array.from({ length: tasks }, (_, index) => `task-${index}`);
  const seen = { basis: "observed", source: "detector", summary: "Seen." } as const;
  return { module: "observation", hook: "afterTool", symptom, tasks: names, ...seen, citations: [], ...more };
}

function propose(findings: Finding[], more: Partial<Brief> = {}) {
  const brief = { module: "observation", harness: baseline, findings, tried: [], wanted: 20, round: 1 } as const;
  return catalogProposer().propose({ ...brief, ...more });
}

async function titles(findings: Finding[], more: Partial<Brief> = {}) {
  return (await propose(findings, more)).map(({ title }) => title);
}

describe("the catalog", () => {
  test("lists every mechanism file", () => {
    const files = globSync("**/*.ts", { cwd: packagePath("evolve/catalog/mechanisms") });
    expect(ENTRIES.flatMap(({ type, path }) => (type === "insert" ? [path] : [])).sort()).toEqual(files.sort());
  });

  test("is in the manual, each entry with its symptoms", () => {
    const rows = readText(packagePath("docs/mechanisms.md")).split("\n");
    const isListed = ({ path, targets }) =>
      rows.some((row) => row.includes(`\`${path.slice(0, -3)}\``) && row.includes(`| ${targets.join(", ")} `));
    expect(ENTRIES.filter((entry) => !isListed(entry))).toEqual([]);
  });

  test("passes the static gate, entry by entry", async () => {
    const tasks = starterTasks({ perFamily: 2 });
    for (const entry of ENTRIES) {
      const edit = changeFor(entry, baseline)?.edit ?? {};
      const verdict = await staticGate({ parent: baseline, edit, module: moduleOf(entry.path), tasks });
      expect.soft(verdict.passed, `${entry.path}: ${verdict.reasons}`).toBe(true);
    }
  }, 60_000);
});

describe("catalogProposer", () => {
  test("answers the finding with the most tasks first, and gives no more than is wanted", async () => {
    const first = (cut: number, ignored: number) =>
      titles([finding("output-cut", cut), finding("ignored-error", ignored)], { wanted: 1 });
    expect(await first(5, 2)).toEqual(["Save a cut output to a file"]);
    expect(await first(2, 5)).toEqual(["Say plainly that a command failed"]);
  });

  test("proposes nothing that no finding calls for", async () => {
    expect(await titles([])).toEqual([]);
    expect(await titles([finding("idle-polling")])).toEqual([]);
  });

  test("gives an entry's published effect with its rationale", async () => {
    const [proposal] = await propose([finding("missed-requirement")], { module: "loop" });
    expect(proposal?.rationale).toMatch(/^Seen\.\n.*\n.*ModularRSI: 47\.57 to 50\.56 for its whole/);
  });

  test.each([
    [{}, []],
    [{ simulated: false }, ["loop/plan-and-guard.ts"]],
    [{ simulated: false, seesImages: true }, ["loop/plan-and-guard.ts", "tools/read-image.ts"]],
    [
      { simulated: false, ranges: { effort: { low: "low", high: "high" } } },
      ["loop/effort-by-phase.ts", "loop/plan-and-guard.ts"],
    ],
  ])("proposes only what suits a solver that is sim but for %j", async (info, paths) => {
    const { propose } = catalogProposer({ ...simModel([]).info, ...info });
    const brief = { harness: baseline, findings: [finding("misread-task")], tried: [], wanted: 20, round: 1 };
    const proposals = await Promise.all(["loop", "tools"].map((module) => propose({ ...brief, module })));
    expect(proposals.flat().flatMap(({ edit }) => Object.keys(edit))).toEqual(paths);
  });

  test("matches a diagnosis of no known kind by its hook", async () => {
    const found = await titles([finding("other", 1, { hook: "beforeTool" })], { module: "tools" });
    expect(found).toEqual(["Turn off pagers and installers' questions"]);
  });

  test("skips what is installed or decided, and retries the undecided once, last", async () => {
    const findings = [finding("ignored-error")];
    const [best, second] = (await titles(findings)) as [string, string];
    const after = (...verdicts: string[]) =>
      titles(findings, { tried: verdicts.map((decision) => ({ title: best, edit: {}, decision, reasons: [] })) });
    expect(await titles(findings, { harness: harnessWith("observation/flag-failures.ts") })).toEqual([second]);
    for (const verdict of ["rejected", "pending", "pruned"] as const) expect(await after(verdict)).toEqual([second]);
    expect(await after("undecided")).toEqual([second, best]);
    expect(await after("undecided", "undecided")).toEqual([second]);
  });

  test("replaces the holder of a singleton group", async () => {
    const [proposal] = await propose([finding("unverified-claim")], { module: "completion" });
    expect(proposal?.edit).toEqual({
      "completion/confirm.ts": null,
      "completion/check-after-change.ts": expect.any(String),
    });
  });

  test("tries a blamed mechanism's parameter both ways, within its range", async () => {
    const blame = finding("harness-crash", 1, { mechanism: "break-ruts" });
    const found = await titles([blame], { module: "loop", harness: harnessWith("loop/break-ruts.ts") });
    expect(found).toEqual(["Raise repeats of break-ruts to 4"]);
  });
});

describe("parameters", () => {
  test("are read as the isolate reads them", async () => {
    const real = (await describeHarness(everything)).flatMap(({ path, id, params }) =>
      Object.entries(params).map(([name, param]) => ({ path, mechanism: id, name, ...param })),
    );
    expect(new Set(paramsOf(everything))).toEqual(new Set(real));
  });

  test("change one at a time", () => {
    const changed = applyEdits(baseline, withParam(baseline, "tools/terminal.ts", "keysWait", 9));
    const expected = paramsOf(baseline).map((param) => (param.name === "keysWait" ? { ...param, value: 9 } : param));
    expect(paramsOf(changed)).toEqual(expected);
  });

  test("may be written in any order, but a computed one is left alone", () => {
    const source = "params: {\n a: {\n max: 1e3, min: -1,\n value: 0.5,\n }, b: { value: 2 * 4, min: 1, max: 9 } }";
    expect(paramsOf(harnessOf({ "loop/x.ts": source }))).toMatchObject([{ name: "a", value: 0.5, min: -1, max: 1000 }]);
  });

  test("refuse a value out of range", () => {
    expect(() => withParam(baseline, "observation/cap-output.ts", "bytes", 5)).toThrow("from 1000 to 100000");
  });
});
