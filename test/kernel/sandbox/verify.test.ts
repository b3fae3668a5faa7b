import { expect, test } from "vitest";
import { embeddedSandbox } from "../../../adapters/sandbox/embedded/provider.ts";
import { failedTestsIn } from "../../../kernel/sandbox/rewards.ts";
import { combineStages } from "../../../kernel/sandbox/stages.ts";
import { verify } from "../../../kernel/sandbox/verify.ts";
import { EMBEDDED, taskOf } from "../task/fixture.ts";

const NO_NETWORK = "echo 'curl: (6) Could not resolve host: astral.sh'; echo 'uvx: command not found'";

async function verified(script: string, toml = "") {
  const task = taskOf({ "task.toml": EMBEDDED + toml, "tests/test.sh": `cd /logs/verifier\n${script}` });
  return verify(task, await embeddedSandbox().open(task));
}

test.each([
  ["echo ' 0.5 ' > reward.txt; exit 1", { reward: 0.5 }],
  ["echo 1e0 > reward.txt", { reward: 1 }],
  [`echo 0 > reward.txt; echo '{"speed": 2, "ok": true}' > reward.json`, { speed: 2, ok: 1 }],
  [`${NO_NETWORK}; echo 1 > reward.txt`, { reward: 1 }],
  [`${NO_NETWORK}; echo '2 failed in 1s'; echo 0 > reward.txt`, { reward: 0 }],
  ["echo 'curl: (7) Failed to connect to localhost port 80'; echo 0 > reward.txt", { reward: 0 }],
])("after %s the rewards are %j", async (script, rewards) => {
  expect((await verified(script)).rewards).toEqual(rewards);
});

test.each([
  ["true", "RewardFileNotFoundError", false],
  ["touch reward.txt", "RewardFileEmptyError", false],
  ["echo 1 > reward.txt; touch reward.json", "RewardFileEmptyError", false],
  ...["", "pass", "nan", "1e999", "0x1", "1 1"].map((text) => [
    `echo ${text} > reward.txt`,
    "VerifierOutputParseError",
    false,
  ]),
  ...["1", "[1]", '{"reward": "1"}', "{"].map((text) => [
    `echo '${text}' > reward.json`,
    "VerifierOutputParseError",
    false,
  ]),
  ["printf '%1048577s' 1 > reward.txt", "FileTooLargeError", false],
  ["echo 0 > reward.txt; sleep 601", "VerifierTimeoutError", false],
])("after %s there is no score, but %s", async (script, kind, retryable) => {
  expect(await verified(script as string)).toMatchObject({ rewards: {}, problem: { kind, retryable } });
});

test("the tests have their own time, whatever the agent's is", async () => {
  const toml = "[agent]\ntimeout_sec = 1\n[verifier]\ntimeout_sec = 5000";
  expect((await verified("sleep 4000; echo 1 > reward.txt", toml)).rewards).toEqual({ reward: 1 });
});

test("failed tests come from the report, else from the output", () => {
  const output =
    "FAILED t.py::a[x y] - assert 1 == 2\nERROR t.py::b\nERROR in the log\nFAILED sorts rows\nFAILED (failures=1)\n";
  const report = {
    results: {
      tests: [
        { name: "c", status: "failed" },
        { name: "d", status: "passed" },
      ],
    },
  };
  expect(failedTestsIn(undefined, output)).toEqual(["t.py::a[x y]", "t.py::b", "sorts rows"]);
  expect(failedTestsIn(JSON.stringify(report), output)).toEqual(["c"]);
});

test("the final strategy takes the last step alone", () => {
  const steps = [{ a: 1 }, { b: 0.5 }].map((rewards) => ({ rewards, output: "", failedTests: [] }));
  expect(combineStages(taskOf({ "task.toml": 'multi_step_reward_strategy = "final"' }), steps).rewards).toEqual({
    b: 0.5,
  });
});
