import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { keepCaps } from "../../workspace/caps.ts";
import type { Overrides } from "../../workspace/config.ts";
import { withLab } from "../../workspace/lab.ts";
import { ensureWorkspace, openWorkspace } from "../../workspace/workspace.ts";
import { scratchDir } from "../support/lab.ts";

const { dir } = await ensureWorkspace(scratchDir());
const path = join(dir, "lorimer.toml");

test("a cap that one command was given holds for the next", async () => {
  const notices: string[] = [];
  const capsUnder = async (budget: Overrides["budget"]) => {
    const options = { tasks: [], notice: (text: string) => notices.push(text) };
    return withLab(await openWorkspace(dir, { budget }), options, async (lab) => lab.budget.caps);
  };
  const deadline = new Date("2100-01-01T08:00Z");
  writeFileSync(path, "[budget]\nmax_usd = 150\ndeadline = 2099-01-01 08:00:00\n");
  await capsUnder({ max_usd: 20, deadline });
  expect(await capsUnder({})).toEqual({ usd: 20, deadline: deadline.getTime() });
  await capsUnder({ max_usd: 20, deadline });
  expect(notices).toEqual([expect.stringMatching(/^lorimer.toml now has max_usd = 20, deadline = 2100-01-01T08/)]);
});

test("a stored deadline that has passed is named, with its place and how to lift it", async () => {
  writeFileSync(path, "[budget]\ndeadline = 2020-01-01T08:00:00Z\n");
  const notices: string[] = [];
  const named = `${path} has deadline = 2020-01-01T08:00:00.000Z, which has passed. To go on, give another --deadline`;
  const options = { tasks: [], notice: (text: string) => notices.push(text) };
  await expect(withLab(await openWorkspace(dir), options, async (lab) => lab.budget.admit(["a"]))).rejects.toThrow(
    named,
  );
  expect(notices).toEqual([expect.stringContaining(named)]);
});

test.each([
  ["seed = 1", "seed = 1\n\n[budget]\nmax_tokens = 5\n"],
  ["# max_tokens = 1\n[budget]\nmax_tokens=1_000 # mine\n", "# max_tokens = 1\n[budget]\nmax_tokens = 5 # mine\n"],
  ["\uFEFF[budget] # é\r\nmax_usd = 1.0\r\n", "\uFEFF[budget] # é\r\nmax_tokens = 5\r\nmax_usd = 1.0\r\n"],
  ["budget.max_usd = 1\n", "budget.max_tokens = 5\nbudget.max_usd = 1\n"],
  ["budget = { max_usd = 1 }\n", "budget = { max_tokens = 5, max_usd = 1 }\n"],
  [
    '[solver]\nname = "a/b"\nextra_body = { max_tokens = 1 }\n[budget]\n',
    '[solver]\nname = "a/b"\nextra_body = { max_tokens = 1 }\n[budget]\nmax_tokens = 5\n',
  ],
])("storing a cap changes nothing else in %j", async (before, after) => {
  writeFileSync(path, before);
  keepCaps(await openWorkspace(dir, { budget: { max_tokens: 5 } }));
  expect(readFileSync(path, "utf8")).toBe(after);
});
