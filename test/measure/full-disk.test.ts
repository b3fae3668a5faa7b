import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { containerSandbox } from "../../adapters/sandbox/container/provider.ts";
import { fillDisk, mountSmallDisk } from "../../bench/kills/disk.ts";
import { FullDiskError } from "../../kernel/support/errors.ts";
import { describeContainers, leftBy } from "../adapters/sandbox/engine.ts";
import { taskOf } from "../kernel/task/fixture.ts";
import { commandsModel, scratchDir, testLab } from "../support/lab.ts";
import { baselineWith } from "../support/mechanisms.ts";

describeContainers("on a disk that fills during a rollout", () => {
  test("no score is given, no container is left, nothing more is paid, and the rollout resumes", async ({ skip }) => {
    const [dir, task, base] = [join(scratchDir(), "disk"), taskOf(), baselineWith()];
    const unmount = mountSmallDisk(dir);
    if (!unmount) return skip("mounting a small disk takes root on Linux");
    onTestFinished(unmount);
    const model = commandsModel("echo 4 > part", "seq 5000", "echo $(cat part)2 > answer");
    const complete: typeof model.complete = (request) => {
      if (model.requests.length === 1) fillDisk(join(dir, "ballast"));
      return model.complete(request);
    };
    const options = { dir, sandbox: containerSandbox() };
    const stopped = testLab({ ...model, complete }, options);
    for (const attempt of ["1", "2"]) await expect(stopped.trial(base, task, attempt)).rejects.toThrow(FullDiskError);
    expect([stopped.stored(base, task, "1"), model.requests.length]).toEqual([undefined, 2]);
    await expect.poll(() => leftBy(process.pid), { timeout: 60_000, interval: 300 }).toEqual([]);
    rmSync(join(dir, "ballast"));
    expect(await testLab(model, options).trial(base, task, "1")).toMatchObject({ outcome: "passed" });
    expect(model.requests).toHaveLength(5);
  });
});
