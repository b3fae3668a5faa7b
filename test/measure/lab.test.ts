import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { embeddedSandbox } from "../../adapters/sandbox/embedded/provider.ts";
import type { Model } from "../../kernel/model/model.ts";
import { ENGINE_DOWN, type SandboxProvider } from "../../kernel/sandbox/sandbox.ts";
import { InfrastructureError, StoppedError } from "../../kernel/support/errors.ts";
import { simModel } from "../../sim/solver/model.ts";
import { taskOf } from "../kernel/task/fixture.ts";
import { commandsModel, scratchDir, starterTasks, testLab } from "../support/lab.ts";
import { baselineWith, inserting } from "../support/mechanisms.ts";

const task = taskOf();
const base = baselineWith();
const onErrors = baselineWith(
  inserting("observation", "warn", 'hooks: { afterTool: ({ exitCode }) => (exitCode ? "It failed." : undefined) }'),
);

function failingAt(call: number, model: Model): Model {
  let calls = 0;
  const outage = { type: "outage", kind: "RateLimitError", message: "busy", retryable: true } as const;
  return { info: model.info, complete: async (request) => (++calls === call ? outage : model.complete(request)) };
}

/** A sandbox whose next openings meet the faults in `kinds`. */
function faulty(kinds: string[]): SandboxProvider {
  const sound = embeddedSandbox();
  return {
    ...sound,
    open: (...args) =>
      kinds.length > 0 ? Promise.reject(new InfrastructureError(`${kinds.pop()}`, "Gone.")) : sound.open(...args),
  };
}

async function forked(lab, trial, task) {
  return lab.forkAt(trial, task, [base, onErrors], "f", await lab.reach(trial, onErrors));
}

describe("trials", () => {
  test("a stored trial is not run again, and a new attempt is", async () => {
    const [model, dir] = [commandsModel("echo 42 > answer"), scratchDir()];
    const first = await testLab(model, { dir }).trial(base, task, "1");
    expect(await testLab(model, { dir }).trial(base, task, "1")).toEqual(first);
    expect(model.requests).toHaveLength(3);
    await testLab(model, { dir }).trial(base, task, "2");
    expect(model.requests).toHaveLength(6);
  });

  test("an outage leaves the trial unscored, and resuming pays only for the calls that are left", async () => {
    const [model, dir] = [commandsModel("echo 4 > part", "echo $(cat part)2 > answer"), scratchDir()];
    const stopped = testLab(failingAt(2, model), { dir });
    await expect(stopped.trial(base, task, "1")).rejects.toThrow(StoppedError);
    expect(stopped.stored(base, task, "1")).toMatchObject({ outcome: "unscored", fault: { kind: "RateLimitError" } });
    const resumed = testLab(model, { dir });
    expect(await resumed.trial(base, task, "1")).toMatchObject({ outcome: "passed", usage: { outputTokens: 40 } });
    expect(model.requests).toHaveLength(4);
    expect(resumed.budget.spent.rollouts).toBe(1);
  });

  test("a verifier that gives no reward is unscored, and is retried without the model", async () => {
    const model = commandsModel("true");
    const trial = await testLab(model).trial(base, taskOf({ "tests/test.sh": "exit 1\n" }), "1");
    expect(trial).toMatchObject({ outcome: "unscored", fault: { kind: "RewardFileNotFoundError" } });
    expect(model.requests).toHaveLength(3);
  });

  test("a dead engine stops the work at once, even of a reference solution", async () => {
    const faults = [ENGINE_DOWN, ENGINE_DOWN];
    const lab = testLab(commandsModel(), { sandbox: faulty(faults) });
    for (const attempt of ["1", "2"]) await expect(lab.trial("oracle", task, attempt)).rejects.toThrow(StoppedError);
    expect(faults).toHaveLength(1);
  });

  test("the reference solution passes, nothing fails, and fixed commands run", async () => {
    const lab = testLab(commandsModel());
    const agents = ["oracle", "nop", { commands: ["cd /app", "echo 42 > answer"] }] as const;
    const trials = await Promise.all(agents.map((agent) => lab.trial(agent, task, "1")));
    expect(trials.map(({ outcome }) => outcome)).toEqual(["passed", "failed", "passed"]);
    expect(lab.budget.spent.rollouts).toBe(0);
  });

  test("each step of a multi-step task is told its own instruction, and it is never forked", async () => {
    const check = (lines: number) => `[ $(wc -l < /app/log) = ${lines} ] && echo 1 > /logs/verifier/reward.txt\n`;
    const stepped = taskOf({
      "task.toml": '[metadata]\nembedded = true\n[[steps]]\nname = "a"\n[[steps]]\nname = "b"\n',
      ...{ "steps/a/instruction.md": "First.", "steps/a/tests/test.sh": check(1) },
      ...{ "steps/b/instruction.md": "Second.", "steps/b/tests/test.sh": check(2) },
    });
    const model = commandsModel("echo x >> log");
    const lab = testLab(model);
    const trial = await lab.trial(base, stepped, "1");
    expect(trial).toMatchObject({ outcome: "passed", steps: 6 });
    expect([0, 3].map((call) => model.requests[call]?.messages[1]?.text.split("\n")[0])).toEqual(["First.", "Second."]);
    expect(await forked(lab, trial, stepped)).toBeUndefined();
  });
});

describe("replay", () => {
  test("finds the first difference for free", async () => {
    const model = commandsModel("true", "false", "echo 42 > answer");
    const lab = testLab(model);
    const trial = await lab.trial(base, task, "1");
    expect(await lab.reach(trial, onErrors)).toMatchObject({ step: 3, effects: 5 });
    expect(model.requests).toHaveLength(5);
  });

  test("an edit that changes nothing reaches no trial, even with clocks and randomness in play", async () => {
    const tasks = starterTasks({ perFamily: 1 });
    const lab = testLab(simModel(tasks));
    const noisy = inserting(
      "context",
      "noisy",
      "hooks: { stepStart: (_, { seconds }) => `${Math.random()} ${new Date()} ${seconds}` }",
    );
    const reader = inserting("context", "a-reader", "hooks: { stepStart: () => void (Math.random() + Date.now()) }");
    const property = fc.asyncProperty(fc.constantFrom(...tasks), fc.nat(), async (chosen, attempt) => {
      const trial = await lab.trial(baselineWith(noisy), chosen, `${attempt}`);
      expect(await lab.replay(trial, baselineWith(noisy, reader))).toEqual({ fired: trial.fired });
    });
    await fc.assert(property, { seed: 1, numRuns: 15 });
  });

  test("a different wait is a difference", async () => {
    const lab = testLab(commandsModel("true"));
    const patient = baselineWith({
      "tools/terminal.ts": `${base.files["tools/terminal.ts"]}`.replace("value: 60", "value: 90"),
    });
    expect(await lab.reach(await lab.trial(base, task, "1"), patient)).toMatchObject({ step: 1, effects: 2 });
  });
});

describe("forks", () => {
  test("both arms go on afresh from a rebuilt sandbox, with the same request prefix and the inherited spend", async () => {
    const model = commandsModel("echo 4 > part; date > stamp", "false", "echo $(cat part)2 > answer");
    const lab = testLab(model);
    const trial = await lab.trial(base, task, "1");
    const arms = await forked(lab, trial, task);
    const continuation = {
      outcome: "passed",
      steps: 5,
      usage: { outputTokens: 50 },
      fork: { step: 3, inherited: { outputTokens: 20 } },
    };
    expect(arms).toMatchObject([continuation, continuation]);
    expect(model.requests).toHaveLength(5 + 3 + 3);
    for (const { messages } of model.requests.slice(5))
      expect(messages.slice(0, 4)).toEqual(model.requests[1]?.messages);
  });

  test("a fault of the machine is not taken for a fork that cannot be rebuilt", async () => {
    const faults: string[] = [];
    const lab = testLab(commandsModel("false"), { sandbox: faulty(faults) });
    const trial = await lab.trial(base, task, "1");
    faults.push(ENGINE_DOWN);
    await expect(forked(lab, trial, task)).rejects.toThrow(StoppedError);
    faults.push("RuntimeError");
    expect(await forked(lab, trial, task)).toHaveLength(2);
  });

  test.each([
    ["files differ", "echo $RANDOM$RANDOM > dice"],
    ["the model was shown a temporary name", "mktemp"],
  ])("a fork is refused before any model call if %s", async (_, command) => {
    const model = commandsModel(command, "false");
    const lab = testLab(model);
    const trial = await lab.trial(base, task, "1");
    expect(await forked(lab, trial, task)).toBeUndefined();
    expect(model.requests).toHaveLength(4);
    expect(await lab.renew(trial, task, onErrors, "r")).toMatchObject({ harness: onErrors.hash, fork: undefined });
  });
});
