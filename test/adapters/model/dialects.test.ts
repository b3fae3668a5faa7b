import { describe, expect, test } from "vitest";
import { z } from "zod";
import { converse, modelTool } from "../../../kernel/model/converse.ts";
import { EMPTY_REPLY } from "../../../kernel/model/model.ts";
import type { ScriptedReply } from "../../support/model-server.ts";
import { replied, scripted } from "./support.ts";

const HALF = '{"text": "The log says: prompt is too long, and insufficient_quota';
const NOTHING = { text: "", usage: { prompt_tokens: 9, completion_tokens: 0 } };

describe.each(["chat", "responses", "messages"] as const)("in the %s API", (api) => {
  test.each<[string, string, ScriptedReply]>([
    ["a rate limit", "ApiRateLimitError", { status: 429 }],
    ["a server's error", "ApiInternalServerError", { status: 502, body: "<html>Bad Gateway</html>" }],
    ["a hang before the headers", "ApiResponseStalledError", { fault: "hang" }],
    ["a hang in the body", "ApiResponseStalledError", { fault: "hang", after: HALF }],
    ["a reset before the headers", "NetworkConnectionError", { fault: "drop" }],
    ["a reset in the body", "NetworkConnectionError", { fault: "drop", after: HALF }],
    ["half a body, whatever it speaks of", "UnknownApiError", { status: 200, body: HALF }],
    ["no body", "UnknownApiError", { status: 200, body: "" }],
    ["a reply of no tokens", EMPTY_REPLY, NOTHING],
    ["an empty reply with no usage", EMPTY_REPLY, { usage: null }],
  ])("%s is an outage that is worth another try", async (_, kind, fault) => {
    const { ask, server } = await scripted(() => fault, { api, timeout_seconds: kind.includes("Stalled") ? 0.05 : 60 });
    const message = expect.stringContaining(server.url);
    expect(await ask()).toEqual({ type: "outage", kind, retryable: true, message });
  });

  test("a model that stops at once, or runs into the limit, has replied", async () => {
    const replies = [
      { ...NOTHING, usage: { completion_tokens: 1 } },
      { ...NOTHING, finish: "length" },
    ];
    const { ask } = await scripted(({ index }) => replies[index] ?? "", { api });
    expect(replied(await ask()).reply).toEqual({ role: "assistant", text: "", calls: [] });
    expect(replied(await ask()).reply).toEqual({ role: "assistant", text: "", calls: [], cut: true });
  });

  test("a role's call that was cut short does not run, even if it looks whole", async () => {
    const report = modelTool("report", "Ends.", z.object({ faults: z.array(z.string()) }), (answer) => ({ answer }));
    const { model, requests } = await scripted(
      ({ index }) => ({
        calls: [{ name: "report", args: { faults: index ? ["a"] : [] } }],
        finish: index ? undefined : "length",
      }),
      { api },
    );
    expect(await converse(model, { system: "S", prompt: "P", tools: [report], maxTurns: 2 })).toEqual({
      faults: ["a"],
    });
    expect(requests[1]?.text).toContain("hit the length limit");
  });
});

test("an empty reply is tried again, and the harness never sees it", async () => {
  const { ask } = await scripted(({ index }) => (index === 0 ? NOTHING : "Here."), { max_retries: 1 });
  expect(replied(await ask()).reply.text).toBe("Here.");
});

test("an answer past the limit is refused, and not asked for again", async () => {
  const { ask, requests } = await scripted(() => ({ status: 200, body: "x".repeat(2 ** 23 + 1) }), { max_retries: 2 });
  expect(await ask()).toMatchObject({ type: "outage", retryable: false, message: expect.stringContaining("8 MiB") });
  expect(requests).toHaveLength(1);
});
