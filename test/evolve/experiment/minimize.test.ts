import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { minimize } from "../../../evolve/experiment/minimize.ts";
import { preparePerturbation } from "../../../evolve/experiment/perturb.ts";
import { recordingOf, replay } from "../../../evolve/experiment/replay.ts";
import { applyEdits, baselineHarness } from "../../../kernel/harness/harness.ts";
import { writeText } from "../../../kernel/support/files.ts";
import { readTask } from "../../../kernel/task/read.ts";
import { commandsModel, scratchDir, scriptedModel, testLab } from "../../support/lab.ts";

const dir = scratchDir();
const files = {
  "task.toml": "[metadata]\nembedded = true\n",
  "instruction.md": "Copy the ledger to /app/out, and keep it as it is.",
  "environment/Dockerfile": "FROM debian:bookworm-slim\nWORKDIR /app\nCOPY ledger /app/\n",
  "environment/ledger": "intact\n",
  "tests/test.sh": `reward=1
[ -s /app/out ] || { echo "FAILED copied"; reward=0; }
grep -q intact /app/ledger || { echo "FAILED kept"; reward=0; }
echo $reward > /logs/verifier/reward.txt`,
};
for (const [path, text] of Object.entries(files)) writeText(join(dir, path), text);
const task = readTask(dir);

async function recorded(...commands) {
  const solver = commandsModel(...commands);
  const lab = testLab(solver);
  labs.push(lab);
  const recording = recordingOf(lab, task, await lab.trial(baselineHarness(), task, "1"));
  solver.requests.length = 0;
  return { lab, recording, solver };
}
const labs = [];
afterAll(() => Promise.all(labs.map((lab) => lab.close())));

const cause = { 5: "target=/app/ledger", 18: 'echo broken > "${target:-/tmp/spare}"', 33: "cp /app/ledger /app/out" };
const long = await recorded(...Array.from({ length: 40 }, (_, index) => cause[index] ?? `echo ${index} >> /tmp/noise`));
const stepOf = (index) => long.recording.steps[index].step;

test("cuts 40 steps to the 3 of the cause, with no model call", async () => {
  expect(long.recording.steps).toHaveLength(40);
  const { result, steps, replays } = await minimize(long.lab, long.recording);
  expect(result).toBe("minimal");
  expect(steps.flatMap(({ commands }) => commands)).toEqual(Object.values(cause));
  expect(replays).toBeLessThan(40);
  expect(long.solver.requests).toEqual([]);
});

test("a shorter trace that fails other tests is not the same failure", async () => {
  expect(await replay(long.lab, long.recording)).toMatchObject({ failedTests: ["kept"], same: true });
  const steps = long.recording.steps.filter(({ step }) => step !== stepOf(33));
  const withoutCopy = await replay(long.lab, { ...long.recording, steps });
  expect(withoutCopy).toMatchObject({ outcome: "failed", failedTests: ["copied", "kept"], same: false });
});

test.each(["native", "text"])(
  "a %s model goes on from a changed step, and acts on what it now sees",
  async (protocol) => {
    const call = (name, command = "") =>
      protocol === "native" ? { name, args: command ? { command } : {} } : `\`\`\`${name}\n${command}\n\`\`\``;
    const scripted = scriptedModel(({ messages }, turn) => {
      const hasSeen = messages.some(({ text }) => text.includes("intact"));
      const command = ["echo first", "ls /tmp", hasSeen ? "cp ledger out" : "true"][turn];
      return command ? call("bash", command) : call("task_complete");
    });
    const lab = testLab({ ...scripted, info: { ...scripted.info, protocol } });
    labs.push(lab);
    const harness = baselineHarness();
    const found = { task, trial: await lab.trial(harness, task, "1") };
    const goOn = async (change, under = harness) => (await preparePerturbation(lab, found, [under], change))();
    expect(found.trial.outcome).toBe("failed");
    scripted.requests.length = 0;

    expect(await goOn({ step: 4, command: "cat ledger" })).toMatchObject({ outcome: "passed", fork: { step: 2 } });
    expect(JSON.stringify(scripted.requests[0].messages)).toMatch(/echo first.*cat ledger/);
    expect(JSON.stringify(scripted.requests)).not.toContain("ls /tmp");
    expect(await goOn({ step: 4 })).toMatchObject({ outcome: "failed", fork: { step: 2 } });
    expect(lab.budget.spent.rollouts).toBe(3);
    await expect(goOn({ step: 1 })).rejects.toThrow("Step 1 is no reply");
    await expect(goOn({ step: 4 }, applyEdits(harness, { "context/prompt.ts": null }))).rejects.toThrow(
      "differs before",
    );
  },
);

test("stops at its cap with a trace that still fails alike", async () => {
  const { result, steps, replays } = await minimize(long.lab, long.recording, 8);
  expect({ result, replays }).toEqual({ result: "shortened", replays: 8 });
  expect((await replay(long.lab, { ...long.recording, steps })).same).toBe(true);
});

test("blames no step for work left undone, or for a failure that does not replay", async () => {
  const { lab, recording } = await recorded("ls", "pwd");
  expect((await minimize(lab, recording)).result).toBe("omission");
  const other = { ...recording, trial: { ...recording.trial, failedTests: ["kept"] } };
  expect((await minimize(lab, other)).result).toBe("not-reproduced");
});
