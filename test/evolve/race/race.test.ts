import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { demoWorkspace } from "../../../evolve/demo.ts";
import { evolveAll } from "../../../evolve/race/race.ts";
import { readLog } from "../../../evolve/workspace/log.ts";
import { scratchDir } from "../../support/lab.ts";
import { baselineWith } from "../../support/mechanisms.ts";
import { inSetting, planted } from "../merge/planted.ts";

it("probes every module on the base's shared trials, races three, holds budget back, and reruns for free", async () => {
  const workspace = await planted(baselineWith(), [], {
    budget: { max_rollouts: 150 },
    evolve: { batch_tasks: 4, attempts: 2, epochs: 1 },
  });
  const race = () =>
    inSetting(workspace, async (setting) => ({
      ...(await evolveAll(setting)),
      spent: setting.lab.budget.spent.rollouts,
    }));
  const first = await race();
  expect(first.modules.map(({ ending }) => ending === "probed")).toEqual([false, false, false, true, true]);
  const rounds = readLog(workspace).filter((event) => event.type === "round");
  const probes = rounds.filter(({ round }) => round === 1);
  expect(probes).toHaveLength(5);
  expect(probes.filter(({ trials }) => trials.includes(probes[0]?.trials[0] ?? ""))).toHaveLength(5);
  const racers = first.modules.slice(0, 3).map(({ module }) => module);
  const raced = rounds.filter(({ round }) => round > 1).map(({ module }) => module);
  expect(raced.length).toBeGreaterThan(0);
  expect(racers).toEqual(expect.arrayContaining(raced));
  expect(first.spent).toBeLessThanOrEqual(120);
  expect(await race()).toEqual(first);
});

it("runs the demo in a new folder or its own, and leaves any other alone", async () => {
  const [own, other] = [scratchDir(), scratchDir()];
  expect((await demoWorkspace(own)).config).toEqual((await demoWorkspace(own)).config);
  writeFileSync(join(other, "notes.txt"), "Mine.");
  await expect(async () => demoWorkspace(other)).rejects.toThrow(/not empty/);
  expect(readdirSync(other)).toEqual(["notes.txt"]);
});
