import { join } from "node:path";
import { stringify } from "smol-toml";
import { expect, onTestFinished, test, vi } from "vitest";
import { writeText } from "../../kernel/support/files.ts";
import { main } from "../../release/runtime/main.ts";
import { scratchDir } from "../support/lab.ts";
import { baselineWith, inserting } from "../support/mechanisms.ts";
import { startModelServer } from "../support/model-server.ts";

test("an exported release takes its helper from a lorimer.toml, but only for the model that the file names", async () => {
  const solver = await startModelServer(() => ({ calls: [{ name: "task_complete", args: {} }] }));
  const helper = await startModelServer(() => ({ text: "Hi." }));
  for (const server of [solver, helper]) onTestFinished(server.close);
  for (const stream of ["log", "error"]) vi.spyOn(console, stream).mockImplementation(() => {});
  const path = join(scratchDir(), "lorimer.toml");
  writeText(path, stringify({ solver: { ...solver.settings, helper: helper.settings } }));
  const ask = "hooks: { async taskStart(_, c) { await c.ask({ helper: true, branch: true, messages: [] }); } }";
  const statusWith = async (name) => {
    const argv = ["node", "run.mjs", "-m", name, "--settings", path, "-e", "embedded", "Do it."];
    await main(baselineWith(inserting("context", "probe", ask)), argv);
    const status = process.exitCode;
    process.exitCode = undefined;
    return status;
  };
  expect([await statusWith(solver.settings.name), helper.requests.length]).toEqual([0, 1]);
  expect([await statusWith("sim"), helper.requests.length]).toEqual([2, 1]);
});
