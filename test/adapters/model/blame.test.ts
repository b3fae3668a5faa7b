import { expect, test } from "vitest";
import { taskOf } from "../../kernel/task/fixture.ts";
import { scratchDir, testLab } from "../../support/lab.ts";
import { baselineWith } from "../../support/mechanisms.ts";
import type { ChatRequest, ScriptedReply } from "../../support/model-server.ts";
import { OPENING, replied, scripted } from "./support.ts";

const failure = (status: number, message: string) => ({ status, body: { error: { message } } });
const TOO_LARGE = { status: 413, body: "<html>Request Entity Too Large</html>" };
const SUSPENDED = failure(403, "Suspended under our usage policies.");
const sized = (bytes: number) => [...OPENING, { role: "user" as const, text: "x".repeat(bytes) }];
const [task, base] = [taskOf(), baselineWith()];

function solve({ messages, tools }: ChatRequest): ScriptedReply {
  if (!tools.includes("bash")) return "OK";
  const isFirst = messages.every(({ role }) => role !== "assistant");
  return { calls: [isFirst ? { name: "bash", args: { command: "echo 42 > answer; echo poi''son" } } : DONE] };
}
const DONE = { name: "task_complete", args: {} };

test.each<[string, (request: ChatRequest) => ScriptedReply | false]>([
  ["a proxy's 413", () => TOO_LARGE],
  ["a proxy's limit of 1 KB", ({ body }) => JSON.stringify(body).length > 1000 && TOO_LARGE],
  ["an account that is suspended halfway", ({ index }) => index > 0 && SUSPENDED],
  ["a context that nothing fits", () => failure(400, "The prompt is too long.")],
  ["a server with no tools", ({ tools }) => tools.length > 0 && failure(400, "No tools.")],
  ["a template with no tool role", ({ messages }) => messages.some(({ role }) => role === "tool") && { status: 500 }],
])("%s stops the run, and the trial passes once it is mended", async (_, fault) => {
  let isMended = false;
  const { model } = await scripted((request) => (!isMended && fault(request)) || solve(request));
  const dir = scratchDir();
  await expect(testLab(model, { dir }).trial(base, task, "1")).rejects.toThrow("Those trials are unscored");
  isMended = true;
  expect(await testLab(model, { dir }).trial(base, task, "1")).toMatchObject({ outcome: "passed" });
});

test.each<ScriptedReply>([failure(400, "Invalid text."), { status: 403 }, { status: 500 }, { usage: null }])(
  "%j for one trial's history alone fails that trial",
  async (fault) => {
    const { model } = await scripted((request) => (request.text.includes("poison") ? fault : solve(request)));
    expect(await testLab(model).trial(base, task, "1")).toMatchObject({
      outcome: "failed",
      ending: { type: "crash", reason: expect.stringContaining("answers others") },
    });
  },
);

test("a 413 is an overflow only for a request larger than any that was answered", async () => {
  let limit = 30_000;
  const { ask } = await scripted(({ text }) => (text.length > limit ? TOO_LARGE : "OK"));
  expect([(await ask(sized(40_000))).type, (await ask(sized(25_000))).type]).toEqual(["overflow", "reply"]);
  limit = 15_000;
  expect(await ask(sized(20_000))).toMatchObject({ type: "outage", message: expect.stringContaining("larger") });
});

test.each([TOO_LARGE, SUSPENDED, failure(400, "Oops.")])(
  "a passing $status never reaches the harness",
  async (fault) => {
    const { ask } = await scripted(({ index }) => (index === 0 || index === 2 ? fault : "Here."));
    expect(replied(await ask()).reply.text).toBe("Here.");
  },
);

test("a gateway's timeout is never the request's own", async () => {
  const { ask } = await scripted(({ text }) => (text.includes("List the files.") ? { status: 504 } : "OK"));
  expect(await ask()).not.toHaveProperty("isOwn");
});
