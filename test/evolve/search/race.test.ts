import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, describe, expect, it } from "vitest";
import { evolveAll, evolveModule } from "../../../evolve/search/evolve.ts";
import { ALL, readSearch } from "../../../evolve/search/state.ts";
import { moduleOf } from "../../../kernel/harness/harness.ts";
import { unique } from "../../../kernel/support/collections.ts";
import { readTrials } from "../../../kernel/trial/read.ts";
import { opaqueId } from "../../../mining/blind.ts";
import { ownTrace } from "../../../mining/store/store.ts";
import { textOf } from "../../../mining/trace/trace.ts";
import { MODULES } from "../../../modules/contract.ts";
import { demoWorkspace } from "../../../release/demo.ts";
import { withLab } from "../../../workspace/lab.ts";
import { withSetting } from "../../../workspace/listeners.ts";
import { readLog } from "../../../workspace/log.ts";
import { ensureWorkspace } from "../../../workspace/workspace.ts";
import { taskOf } from "../../kernel/task/fixture.ts";
import { quitter } from "../../release/merge/planted.ts";
import { scratchDir } from "../../support/lab.ts";
import { baselineWith, inserting } from "../../support/mechanisms.ts";
import { startModelServer } from "../../support/model-server.ts";

// The solver never fails, so the verdicts do not hang on luck.
const solver = await startModelServer(({ messages, tools }) => {
  const call = (name, args = {}) => ({ calls: [{ name, args }] });
  if (tools.includes("verdict")) return call("verdict", { summary: "Fine.", problems: [], verdict: "pass" });
  if (tools.includes("report")) return call("report", { findings: [] });
  return messages.length > 2 ? call("task_complete") : call("bash", { command: "touch out" });
});
afterAll(() => solver.close());

// Tasks take turns at being given up by one module and crashed by another. The command takes out either fault.
const isOdd = "task.instruction.length % 2 === 1";
const crash = `hooks: { afterTool: (_, { task }) => (${isOdd} ? null.text : undefined) }`;
const base = baselineWith(quitter(isOdd).files, inserting("observation", "quit-too", crash));
const tasks = Array.from({ length: 18 }, (_, index) => ({
  ...taskOf({
    "instruction.md": `Make out${"!".repeat(index)}`,
    "solution/solve.sh": "touch out",
    "tests/test.sh": "echo $(ls out | wc -l) > /logs/verifier/reward.txt",
  }),
  name: `job-${index}`,
  family: `job-${index}`,
}));
const splits = { train: tasks.slice(0, 6), validation: tasks.slice(6), test: [] };
const settings = {
  ...{ solver: solver.settings, sandbox: "embedded", budget: { max_rollouts: 200 } },
  evolve: { batch_tasks: 6, attempts: 1, epochs: 1, catalog: "too", proposer_command: "rm -f */quit*.ts" },
};
const inSetting = (workspace, work) => withLab(workspace, { tasks }, (lab) => work({ workspace, lab, splits }));
const inPool = (workspace, onEvent?) =>
  inSetting(workspace, async (setting) => ({
    ...(await evolveAll({ ...setting, onEvent })),
    spent: setting.lab.budget.spent.rollouts,
  }));

describe("one search for all modules", async () => {
  const workspace = await ensureWorkspace(scratchDir(), settings, base);
  const stop = ({ commit }) => expect(commit, "stopped").toBeUndefined();
  const stopped = await inPool(workspace, stop).catch((error) => error);
  const { id } = readSearch(workspace, ALL);
  const first = await inPool(workspace);
  const log = readLog(workspace);
  const accepted = log.filter(({ verdict }) => verdict === "accepted");

  it("probes every module on one batch", () => {
    const probes = log.filter(({ type, round }) => type === "round" && round === 1);
    expect(probes.map(({ module }) => module)).toEqual(MODULES);
    expect(unique(probes.map(({ trials }) => trials.join()))).toHaveLength(1);
  });

  it("commits each accepted edit to its own module's branch and no other", async () => {
    expect(accepted.map(({ module }) => module)).toEqual(expect.arrayContaining(["loop", "observation"]));
    for (const { module, commit } of accepted) {
      expect(await workspace.repository.git().raw("branch", "--contains", commit)).toBe(`  module/${module}\n`);
      const changed = await workspace.repository.git().raw("diff", "--name-only", "main", commit);
      expect(unique(changed.trim().split("\n").map(moduleOf))).toEqual([module]);
    }
  });

  it("gates the catalog's edits beside the command's", () => {
    const edits = log.filter(({ type }) => type === "edit");
    expect(unique(edits.map(({ proposer }) => proposer)).sort()).toEqual(["catalog", "command"]);
  });

  it("logs the steps that an edit's finding quoted", () => {
    const cited = log.flatMap(({ finding }) => finding?.citations ?? []);
    expect(cited.length).toBeGreaterThan(0);
    for (const { trial, step, quote } of cited) {
      const name = readdirSync(workspace.trialsDir).find((stored) => opaqueId("trial", stored) === trial);
      const quoted = ownTrace(join(workspace.trialsDir, name)).find(({ id }) => id === step);
      expect(textOf(quoted)).toContain(quote);
    }
  });

  it("holds budget back, and reruns for free", async () => {
    expect(first.spent).toBeLessThanOrEqual(160);
    expect(await inPool(workspace)).toEqual(first);
  });

  it("goes on with the same search when it is stopped between two branches' commits", async () => {
    expect(stopped.message).toContain("stopped");
    expect(readSearch(workspace, ALL).id).toBe(id);
    expect(readTrials(workspace.trialsDir, workspace.config.reward)).toHaveLength(first.spent);
    for (const { module } of accepted) {
      const commits = await workspace.repository.git().raw("rev-list", "--count", `main..module/${module}`);
      expect(Number(commits)).toBe(accepted.filter((edit) => edit.module === module).length);
    }
  });

  it("lets one module go on alone, with new round numbers and what was tried", async () => {
    const { module, title } = accepted[0];
    workspace.config.budget.max_rollouts = 400;
    const alone = await inSetting(workspace, (setting) => evolveModule(setting, module));
    expect(alone.rounds).toBeGreaterThan(first.modules.find((one) => one.module === module).rounds);
    expect(alone.edits.filter((edit) => edit.title === title)).toHaveLength(1);
    const rounds = readLog(workspace).filter((event) => event.type === "round" && event.module === module);
    expect(unique(rounds.map(({ round }) => round))).toHaveLength(rounds.length);
  });
});

it("counts no turn whose edits a cap kept from the gates, and has those turns again when it is raised", async () => {
  const workspace = await ensureWorkspace(scratchDir(), settings, base);
  const stop = ({ module }) => expect(module, "stopped").not.toBe("tools");
  await expect(inPool(workspace, stop)).rejects.toThrow("stopped");
  const unprobedAt = async (cap) => {
    workspace.config.budget.max_rollouts = cap;
    return (await inPool(workspace)).modules.filter(({ ending }) => ending === "unprobed").length;
  };
  expect([await unprobedAt(30), await unprobedAt(64)]).toEqual([MODULES.length, 0]);
  const probes = readLog(workspace).filter(({ type, round }) => type === "round" && round === 1);
  expect(probes.map(({ module }) => module)).toEqual(MODULES);
});

it("runs the demo in a new folder or its own, and leaves any other alone", async () => {
  const [own, other] = [scratchDir(), scratchDir()];
  expect((await demoWorkspace(own)).config).toEqual((await demoWorkspace(own)).config);
  writeFileSync(join(other, "notes.txt"), "Mine.");
  await expect(async () => demoWorkspace(other)).rejects.toThrow(/not empty/);
  expect(readdirSync(other)).toEqual(["notes.txt"]);
});

it("the library runs the warm-up that the settings ask for", async () => {
  const settings = { solver: { name: "sim" }, budget: { max_rollouts: 30 }, evolve: { warm_up: 1 } };
  const workspace = await ensureWorkspace(scratchDir(), settings);
  await expect(withSetting(workspace, {}, (setting) => evolveAll(setting))).rejects.toThrow("no round of warm-up");
});
