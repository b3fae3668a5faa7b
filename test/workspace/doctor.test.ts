import { expect, onTestFinished, test } from "vitest";
import { examine } from "../../workspace/doctor.ts";
import { ensureWorkspace } from "../../workspace/workspace.ts";
import { scratchDir } from "../support/lab.ts";
import { startModelServer } from "../support/model-server.ts";

test("a server with too few slots for the forks gets advice, and is no fault", async () => {
  const props = { default_generation_settings: { n_ctx: 8192 }, total_slots: 6 };
  const server = await startModelServer(() => "OK", { "/props?model=m": props });
  onTestFinished(server.close);
  const workspace = await ensureWorkspace(scratchDir(), {
    sandbox: "embedded",
    solver: { name: "llamacpp/m", base_url: server.url },
  });
  const solverAt = async (concurrency: number) =>
    (await examine({ ...workspace, config: { ...workspace.config, concurrency } })).find(
      ({ name }) => name === "solver",
    );
  expect(await solverAt(4)).toEqual({ name: "solver", found: expect.stringContaining("--parallel 8") });
  expect((await solverAt(3))?.found).toMatch(/no dollar cap$/);
});
