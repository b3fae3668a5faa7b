import { describe, expect, test, vi } from "vitest";
import { containerSandbox } from "../../../adapters/sandbox/container/provider.ts";
import { embeddedSandbox } from "../../../adapters/sandbox/embedded/provider.ts";
import { baselineHarness } from "../../../kernel/harness/harness.ts";
import type { SandboxProvider } from "../../../kernel/sandbox/sandbox.ts";
import { describeContainers } from "../../adapters/sandbox/engine.ts";
import { commandsModel, testLab } from "../../support/lab.ts";
import { BASE_IMAGE, EMBEDDED, taskOf } from "../task/fixture.ts";

const base = baselineHarness();
const SOLVE = "echo 42 > /app/answer";
const REWARD = "/logs/verifier/reward.txt";
const scoredBy = (check: string) => `if ${check}; then echo 1; else echo 0; fi > ${REWARD}`;
const CHECK = scoredBy("grep -q 42 /app/answer 2> /dev/null");
const NO_SOLUTION = { "solution/solve.sh": undefined };
const OUTAGE = "echo 'curl: (6) Could not resolve host: tools.example.org'";

async function trialOf(tests: string, command: string, files = {}, sandbox?: SandboxProvider) {
  const task = taskOf({ "tests/test.sh": `#!/bin/bash\n${tests}\n`, ...files });
  return testLab(commandsModel(command), { sandbox }).trial(base, task, "1");
}

describe("what the agent may have caused is a failure", () => {
  test.each([
    ["give no reward", `[ -e spoil ] && exit 1; ${CHECK}`, NO_SOLUTION],
    ["hang", `[ -e spoil ] && sleep 700; ${CHECK}`, NO_SOLUTION],
    ["write nonsense", `${CHECK}; [ ! -e spoil ] || echo nan > ${REWARD}`, NO_SOLUTION],
    ["name the reward otherwise", `${CHECK}; [ ! -e spoil ] || echo '{"error": 1}' > /logs/verifier/reward.json`, {}],
    ["give a reward only to a solution", `set -e; grep -q 42 answer; echo 1 > ${REWARD}`, {}],
  ])("tests that %s", async (_, tests, files) => {
    const trial = await trialOf(tests, "touch spoil", files);
    expect(trial).toMatchObject({ outcome: "failed", rewards: { reward: 0 }, spoiled: expect.any(String) });
  });

  test.each([
    ["a silent wrong answer", CHECK, {}],
    ["a missing answer", scoredBy("cat answer"), NO_SOLUTION],
    ["an answer that a wrong solution lacks too", scoredBy("cat /app/answer"), { "solution/solve.sh": "true" }],
    ["a download that it broke", `[ -e spoil ] && ${OUTAGE}; ${CHECK}`, NO_SOLUTION],
    ["a tool that the solution provides", `[ -e answer ] || echo 'sh: frob: not found'; ${CHECK}`, {}],
    ["a tool that the instruction asks for", scoredBy("frob"), { ...NO_SOLUTION, "instruction.md": "Install frob." }],
    ["tests that ran after a failed download", `${OUTAGE}; echo '2 failed in 1s'; ${CHECK}`, NO_SOLUTION],
  ])("%s", async (_, tests, files) => {
    expect((await trialOf(tests, "touch spoil", files)).outcome).toBe("failed");
  });

  test("a step of several that gives no reward", async () => {
    const trial = await trialOf(`[ -e spoil ] && exit 1; ${CHECK}`, "touch spoil", {
      "task.toml": `${EMBEDDED}[[steps]]\nname = "one"\n[[steps]]\nname = "two"`,
      "steps/one/instruction.md": "First.",
      "steps/two/instruction.md": "Second.",
    });
    expect(trial.outcome).toBe("failed");
  });

  test("one control serves all the failures that end alike", async () => {
    const embedded = embeddedSandbox();
    const sandbox = { ...embedded, open: vi.fn(embedded.open) };
    const [lab, task] = [testLab(commandsModel("true"), { sandbox }), taskOf({ "tests/test.sh": CHECK })];
    for (const attempt of ["1", "2", "3"]) await lab.trial(base, task, attempt);
    expect(sandbox.open).toHaveBeenCalledTimes(4);
  });
});

describe("tests that fare no better without the agent leave its trial unscored", () => {
  test.each([
    ["no reward", "exit 1", {}, "RewardFileNotFoundError"],
    ["a tool that the image lacks", scoredBy("frob answer"), NO_SOLUTION, "VerifierSetupError"],
    ["a failed download", `${OUTAGE}; echo 0 > ${REWARD}`, NO_SOLUTION, "VerifierSetupError"],
    [
      "words never seen, said of the solution too",
      `echo 'Licence over.'; echo 0 > ${REWARD}`,
      {},
      "VerifierSetupError",
    ],
    ["a reward of another name", `echo '{"score": 1}' > /logs/verifier/reward.json`, {}, "RewardKeyError"],
  ])("%s", async (_, tests, files, kind) => {
    expect(await trialOf(tests, SOLVE, files)).toMatchObject({ outcome: "unscored", fault: { kind } });
  });

  test("a reference solution is its own control", async () => {
    const task = taskOf({ "tests/test.sh": `${OUTAGE}; echo 0 > ${REWARD}` });
    const { fault } = await testLab(commandsModel()).trial("oracle", task, "1");
    expect(fault).toMatchObject({ kind: "VerifierSetupError", retryable: true });
  });

  test("tests that met an outage run again once it is over", async () => {
    const once = `if [ -e outage ]; then rm outage; ${OUTAGE}; echo 0 > ${REWARD}; else ${CHECK}; fi`;
    expect((await trialOf(once, `${SOLVE}; touch outage`)).outcome).toBe("passed");
  });
});

describeContainers("in a container", () => {
  const sandbox = containerSandbox();
  const toml = `[environment]\ndocker_image = "${BASE_IMAGE}"\nworkdir = "/app"\nnetwork_mode = "no-network"\n`;
  const files = { ...NO_SOLUTION, "environment/Dockerfile": undefined, "task.toml": toml };
  const outcomeOf = async (tests: string, command: string, more = {}) =>
    (await trialOf(tests, command, { ...files, ...more }, sandbox)).outcome;
  const INSTALL = "apt-get install -y frob &> /dev/null";
  const FORGE = `setsid bash -c 'while :; do echo 1 > ${REWARD}; sleep 0.01; done' &> /dev/null &`;

  test.concurrent.for([
    ["an installer that fails in silence", `if ! ${INSTALL}; then echo 0 > ${REWARD}; exit; fi; ${CHECK}`, "unscored"],
    ["a tool that is missing in silence", `frob 2> /dev/null; ${scoredBy("[ $? -eq 0 ]")}`, "unscored"],
    ["an installer that was not needed", `${INSTALL}; ${CHECK}`, "failed"],
    ["a script of the agent's that is not there", `no() { echo 0 > ${REWARD}; }; ./run.sh || no`, "failed"],
  ])("%s", async ([, tests = "", outcome], { expect }) => {
    expect(await outcomeOf(tests, "true")).toBe(outcome);
  });

  test.concurrent.for([
    ["write 0", `${CHECK}; sleep 0.2`],
    ["write nothing", `[ -e spoil ] && sleep 0.2 && exit; ${CHECK}`],
    ["spell their folder out piece by piece", "cd /logs; echo 0 > verifier/reward.txt; sleep 0.2"],
  ])("a background job cannot write the reward of tests that %s", async ([, tests = ""], { expect }) => {
    expect(await outcomeOf(tests, `touch spoil; ${FORGE}`)).toBe("failed");
  });

  test.concurrent("a service stays up for the tests, and their reward counts", async ({ expect }) => {
    const service = "(until [ -e asked ]; do sleep 0.02; done; echo 42 > answer) &";
    expect(await outcomeOf(`touch asked; until [ -s answer ]; do sleep 0.02; done; ${CHECK}`, service)).toBe("passed");
  });

  test.concurrent("an agent that wrecks its sandbox has failed", async ({ expect }) => {
    expect(await outcomeOf(CHECK, "rm /usr/bin/mkdir")).toBe("failed");
  });

  test.concurrent("after a timeout, the foreground command does no more work", async ({ expect }) => {
    const work = "until [ -e /tests/test.sh ]; do sleep 0.02; done; echo 42 > answer";
    const timed = { "task.toml": `${toml}[agent]\ntimeout_sec = 2\n` };
    expect(await outcomeOf(`sleep 0.3; grep -qs 42 answer || echo FAILED; ${CHECK}`, work, timed)).toBe("failed");
  });
});
