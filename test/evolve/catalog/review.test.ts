import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { catalogSource, isShipped } from "../../../evolve/catalog/edits.ts";
import { evolveModule } from "../../../evolve/search/evolve.ts";
import { gateUncommitted } from "../../../evolve/search/gate.ts";
import { baselineHarness } from "../../../kernel/harness/harness.ts";
import { withLab } from "../../../workspace/lab.ts";
import { readLog } from "../../../workspace/log.ts";
import { ensureWorkspace } from "../../../workspace/workspace.ts";
import { taskOf } from "../../kernel/task/fixture.ts";
import { scratchDir } from "../../support/lab.ts";
import { startModelServer } from "../../support/model-server.ts";

let reviews = 0;
// It claims at once, and as a reviewer refuses everything.
const solver = await startModelServer(({ tools }) => {
  const call = (name, args = {}) => ({ calls: [{ name, args }] });
  if (tools.includes("report")) return call("report", { findings: [] });
  if (!tools.includes("verdict")) return call("task_complete");
  reviews++;
  return call("verdict", { summary: "No.", problems: ["Nonsense."], verdict: "fail" });
});
afterAll(() => solver.close());

const tasks = ["a", "b", "c", "d"].map((name) => ({
  ...taskOf({ "instruction.md": `Write /app/${name}.txt`, "tests/test.sh": "echo 0 > /logs/verifier/reward.txt" }),
  name,
  family: name,
}));
const splits = { train: tasks.slice(0, 2), validation: tasks.slice(2), test: [] };
const path = "completion/named-files-exist.ts";

/** The review gate's verdicts on the edits that `work` logs. */
async function reviewed(evolve, work) {
  const workspace = await ensureWorkspace(scratchDir(), {
    ...{ solver: solver.settings, sandbox: "embedded", max_steps: 4, budget: { max_rollouts: 50 } },
    evolve: { attempts: 1, epochs: 1, ...evolve },
  });
  reviews = 0;
  await withLab(workspace, { tasks }, (lab) => work({ workspace, lab, splits }));
  return readLog(workspace).flatMap(({ gates = [] }) => gates.find(({ gate }) => gate === "review")?.passed ?? []);
}

test("a catalog run asks no model for a review", async () => {
  const verdicts = await reviewed({ catalog: true }, (setting) => evolveModule(setting, "completion"));
  expect([new Set(verdicts), reviews]).toEqual([new Set([true]), 0]);
});

test.each([
  ["", true, 0],
  ["// One more line.\n", false, 1],
])("an entry copied by hand under its own title, with %j added, passes: %s", async (added, passed, asked) => {
  const verdicts = await reviewed({ catalog: true }, (setting) => {
    writeFileSync(join(setting.workspace.repository.dir, path), catalogSource(path) + added);
    return gateUncommitted(setting, "completion", {
      title: "Check that the files the task asks for exist",
      allowance: 4,
    });
  });
  expect([verdicts, reviews]).toEqual([[passed], asked]);
});

test("an entry with anything more or less is not the entry", () => {
  const entry = { "completion/confirm.ts": null, "completion/check-after-change.ts": "" };
  entry["completion/check-after-change.ts"] = catalogSource("completion/check-after-change.ts");
  const edits = [entry, { ...entry, "completion/more.ts": "" }, { ...entry, "loop/ask-again.ts": null }, {}];
  expect(edits.map((edit) => isShipped(baselineHarness(), { edit, author: "model" }))).toEqual([
    true,
    false,
    false,
    false,
  ]);
});
