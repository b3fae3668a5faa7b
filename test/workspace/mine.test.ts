import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { writeManifest } from "../../corpus/manifest.ts";
import { applyEdits, baselineHarness } from "../../kernel/harness/harness.ts";
import type { Task } from "../../kernel/task/task.ts";
import { minedTasks } from "../../mining/store/mined.ts";
import { simModel } from "../../sim/solver/model.ts";
import { comparePair, importJobs, mineBatch, mineWorkspace, readTrace, searchWorkspace } from "../../workspace/mine.ts";
import { ensureWorkspace } from "../../workspace/workspace.ts";
import { CLEAN, RUT, run, writeJob } from "../mining/fixtures.ts";
import { DAMAGE, fuzzing } from "../support/hostile.ts";
import { commandsModel, scratchDir, scriptedModel, starterTasks, testLab } from "../support/lab.ts";

const SPLITS = { kept: "train", rotated: "validation", sealed: "test" } as const;
const silent = () => scriptedModel(() => ({ name: "report", args: { findings: [] } }));

const graded = (task: string) =>
  `>   assert total() == 1234\nE   assert 7 == 1234\nE   KeyError: graded-${task}\nFAILED t.py::test_${task}`;

/** Imported pairs of a task in each split and of one in none, each with words of its own. */
async function splitWorkspace() {
  const workspace = await ensureWorkspace(scratchDir());
  const tasks = Object.entries(SPLITS).map(([name, split]) => ({
    name: `org/${name}`,
    split,
    dir: name,
    hash: "",
    family: name,
  }));
  writeManifest(workspace.stateDir, { format: 1, seed: 0, tasks, screenedAgainst: [], excluded: [] });
  const trials = [...Object.keys(SPLITS), "unsplit"].flatMap((task) => [
    { task, reward: 1, steps: CLEAN },
    {
      task: `terminal-bench/${task}`,
      reward: 0,
      steps: [run(`echo ${task}`, `ValueError: ${task}`), ...RUT],
      files: { "verifier/test-stdout.txt": graded(task) },
    },
  ]);
  await importJobs(workspace, [writeJob(trials)]);
  return workspace;
}

test("a round sees imports of training tasks alone, and nothing of them when blind", async () => {
  const [workspace, model] = [await splitWorkspace(), silent()];
  await searchWorkspace(workspace, "make", 1);
  const options = { batch: [], train: [{ name: "org/kept" } as Task], model };
  const blind = await mineBatch(workspace, { ...options, blind: true });
  expect(blind.map(({ symptom }) => symptom)).toContain("rut");
  expect(JSON.stringify(blind)).not.toMatch(/kept|make all/);
  expect(model.requests).toEqual([]);

  const seen = JSON.stringify([await mineBatch(workspace, options), model.requests]);
  expect(seen).toContain("echo kept");
  expect(seen).toMatch(/test_kept.*graded-kept/);
  expect(seen).not.toMatch(/rotated|sealed|unsplit|1234/);
});

test("held-out tasks never show, and what did show is known to be mined", async () => {
  const workspace = await splitWorkspace();
  expect(minedTasks(workspace.stateDir).size).toBe(0);
  const found = await searchWorkspace(workspace, "ValueError", 50);
  expect([...minedTasks(workspace.stateDir)].sort()).toEqual(["kept", "unsplit"]);
  const mined = await mineWorkspace(workspace);
  expect(mined).toMatchObject({ trials: 4, withheld: 4 });
  expect(JSON.stringify([mined, found])).not.toMatch(/rotated|sealed/);
  expect(readTrace(workspace, "kept__1").tests?.output).toBe(graded("kept"));
  expect(() => comparePair(workspace, ["sealed"])).toThrow("No task");
  expect(() => readTrace(workspace, "rotated__2")).toThrow("No trial");
});

test("whatever the split was before, no reader shows a task that is held out now, or a round one that is not in train", async () => {
  const [workspace, names] = [await splitWorkspace(), [...Object.keys(SPLITS), "unsplit"]];
  const places = fc.array(fc.constantFrom("train", "validation", "test", undefined), { minLength: 4, maxLength: 4 });
  const property = fc.asyncProperty(places, async (splits) => {
    const tasks = names.flatMap((name, at) =>
      splits[at] ? { name, split: splits[at], dir: name, hash: "", family: name } : [],
    );
    writeManifest(workspace.stateDir, { format: 1, seed: 0, tasks, screenedAgainst: [], excluded: [] });
    const namesIn = (...seen: unknown[]) =>
      names.filter((name) => new RegExp(`${name}__|echo ${name}`).test(JSON.stringify(seen)));
    const among = (...allowed: unknown[]) => names.filter((_, at) => allowed.includes(splits[at]));
    const [model, train] = [silent(), among("train").map((name) => ({ name }) as Task)];
    expect(namesIn(await mineBatch(workspace, { batch: [], train, model }), model.requests)).toEqual(among("train"));
    expect(namesIn(await mineWorkspace(workspace, { model }), model.requests)).toEqual(among("train", undefined));
    expect(namesIn(await searchWorkspace(workspace, "ValueError", 50))).toEqual(among("train", undefined));
  });
  await fc.assert(property, fuzzing(4));
});

test("an all-fail task borrows an older success, later trials change nothing, and scripts are not mined", async () => {
  const workspace = await ensureWorkspace(scratchDir());
  const train = starterTasks({ families: ["count-level"], perFamily: 1 });
  const lab = testLab(simModel(train), { dir: workspace.stateDir });
  const rollOut = (harness = baselineHarness(), attempts = ["1", "2", "3", "4"]) =>
    Promise.all(attempts.map((attempt) => lab.trial(harness, train[0] as Task, attempt)));
  const broken = applyEdits(baselineHarness(), {
    "observation/fragile.ts": `import { mechanism } from "../contract.ts";
export default mechanism("observation", { id: "fragile", purpose: "Throws.", hooks: { afterTool() { throw new Error("no"); } } });`,
  });
  await rollOut();
  await lab.trial("oracle", train[0] as Task, "1");
  const batch = await rollOut(broken, ["1", "2"]);
  const model = silent();
  const findings = await mineBatch(workspace, { batch, train, model, harness: broken });
  expect(findings[0]).toMatchObject({ module: "observation", mechanism: "fragile", symptom: "harness-crash" });
  expect(model.requests[0]?.messages[1]?.text).toContain("The success ran under a harness with other edits");

  await Promise.all([rollOut(baselineHarness(), ["5", "6"]), rollOut(broken, ["3"])]);
  expect(await mineBatch(workspace, { batch, train, model, harness: broken })).toEqual(findings);
  expect(await mineWorkspace(workspace)).toMatchObject({ trials: 6, simulated: true });

  const trajectory = join(lab.dirOf(batch[0]), "agent/trajectory.json");
  DAMAGE.cut(trajectory);
  await expect(mineBatch(workspace, { batch, train })).rejects.toThrow(`${trajectory}: not valid JSON`);
  await lab.close();
});

test("the order in which a batch's trials ended does not choose the one that is diagnosed", async () => {
  const workspace = await ensureWorkspace(scratchDir());
  const train = starterTasks({ families: ["count-level"], perFamily: 1 });
  const lab = testLab(commandsModel("echo $RANDOM$RANDOM"), { dir: workspace.stateDir });
  const batch = await Promise.all(["1", "2"].map((attempt) => lab.trial(baselineHarness(), train[0], attempt)));
  const model = silent();
  for (const [index, trial] of batch.entries()) {
    const path = join(lab.dirOf(trial), "result.json");
    const finished_at = `${2100 + index}-01-01T00:00:00Z`;
    writeFileSync(path, JSON.stringify({ ...JSON.parse(readFileSync(path, "utf8")), finished_at }));
    await mineBatch(workspace, { batch, train, model });
  }
  expect(model.requests).toHaveLength(1);
  await lab.close();
});

test("with the catalog, only a model that the user named for it diagnoses", async () => {
  const [workspace, model] = [await splitWorkspace(), silent()];
  const options = { batch: [], train: [{ name: "org/kept" } as Task], model };
  workspace.config.evolve.catalog = true;
  await mineBatch(workspace, options);
  expect(model.requests).toEqual([]);
  workspace.config.diagnoser = { name: "test/named" };
  await mineBatch(workspace, options);
  expect(model.requests).toHaveLength(1);
});
