import { test } from "vitest";
import { containerSandbox } from "../../adapters/sandbox/container/provider.ts";
import { describeContainers } from "../adapters/sandbox/engine.ts";
import { starterTasks } from "../support/lab.ts";
import { expectOnlySolutionPasses, expectSlipsFailAndMend, expectStepsHold } from "./play.ts";

// Each task costs an image build, so the default is two that lean on what differs most: awk, sed and checksums.
const everything = process.env.LORIMER_TEST_ALL_STARTERS === "1";
const families = everything ? undefined : ["restore-snapshot", "ledger-report"];

describeContainers("starter tasks in a container", () => {
  test.each(starterTasks({ perFamily: 1, families }))("$family", async (task) => {
    const provider = containerSandbox();
    await expectOnlySolutionPasses(provider, task);
    if (!everything) return;
    await expectStepsHold(provider, task);
    await expectSlipsFailAndMend(provider, task);
  });
});
