import { copyFileSync, mkdirSync, readdirSync, readFileSync, renameSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import picomatch from "picomatch";
import { globSync } from "tinyglobby";
import { expect, onTestFinished, test } from "vitest";
import { writeTasks } from "../../bench/kills/scenarios.ts";
import { readLedger } from "../../evolve/experiment/ledger/entries.ts";
import { openPurse } from "../../evolve/experiment/purse.ts";
import { searchesFor } from "../../evolve/search/state.ts";
import { readJournal } from "../../kernel/driver/journal.ts";
import { readTask } from "../../kernel/task/read.ts";
import { readTrials } from "../../kernel/trial/read.ts";
import { Budget } from "../../measure/budget.ts";
import { remembering } from "../../measure/remember.ts";
import { dryReplay } from "../../measure/replay.ts";
import { minedTasks } from "../../mining/store/mined.ts";
import { ownTrace } from "../../mining/store/store.ts";
import { readLooks } from "../../release/eval/looks.ts";
import { mergeBranches } from "../../release/merge/merge.ts";
import { gatherReport } from "../../report/data/report.ts";
import { withSetting } from "../../workspace/listeners.ts";
import { type EditEvent, readLog } from "../../workspace/log.ts";
import { mineBatch, storeOf } from "../../workspace/mine.ts";
import { splitsOf } from "../../workspace/tasks.ts";
import { findHarness, openWorkspace, type Workspace } from "../../workspace/workspace.ts";
import { lorimer, lorimerJson } from "../support/cli.ts";
import { scratchDir, scriptedModel } from "../support/lab.ts";
import { models, SAMPLE, unpacked } from "./sample.ts";

const trialsOf = ({ trialsDir, config }: Workspace) => readTrials(trialsDir, config.reward);

/** Each kind of file with a version of Lorimer's, and a way into the product's reader for it. */
const READERS: Record<string, (workspace: Workspace, path: string) => unknown> = {
  "lorimer.toml": ({ dir }) => openWorkspace(dir),
  "splits.json": (workspace) => splitsOf(workspace),
  "log.jsonl": readLog,
  "looks.jsonl": readLooks,
  "spend.jsonl": (_, path) => new Budget(path).spent,
  "ledger.jsonl": (_, path) => readLedger(path),
  "experiments.jsonl": (_, path) => openPurse(path, "observation-1", 0),
  "mined.jsonl": ({ stateDir }) => minedTasks(stateDir),
  "searches/*.json": (workspace) => searchesFor(workspace, ["observation"]),
  "trials/*/result.json": trialsOf,
  "trials/*/agent/journal.jsonl": (_, path) => readJournal(path),
  "imported/*.json": (workspace) => storeOf(workspace).list().map(storeOf(workspace).trace),
  "diagnoses/*.json": async (workspace) => {
    const [round] = readLog(workspace).filter((event) => event.type === "round");
    const batch = trialsOf(workspace).filter(({ name }) => round.trials.includes(name));
    const model = scriptedModel(() => "", { hash: batch[0].modelHash });
    await mineBatch(workspace, { batch, train: (await splitsOf(workspace)).train, model });
    if (model.requests.length > 0) throw new Error("The model was asked again.");
  },
  // A reply is found by the hash of its request, so it is put where a known request leads.
  "replies/*.json": async (_, path) => {
    const [dir, request] = [scratchDir(), { messages: [], tools: [], seed: 0 }];
    const model = remembering(
      scriptedModel(() => ""),
      dir,
    );
    await model.complete(request);
    copyFileSync(path, join(dir, `${readdirSync(dir)}`));
    return model.complete(request);
  },
  // A plan is read by a merge that was killed before it was logged.
  "merges/*.json": async (workspace) => {
    const [log, planned] = [join(workspace.stateDir, "log.jsonl"), new Error("Planned.")];
    const whole = readFileSync(log);
    writeFileSync(log, "");
    const onPlan = () => {
      throw planned;
    };
    const merging = withSetting(workspace, {}, (setting) => mergeBranches({ ...setting, onPlan }, { allowance: 30 }));
    const error = await merging.catch((error) => error).finally(() => writeFileSync(log, whole));
    if (error !== planned) throw error;
  },
};
/** They held a killed gate's allowance, which it now works out again. */
const UNREAD = ["gates/*.json"];
/** The rest of a Harbor job. A trial's files go by the version in its `result.json`, and a trajectory by ATIF's. */
const HARBORS = [
  "trials/{.open,config.json,result.json}",
  "trials/*/{config.json,verifier/*,agent/{trajectory,commands}.json}",
];

function filesOf(dir: string, pattern: string) {
  return globSync(pattern, { cwd: pattern === "lorimer.toml" ? dir : join(dir, ".lorimer"), absolute: true }).sort();
}

const workspace = await openWorkspace(unpacked());
// The scripted solver knows a task by its place in the order that they were made in.
models.tasks = writeTasks(scratchDir(), 9).map((dir) => readTask(dir));

test("every stored file is of a known kind, and none holds a path of the machine that made it", () => {
  const stored = globSync("**", { cwd: join(SAMPLE, ".lorimer"), dot: true });
  expect(stored.filter((path) => !picomatch.isMatch(path, [...Object.keys(READERS), ...UNREAD, ...HARBORS]))).toEqual(
    [],
  );
  for (const path of stored) expect(readFileSync(join(SAMPLE, ".lorimer", path), "utf8")).not.toMatch(/lorimer-sample/);
});

test.each(Object.entries(READERS))(
  "%s has a version and is read, and a newer one is not misread",
  async (pattern, read) => {
    const paths = filesOf(workspace.dir, pattern);
    const version = /(?<=format"?(:| =) ?)1/;
    for (const path of paths) {
      expect(readFileSync(path, "utf8")).toMatch(version);
      await read(workspace, path);
    }
    const [path] = paths;
    const text = readFileSync(path, "utf8");
    onTestFinished(() => writeFileSync(path, text));
    writeFileSync(path, text.replace(version, "2"));
    // A diagnosis can be made again from the trials, so one that cannot be read is.
    const outcome = pattern.startsWith("diagnoses") ? "asked again" : "is in the format of a newer Lorimer. Upgrade";
    await expect(async () => read(workspace, path)).rejects.toThrow(outcome);
  },
);

test("every journal replays to its trial's end, and every trajectory has its steps", async () => {
  const harnesses = await Promise.all(
    ["base", "observation", "context", "heavy"].map((name) => findHarness(workspace, name)),
  );
  const trials = trialsOf(workspace).filter(({ model }) => model);
  expect(trials.filter(({ fork }) => fork).length).toBeGreaterThan(0);
  for (const trial of trials) {
    const dir = join(workspace.trialsDir, trial.name);
    const [journal, harness] = [
      readJournal(join(dir, "agent/journal.jsonl")),
      harnesses.find(({ hash }) => hash === trial.harness),
    ];
    expect(journal && harness && (await dryReplay(trial, journal, harness))).toEqual({ fired: trial.fired });
    expect(ownTrace(dir).filter(({ source }) => source === "agent")).toHaveLength(trial.steps);
  }
});

test("after a move, status, log, report and mine show what happened, and evolve goes on from the kill", async () => {
  const before = unpacked();
  await lorimer(before, ["status"]);
  const dir = join(dirname(before), "moved");
  renameSync(before, dir);
  expect(await lorimerJson(dir, ["status"])).toMatchObject({
    splits: { train: 4, validation: 3, test: 2 },
    trials: { trials: 16, passed: 8, failed: 8, unscored: 0 },
    spent: { tokens: 181_833, rollouts: 72, unanswered: { tokens: 10_536 } },
    caps: { rollouts: 200 },
    modules: [{}, {}, { module: "observation", accepted: 1, rejected: 1, unfinished: true }, { accepted: 1 }, {}],
    releases: ["heavy", "lite", "medium", "v1-heavy", "v1-lite", "v1-medium"],
  });
  const { events } = await lorimerJson(dir, ["log"]);
  expect(events.map(({ type, verdict }: EditEvent) => verdict ?? type).join()).toBe(
    "round,rejected,accepted,accepted,undecided,undecided,merge,not shown",
  );
  expect(await lorimerJson(dir, ["mine"])).toMatchObject({ trials: 3, buckets: { allSuccess: 1, allFail: 2 } });
  expect(await gatherReport(await openWorkspace(dir))).toMatchObject({
    imported: 1,
    evaluations: [{ tag: "v1-heavy", base: { score: { passRate: 0 } }, release: { score: { passRate: 1 } } }],
  });

  const journals = filesOf(dir, "trials/*/agent/journal.jsonl").map((path) => [path, readFileSync(path, "utf8")]);
  const resumed = await lorimerJson(dir, ["evolve", "observation", "--epochs", "2"]);
  expect(resumed).toMatchObject({ exitCode: 0, ending: "epochs", accepted: 1 });
  for (const [path, text] of journals) expect(readFileSync(path, "utf8").slice(0, text.length)).toBe(text);
  // The rollout that the kill cut short is finished, and is not counted again.
  expect(trialsOf(await openWorkspace(dir))).toHaveLength(16 + 1 + (resumed.spent.rollouts - 72));
});

test("tasks that have moved are found again with -p, and so is a workspace behind a link", async () => {
  const dir = unpacked();
  const [tasks, link] = [join(scratchDir(), "tasks"), join(scratchDir(), "a/b/link")];
  renameSync(join(dir, "tasks"), tasks);
  mkdirSync(dirname(link), { recursive: true });
  symlinkSync(dir, link);
  await expect(splitsOf(await openWorkspace(dir))).rejects.toThrow("is gone");
  const { test } = await splitsOf(await openWorkspace(link), { path: tasks });
  expect(test.map(({ name }) => name)).toEqual((await splitsOf(workspace)).test.map(({ name }) => name));
  expect(await splitsOf(await openWorkspace(dir))).toMatchObject({ test });
});
