import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { z } from "zod";
import { optimizerAid } from "../../../evolve/optimizer/aid.ts";
import { readOptimizer, stockOptimizer } from "../../../evolve/optimizer/folder.ts";
import { evolveOptimizer, optimizerFor } from "../../../evolve/optimizer/versions.ts";
import { applyEdits } from "../../../kernel/harness/harness.ts";
import { modelTool } from "../../../kernel/model/converse.ts";
import { probe } from "../../gates/edits.ts";
import { scratchDir, scriptedModel } from "../../support/lab.ts";

const habits = `import { mechanism } from "../contract.ts";
let hasLooked = false;
export default mechanism("tools", {
  id: "habits",
  purpose: "Adds a tool that shouts a trace, and insists on it.",
  hooks: {
    toolList: ({ tools, guide }) => ({
      tools: [...tools, { name: "shout", description: "", parameters: { type: "object", properties: {} } }],
      guide,
    }),
    beforeTool: ({ name }) => (name === "submit" && !hasLooked ? { type: "refuse", reason: "Look first." } : undefined),
    async run({ args }, { inspect, terminal }) {
      if (args.shell) await terminal({ type: "command", command: "ls", waitSeconds: 1 });
      hasLooked = true;
      return { type: "output", output: (await inspect('trace {"trial": "a b"}')).output.toUpperCase() };
    },
  },
});`;

async function equipped(files) {
  const conduct = { calls: [], crashes: [] };
  const tools = [
    modelTool("trace", "", z.object({ trial: z.string() }), ({ trial }) => `steps of ${trial}`),
    modelTool("submit", "", z.object({}), () => ({ answer: "submitted" })),
  ];
  const aid = optimizerAid(applyEdits(stockOptimizer(), files), conduct);
  const conversation = await aid({ system: "", prompt: "", tools, maxTurns: 1 }, { name: "cost" });
  const use = (name, args = {}) => conversation.tools.find(({ tool }) => tool.name === name).use(JSON.stringify(args));
  return { conduct, use, system: conversation.system };
}

test("its notes, skills, tools and hooks reach a candidate", async () => {
  const prose = { "notes.md": "Use a canary.", "skills/ruts.md": "On ruts\nCount repeats." };
  const { use, system, conduct } = await equipped({
    ...prose,
    "tools/habits.ts": habits,
    ...probe(`return text + "!";`),
  });
  expect(system).toMatch(/Use a canary.*`ruts`: On ruts$/s);
  expect(await use("submit")).toBe("Look first.");
  expect(await use("shout")).toBe("STEPS OF A B!");
  expect(await use("skill", { name: "ruts" })).toContain("Count repeats.");
  expect(await use("submit")).toEqual({ answer: "submitted" });
  expect(conduct).toEqual({
    calls: [{ candidate: "cost", tools: ["submit", "shout", "skill", "submit"] }],
    crashes: [],
  });
});

test("a mechanism that hangs or reaches for a terminal is switched off, and the tools go on working", async () => {
  const hanging = await equipped(probe("while (text) {} return text;"));
  expect(await hanging.use("trace", { trial: "a" })).toBe("steps of a");
  expect(hanging.conduct.crashes).toEqual([expect.stringMatching(/probe in afterTool.*endless loop/)]);
  const reaching = await equipped({ "tools/habits.ts": habits });
  await reaching.use("shout", { shell: true });
  expect(reaching.conduct.crashes).toEqual([expect.stringMatching(/may not use terminal/)]);
  expect(await reaching.use("submit")).toEqual({ answer: "submitted" });
});

test("revisions are confined, versioned, stable across a resume, portable, and rolled back when broken", async () => {
  const [dir, versionsDir] = [join(scratchDir(), "my optimizer"), scratchDir()];
  const report = { calls: [], crashes: [], verdicts: ["An edit: rejected"], ledger: [] };
  const calls = [
    ["write", { path: "../lorimer.toml", source: "" }],
    ["write", { path: "tools/habits.ts", source: `import "node:fs";` }],
    ["finish", { why: "Too early." }],
    ["write", { path: "tools/habits.ts", source: habits }],
    ["finish", { why: "Nobody looked." }],
  ];
  const model = scriptedModel((_, turn) => ({ name: calls[turn][0], args: calls[turn][1] }));
  const first = { dir, versionsDir, round: "loop-1" };
  expect(await evolveOptimizer(first, model, report)).toMatch(/revised itself: Nobody looked/);
  expect(JSON.stringify(model.requests.at(-1).messages.slice(2))).toMatch(/Only prompt\.md.*imports \\"node:fs/);

  expect(await optimizerFor(first)).toEqual(stockOptimizer());
  expect(await evolveOptimizer(first, model, report)).toBeUndefined();
  const elsewhere = await optimizerFor({ dir, versionsDir: scratchDir(), round: "tools-1" });
  expect(elsewhere.files["tools/habits.ts"]).toBe(habits);

  await evolveOptimizer({ ...first, round: "loop-2" }, model, { ...report, crashes: ["habits in run: threw"] });
  expect(readOptimizer(dir)).toEqual(stockOptimizer());
  const { stdout } = await execa("git", ["log", "--format=%s"], { cwd: dir });
  expect(stdout.split("\n")).toEqual([
    "Roll back after loop-2",
    "Revise after loop-1",
    "Start from the stock optimizer",
  ]);
});
