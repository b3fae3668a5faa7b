import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { smallestShownGain } from "../../measure/stats/power.ts";
import { writeStarterTasks } from "../../sim/write.ts";
import { readConfig } from "../../workspace/config.ts";
import { withLock } from "../../workspace/lock.ts";
import { openWorkspace } from "../../workspace/workspace.ts";
import { lorimer, lorimerJson } from "../support/cli.ts";
import { scratchDir } from "../support/lab.ts";

const [dir, tasks] = [scratchDir(), scratchDir()];
writeStarterTasks(tasks, { perFamily: 1 });
beforeAll(() => lorimer(dir, ["init", "-m", "sim", "-p", tasks]).then(() => {}));

function configOf(text: string, overrides = {}) {
  const path = join(scratchDir(), "lorimer.toml");
  writeFileSync(path, text);
  return readConfig(path, overrides);
}

test("run leaves the test split sealed, and status counts what ran", async () => {
  const { trials } = await lorimerJson(dir, ["run", "-p", tasks]);
  const { splits, spent } = await lorimerJson(dir, ["status"]);
  expect(splits.test).toBeGreaterThan(0);
  expect([trials, spent.rollouts]).toEqual(Array(2).fill(splits.train + splits.validation));
});

test("plan fits the budget, and keeps a share for eval", async () => {
  const plan = await lorimerJson(dir, ["plan", "--max-rollouts", "1000", "--no-pilot"]);
  expect(plan.evolve.rollouts).toBeLessThanOrEqual(800);
  expect(plan.eval.rollouts).toBeGreaterThan(0);
  expect(plan.evolve.rollouts + plan.merge.rollouts + plan.eval.rollouts).toBeLessThanOrEqual(1000);
});

test("more families show a smaller gain, and two show none", () => {
  const gainWith = (length: number) => {
    const families = Array.from({ length }, (_, index) => ({ name: `${index}`, family: `${index}` }));
    return smallestShownGain({ tasks: families, attempts: 3, passRates: [0.1, 0.5, 0.9] });
  };
  expect(gainWith(2)).toBeUndefined();
  expect(gainWith(100)).toBeLessThan((gainWith(15) as number) / 2);
});

test("doctor passes a sound workspace, and names a missing key", async () => {
  expect(await lorimerJson(dir, ["doctor"])).toMatchObject({ exitCode: 0, ok: true });
  const failing = await lorimer(dir, ["doctor", "-m", "openai/gpt-5-mini", "-e", "embedded"], { OPENAI_API_KEY: "" });
  expect(failing).toMatchObject({ exitCode: 1, stdout: expect.stringContaining("OPENAI_API_KEY") });
});

test("a second writer is refused while the first holds the workspace", async () => {
  const second = await withLock(await openWorkspace(dir), () => lorimer(dir, ["run"]));
  expect(second).toMatchObject({ exitCode: 2, stderr: expect.stringContaining(`Process ${process.pid} is working`) });
});

test("a setting's mistake names its file and place", () => {
  expect(() => configOf("concurrency = 4\nmax_steps =")).toThrow(/lorimer.toml:2/);
  expect(() => configOf('[budget]\nmax_usd = "20"')).toThrow(/lorimer.toml: budget.max_usd/);
  expect(() => configOf("format = 2")).toThrow(/newer Lorimer/);
});

test("another model does not inherit the stored one's address or price", () => {
  const stored = '\uFEFF[solver]\r\nname = "a/b"\r\nbase_url = "http://127.0.0.1:1/v1"\r\n';
  expect(configOf(stored, { solver: { name: "c/d" } }).solver).toEqual({ name: "c/d" });
  expect(configOf(stored, { solver: { protocol: "text" } }).solver).toMatchObject({ name: "a/b", protocol: "text" });
});

test("-p primer splits the primer's families, for a real model too", async () => {
  const { splits: sizes } = await lorimerJson(scratchDir(), ["init", "-p", "primer", "-m", "llamacpp/small"]);
  expect(sizes).toEqual({ train: 72, validation: 48, test: 40 });
});
