import { expect, test } from "vitest";
import { containerSandbox } from "../../adapters/sandbox/container/provider.ts";
import { baselineHarness } from "../../kernel/harness/harness.ts";
import { describeContainers } from "../adapters/sandbox/engine.ts";
import { DOCKERFILE, taskOf } from "../kernel/task/fixture.ts";
import { scriptedModel, testLab } from "../support/lab.ts";

describeContainers("the baseline in a container", () => {
  test("is shown its shell's greeting, and leaves a foreground server up for the tests", async () => {
    const task = taskOf({
      "environment/Dockerfile": `${DOCKERFILE}RUN echo 'echo Welcome' >> ~/.profile\n`,
      "tests/test.sh":
        "#!/bin/bash\ntouch asked; timeout 10 sh -c 'until [ -e served ]; do sleep 0.02; done'\n" +
        "echo $((! $?)) > /logs/verifier/reward.txt\n",
    });
    const command = "while sleep 0.02; do [ -e asked ] && touch served; done";
    const model = scriptedModel((_, turn) =>
      turn === 0 ? { name: "bash", args: { command, wait_seconds: 0.1 } } : { name: "task_complete", args: {} },
    );
    const trial = await testLab(model, { sandbox: containerSandbox() }).trial(baselineHarness(), task, "1");
    expect(model.requests[0]?.messages[1]?.text).toMatch(/\nWelcome\nroot:\/app\$$/);
    expect(trial).toMatchObject({ outcome: "passed", ending: { type: "claim" } });
  });
});
