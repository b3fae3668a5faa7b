import fc from "fast-check";
import { expect, test } from "vitest";
import { toPrompt } from "../../../adapters/model/history.ts";
import type { Message } from "../../../modules/contract.ts";
import { OPENING, scripted } from "./support.ts";

const text = fc.constantFrom("", " \n", "plain", "half \ud83d", "naïve 😀");
const id = fc.constantFrom("", "a", "b", "a_1");
const call = fc.record({ id, name: fc.constantFrom("bash", "", "no such"), json: fc.constantFrom("{}", "{", "") });
const message: fc.Arbitrary<Message> = fc.oneof(
  fc.record({ role: fc.constantFrom("system" as const, "user" as const), text }),
  fc.record({ role: fc.constant("assistant" as const), text, calls: fc.array(call, { maxLength: 3 }) }),
  fc.record({ role: fc.constant("tool" as const), text, callId: id, name: fc.constant("bash") }),
);

test("any history becomes one that the strictest provider takes", () => {
  const property = fc.property(fc.array(message, { maxLength: 12 }), (messages) => {
    const prompt = toPrompt(messages);
    expect(prompt.map(({ role }) => role[0]).join("")).toMatch(/^s?u(a(tu?|u))*$/);
    expect(JSON.stringify(prompt)).not.toMatch(/\\ud83d|"(text|value|content|toolCallId|toolName)":"( \\n)?"/);
    const idsAt = (index: number) =>
      [prompt[index]?.content ?? []]
        .flat()
        .flatMap((part) => (typeof part === "object" && "toolCallId" in part ? part.toolCallId : []));
    const asked = prompt.flatMap(({ role }, index) => (role === "assistant" ? [index] : []));
    for (const index of asked) expect(idsAt(index + 1)).toEqual(idsAt(index));
    expect(new Set(asked.flatMap(idsAt)).size).toBe(asked.flatMap(idsAt).length);
    const plain = (value: unknown) => JSON.stringify(value).split("plain").length;
    expect(plain(prompt)).toBe(plain(messages));
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test("results follow their calls, and the rest is user text", async () => {
  const { ask, requests } = await scripted(() => "a");
  await ask([
    ...OPENING,
    { role: "assistant", text: "", calls: ["a", "b"].map((id) => ({ id, name: "bash", json: "{}" })) },
    { role: "user", text: "A note." },
    { role: "tool", callId: "b", name: "bash", text: "Of b." },
    { role: "tool", callId: "c", name: "bash", text: "Of a call in text." },
  ]);
  expect(requests[0]?.messages.slice(3)).toEqual([
    { role: "tool", tool_call_id: "a", content: "This call was not run." },
    { role: "tool", tool_call_id: "b", content: "Of b." },
    { role: "user", content: "A note.\n\nOutput of bash:\nOf a call in text." },
  ]);
});
