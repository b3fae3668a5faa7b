import { expect, test } from "vitest";
import { z } from "zod";
import { converse, modelTool } from "../../../kernel/model/converse.ts";
import { StoppedError } from "../../../kernel/support/errors.ts";
import { scripted } from "../../adapters/model/support.ts";

const verdict = modelTool("verdict", "Ends the review.", z.object({ pass: z.boolean() }), (answer) => ({ answer }));
const review = { system: "Review.", prompt: "A diff.", tools: [verdict], maxTurns: 4 };

test("a model repairs its call from the tool's complaint", async () => {
  const { model, requests } = await scripted(({ index }) => ({
    calls: [{ name: "verdict", args: { pass: index > 0 || "yes" } }],
  }));
  expect(await converse(model, review)).toEqual({ pass: true });
  expect(requests[1]?.messages.at(-1)).toMatchObject({ role: "tool", content: expect.stringContaining("pass") });
});

test("a model without native calls is offered the tools in text", async () => {
  const replies = [
    "It looks fine.",
    '<tool_call>{"name": "verdict", "arguments": {"pass": no}}</tool_call>',
    'Sorry.\n<tool_call>\n{"name": "verdict", "arguments": {"pass": false}}',
  ];
  const { model, requests } = await scripted(({ index }) => replies[index] ?? "", { protocol: "text" });
  expect(await converse(model, review)).toEqual({ pass: false });
  expect(requests[0]?.tools).toEqual([]);
  expect(requests[0]?.text).toContain("Ends the review.");
  expect(requests[2]?.messages.at(-1)).toMatchObject({
    role: "user",
    content: expect.stringContaining("not valid JSON"),
  });
});

test("no answer is no verdict, and an outage stops the work", async () => {
  expect(await converse((await scripted(() => "Hmm.")).model, review)).toBeUndefined();
  await expect(converse((await scripted(() => ({ status: 500 }))).model, review)).rejects.toThrow(StoppedError);
});
