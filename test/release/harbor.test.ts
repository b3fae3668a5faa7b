import { readFileSync, renameSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { globSync } from "tinyglobby";
import { describe, expect, onTestFinished, test } from "vitest";
import { variablesOf } from "../../bench/rollout/python.ts";
import { baselineHarness } from "../../kernel/harness/harness.ts";
import { packagePath } from "../../kernel/support/package.ts";
import type { Task } from "../../kernel/task/task.ts";
import { exportRelease } from "../../release/export/export.ts";
import { withLab } from "../../workspace/lab.ts";
import { ensureWorkspace } from "../../workspace/workspace.ts";
import { describeContainers, engine } from "../adapters/sandbox/engine.ts";
import { BASE_IMAGE, EMBEDDED, folderOf, taskFolder, taskOf } from "../kernel/task/fixture.ts";
import { scratchDir, starterTasks } from "../support/lab.ts";
import { baselineWith, inserting } from "../support/mechanisms.ts";
import { startModelServer } from "../support/model-server.ts";

const env = variablesOf("harbor");
const isAsked = process.env.LORIMER_REQUIRE_HARBOR === "1";
if (!isAsked) console.warn("The tests against real Harbor are slow, and skipped. .ci/harbor runs them.");

const SOLVE = "#!/bin/bash\necho 1 > /logs/verifier/reward.txt\n";
const STOPPED = "#!/bin/bash\nrm /tick && sleep 1 && [ ! -e /tick ]; echo $((!$?)) > /logs/verifier/reward.txt\n";

describe.runIf(isAsked)("real Harbor", () => {
  test("accepts our job, trials and trajectories, and its viewer serves them", async () => {
    const workspace = await ensureWorkspace(scratchDir(), { solver: { name: "sim", context_tokens: 2500 } });
    const [base, tasks] = [baselineHarness(), starterTasks({ perFamily: 1 }).slice(0, 6)];
    const crashing = baselineWith(inserting("observation", "boom", `hooks: { afterTool() { throw new Error("x"); } }`));
    const steps = taskOf({
      "task.toml": `${EMBEDDED}[[steps]]\nname = "a"\n[[steps]]\nname = "b"`,
      ...{ "steps/a/instruction.md": "One.", "steps/b/instruction.md": "Two.", "tests/test.sh": SOLVE },
    });
    const trials = await withLab(workspace, { tasks }, async (lab) => {
      const task = tasks[0] as Task;
      const pair = await lab.forkAt(await lab.trial(base, task, "1"), task, [base, base], "1", { effects: 3, step: 2 });
      const others = await Promise.all([
        ...[...tasks, steps].map((each) => lab.trial(base, each, "1")),
        lab.trial(crashing, task, "1"),
        lab.trial("oracle", task, "1"),
        lab.trial("nop", taskOf({ "tests/test.sh": "#!/bin/bash\n" }), "1"),
      ]);
      return [...(pair ?? []), ...others];
    });
    expect(trials.some(({ fired }) => fired.summarize)).toBe(true);
    const { stdout } = await execa("python", [packagePath("test/release/harbor-check.py"), workspace.stateDir], {
      env,
    });
    const rewards = trials.map(({ name, outcome }) => [name, { passed: 1, failed: 0, unscored: null }[outcome]]);
    expect(JSON.parse(stdout)).toEqual({
      jobs: expect.arrayContaining(["trials"]),
      rewards: Object.fromEntries(rewards),
      trajectories: 10,
    });
  });

  describeContainers("on a container engine", () => {
    test("runs an exported release, stops it at the deadline, and does not score an outage or a cap", async () => {
      const scripts: Record<string, string[]> = {
        solves: ["mkdir /app; cd /app; N=42", "echo $N > answer"],
        spends: Array(20).fill("true"),
        overruns: ["while :; do touch /tick; sleep 0.1; done"],
      };
      const model = await startModelServer(({ text, messages }) => {
        const script = scripts[/Case (\w+)/.exec(text)?.[1] ?? ""];
        const command = script?.[messages.filter(({ role }) => role === "assistant").length];
        if (!script) return { status: 500 };
        const usage = script === scripts.spends ? { prompt_tokens: 4_000_000, completion_tokens: 1 } : undefined;
        const call = command ? { name: "bash", args: { command } } : { name: "task_complete", args: {} };
        return { calls: [call], usage };
      });
      onTestFinished(model.close);
      const tasks = folderOf({});
      for (const [name, seconds] of Object.entries({ solves: 100, overruns: 15, fails: 100, spends: 100 })) {
        const dir = taskFolder({
          "instruction.md": `Case ${name}.`,
          ...(name === "overruns" && { "tests/test.sh": STOPPED }),
          "task.toml": `[environment]\ndocker_image = "${BASE_IMAGE}"\n[agent]\ntimeout_sec = ${seconds}`,
        });
        renameSync(dir, join(tasks, name));
      }
      const { path } = await exportRelease(await ensureWorkspace(scratchDir()), "base");
      symlinkSync(packagePath("node_modules"), join(path, "node_modules"));
      const jobs = scratchDir();
      const flags = [
        "-a",
        "lorimer_agent:Lorimer",
        "-m",
        "test/scripted",
        "--base-url",
        model.url,
        "--ak",
        "max_retries=0",
      ];
      await execa("harbor", ["run", "-p", tasks, "-e", `${engine?.kind}`, "-o", jobs, "-q", "-y", ...flags], {
        env: { ...env, PYTHONPATH: path },
      });

      const read = (pattern: string) =>
        JSON.parse(readFileSync(join(jobs, globSync(pattern, { cwd: jobs })[0] ?? ""), "utf8"));
      const [solves, overruns, fails] = ["solves", "overruns", "fails"].map((name) => read(`*/${name}__*/result.json`));
      expect(solves).toMatchObject({ exception_info: null, verifier_result: { rewards: { reward: 1 } } });
      expect(read("*/solves__*/agent/trajectory.json").final_metrics.total_prompt_tokens).toBe(
        solves.agent_result.n_input_tokens,
      );
      expect(overruns).toMatchObject({ exception_info: { exception_type: "AgentTimeoutError" }, reward_valid: true });
      expect([overruns.verifier_result.rewards.reward, overruns.agent_result.n_input_tokens > 0]).toEqual([1, true]);
      expect(read("*/spends__*/result.json")).toMatchObject({
        exception_info: { exception_type: "BudgetExceededError" },
        // A third call like the first two would pass the cap.
        agent_result: { n_input_tokens: 8_000_000 },
        reward_valid: false,
      });
      expect(fails).toMatchObject({
        exception_info: { exception_type: "ApiInternalServerError" },
        reward_valid: false,
      });
    });
  });
});
