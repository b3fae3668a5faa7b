import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { ensureWorkspace, openWorkspace } from "../../index.ts";

test.each([
  [true, false],
  ["too", "too"],
])("a proposer named to the library turns catalog = %s into %s, as --proposer does", async (stored, effective) => {
  const dir = mkdtempSync(join(tmpdir(), "lorimer-"));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  await ensureWorkspace(dir, { evolve: { catalog: stored } });
  expect((await openWorkspace(dir)).config.evolve.catalog).toBe(stored);
  expect((await openWorkspace(dir, { proposer: { name: "openai/gpt-5-mini" } })).config.evolve.catalog).toBe(effective);
});
