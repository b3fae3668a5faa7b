import { expect, test } from "vitest";
import { baselineHarness } from "../../kernel/harness/harness.ts";
import { EMBEDDED, taskOf } from "../kernel/task/fixture.ts";
import { commandsModel, scriptedModel, testLab } from "../support/lab.ts";

const task = taskOf({
  "environment/Dockerfile": "FROM debian:bookworm-slim\nWORKDIR /app\nCOPY wide /app/\n",
  "environment/wide": "é€".repeat(9000),
});
const DONE = { name: "task_complete", args: {} };
const fenced = (name: string, body = "") => `\`\`\`${name}\n${body}\n\`\`\``;

async function roll(model: ReturnType<typeof scriptedModel>) {
  const trial = await testLab(model).trial(baselineHarness(), task, "1");
  const messages = model.requests.at(-1)?.messages ?? [];
  return {
    trial,
    told: messages
      .slice(2)
      .filter(({ role }) => role !== "assistant")
      .map(({ text }) => text),
  };
}

test("shows exit codes, and asks once to confirm a claim", async () => {
  const { trial, told } = await roll(commandsModel("echo 42 | tee answer", "false"));
  expect(told).toEqual(["42\n[exit code 0]", "[exit code 1]", expect.stringContaining("Are you sure?")]);
  expect(trial).toMatchObject({ outcome: "passed", steps: 4, ending: { type: "claim" } });
});

test("the first message has the terminal's state, and the task's skills without their bodies", async () => {
  const skilled = taskOf({
    "instruction.md": "Merge them.",
    "task.toml": `${EMBEDDED}[environment]\nskills_dir = "/skills"`,
    "environment/Dockerfile": "FROM debian:bookworm-slim\nWORKDIR /app\nCOPY skills /skills\n",
    "environment/skills/pdf/SKILL.md":
      "---\r\nname: pdf\r\ndescription: >\r\n  Joins and\r\n  splits PDFs.\r\n---\r\nBody",
  });
  const firstMessage = async (given: typeof task) => {
    const model = commandsModel();
    await testLab(model).trial(baselineHarness(), given, "1");
    return model.requests[0]?.messages[1]?.text;
  };
  expect(await firstMessage(skilled)).toMatch(
    /^Merge them\.\n\n.*\n- \/skills\/pdf\/SKILL.md: Joins and splits PDFs\.\n\nYour terminal:\n\w+:\/app\$$/,
  );
  expect(await firstMessage(task)).not.toContain("skills");
});

test.each([
  [undefined, "passed"],
  [true, "failed"],
])("a second command ends the first only on purpose (interrupt: %s)", async (interrupt, outcome) => {
  const replies = [
    { name: "bash", args: { command: "sleep 3; echo 42 > answer", wait_seconds: 1 } },
    { name: "bash", args: { command: "echo next", interrupt } },
  ];
  const { trial, told } = await roll(scriptedModel((_, turn) => replies[turn] ?? DONE));
  expect(told[1]).toMatch(/next\n\[exit code 0\]$/);
  expect(trial.outcome).toBe(outcome);
});

const LOOK = { name: "bash", args: { command: "ls" } };

test.each([
  ["a reply in which nothing ran", [DONE, "Yes, I am sure.", DONE], 1],
  ["a command", [DONE, LOOK, DONE, DONE], 2],
])(
  "after %s, the question of confirmation has been asked as often as Terminus 2 asks it",
  async (_, replies, times) => {
    const { trial, told } = await roll(scriptedModel((_, turn) => replies[turn] ?? "Nothing."));
    expect(told.filter((text) => text.includes("Are you sure?"))).toHaveLength(times);
    expect(trial).toMatchObject({ steps: replies.length, ending: { type: "claim" } });
  },
);

test("caps output at 10,000 bytes, head and tail", async () => {
  const { told } = await roll(commandsModel("seq 9000", "cat wide"));
  expect(told[0]).toMatch(/^1\n2\n.*characters omitted.*\n9000\n\[exit code 0\]$/s);
  for (const text of told.slice(0, 2)) expect(Math.round(Buffer.byteLength(text) / 200)).toBe(50);
});

test("says what is wrong with a call, and gives up on a model that never makes one", async () => {
  const replies = [
    { name: "shell", args: {} },
    { name: "bash", args: { cmd: "ls" } },
    { name: "bash", args: "ls" },
  ];
  const { trial, told } = await roll(scriptedModel((_, turn) => replies[turn] ?? "I think so."));
  expect(told.slice(0, 4)).toEqual([
    expect.stringContaining("no tool named shell"),
    'bash needs the argument "command".',
    expect.stringContaining("not a valid JSON object"),
    expect.stringContaining("no tool call"),
  ]);
  expect(trial).toMatchObject({ outcome: "failed", ending: { type: "stop" } });
});

test("speaks a text protocol", async () => {
  const nested = "````bash\ncat <<'END'\n```\nEND\n````";
  const replies = [
    `First:\n${fenced("bash", "echo 42 > answer")}\n${nested}`,
    "```bash\nls",
    fenced("python", "1"),
    fenced("bash", '{"command": "echo hi"}'),
  ];
  const model = scriptedModel((_, turn) => replies[turn] ?? fenced("task_complete"), { protocol: "text" });
  const { trial, told } = await roll(model);
  expect(model.requests[0]).toMatchObject({
    tools: [],
    messages: [{ text: expect.stringContaining("- bash(command") }, {}],
  });
  expect(told.slice(0, 5)).toEqual([
    "[exit code 0]",
    "```\n[exit code 0]",
    expect.stringContaining("no closing fence"),
    expect.stringContaining('"python"'),
    "hi\n[exit code 0]",
  ]);
  expect(trial.outcome).toBe("passed");
});

test.each([
  [3000, true],
  [100_000, false],
])("with a context of %i tokens, summarizes: %s", async (contextTokens, summarizes) => {
  const model = scriptedModel(
    ({ tools, messages }) => {
      if (tools.length === 0) return "THE GIST";
      const isOver = model.requests.length > 4 || messages.some(({ text }) => text.includes("THE GIST"));
      return isOver ? DONE : { name: "bash", args: { command: "seq 1000" } };
    },
    { contextTokens },
  );
  const { told } = await roll(model);
  expect(told[0]?.includes("THE GIST")).toBe(summarizes);
});

test("a history that cannot be made to fit fails the trial", async () => {
  const model = scriptedModel(() => DONE);
  const { trial } = await roll({ ...model, complete: async () => ({ type: "overflow" }) });
  expect(trial).toMatchObject({ outcome: "failed", ending: { type: "overflow" } });
});
