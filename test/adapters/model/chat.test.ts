import { expect, test } from "vitest";
import { KEY, OPENING, replied, scripted } from "./support.ts";

const PRICE = { input: 2, output: 10, cached_input: 0.5 };

test("a native call arrives with its arguments as written, and its cost", async () => {
  const usage = { prompt_tokens: 1000, completion_tokens: 100, prompt_tokens_details: { cached_tokens: 600 } };
  const { ask, requests } = await scripted(
    () => ({ text: "Looking.", calls: [{ id: "a", name: "bash", args: '{ "command":"ls" }' }], usage }),
    { price: PRICE, temperature: 0.3, extra_body: { top_k: 20 } },
  );
  const result = replied(await ask());
  expect(result.reply).toEqual({
    role: "assistant",
    text: "Looking.",
    calls: [{ id: "a", name: "bash", json: '{ "command":"ls" }' }],
  });
  expect(result.usage).toEqual({ inputTokens: 1000, cachedTokens: 600, outputTokens: 100, usd: 0.0021 });
  expect(requests[0]?.tools).toEqual(["bash"]);
  expect(requests[0]?.body).toMatchObject({ temperature: 0.3, top_k: 20, max_tokens: 8192 });
  expect(requests[0]?.headers.authorization).toBe(`Bearer ${KEY}`);
});

test.each(['{"command": "ls', "[1]", "null", '"ls"'])("the bad arguments %s go back as an object", async (args) => {
  const { ask, requests } = await scripted(() => ({ calls: [{ name: "bash<|channel|>", args }] }));
  const { reply } = replied(await ask());
  expect(reply.calls).toMatchObject([{ name: "bash<|channel|>", json: args }]);
  await ask([...OPENING, reply]);
  expect(requests[1]?.messages[2]?.tool_calls?.[0]?.function).toEqual({
    name: "bash__channel__",
    arguments: JSON.stringify({ malformed_arguments: args }),
  });
});

test.each([
  [{}, { text: "" }],
  [
    { text: "ls -", finish: "length" },
    { text: "ls -", cut: true },
  ],
  [{ message: { refusal: "I cannot help." } }, { text: "I cannot help." }],
  [{ finish: "content_filter" }, { text: expect.stringContaining("content policy") }],
])("%j is a reply, and is counted", async (answer, expected) => {
  const { reply, usage } = replied(await (await scripted(() => answer)).ask());
  expect(reply).toEqual({ role: "assistant", calls: [], ...expected });
  expect(usage.inputTokens).toBeGreaterThan(0);
});

test.each([null, { prompt_tokens: 0, completion_tokens: 0 }])("usage of %j is estimated, not free", async (usage) => {
  const { ask } = await scripted(() => ({ text: "y".repeat(300), usage }), { price: PRICE });
  const counted = replied(await ask([{ role: "user", text: "x".repeat(3000) }])).usage;
  expect(counted.inputTokens).toBeGreaterThan(1000);
  expect(counted.outputTokens).toBe(104);
  expect(counted.usd).toBeGreaterThan(0.003);
});

test("reasoning that only the total counts is paid for", async () => {
  const usage = { prompt_tokens: 10, completion_tokens: 5, total_tokens: 115 };
  expect(replied(await (await scripted(() => ({ text: "a", usage }))).ask()).usage.outputTokens).toBe(105);
});

test.each([
  { reasoning_content: "Think." },
  { reasoning: "Think." },
  { reasoning_details: [{ type: "reasoning.encrypted", data: "abc", index: 0 }] },
])("%j goes back under its own name alone", async (message) => {
  const { ask, requests } = await scripted(() => ({ text: "a", message }));
  await ask([...OPENING, structuredClone(replied(await ask()).reply)]);
  expect(requests[1]?.messages[2]).toEqual({ role: "assistant", content: "a", ...message });
});

test("Gemini's thought signature goes back with its call", async () => {
  const call = {
    id: "a",
    type: "function",
    function: { name: "bash", arguments: "{}" },
    extra_content: { google: { thought_signature: "signed" } },
  };
  const { ask, requests } = await scripted(() => ({ message: { tool_calls: [call] } }));
  await ask([...OPENING, replied(await ask()).reply]);
  expect(requests[1]?.messages[2]?.tool_calls).toEqual([call]);
});

test("state that a mechanism made up cannot add fields to a request", async () => {
  const { ask, requests } = await scripted(() => "a");
  const parts = [{ type: "tool-call", options: { openaiCompatible: { type: "other" } } }];
  for (const providerState of ["{", JSON.stringify({ fields: { role: "system" } }), JSON.stringify({ parts })]) {
    await ask([...OPENING, { role: "assistant", text: "", calls: [{ id: "a", name: "b", json: "" }], providerState }]);
    expect(requests.at(-1)?.messages[2]).toMatchObject({ role: "assistant", tool_calls: [{ type: "function" }] });
  }
});

test("calls made at once each get their own body", async () => {
  const { ask } = await scripted(({ messages }) => messages.at(-1)?.content ?? "");
  const texts = ["a", "b", "c", "d"];
  const results = await Promise.all(texts.map((text) => ask([...OPENING.slice(0, 1), { role: "user", text }])));
  expect(results.map((result) => replied(result).reply.text)).toEqual(texts);
});

test("DeepSeek gets reasoning_content on every reply, and its cache hits count", async () => {
  const usage = { prompt_tokens: 1000, completion_tokens: 10, prompt_cache_hit_tokens: 900 };
  const { ask, requests } = await scripted(() => ({ text: "a", usage }), { name: "deepseek/deepseek-v4-pro" });
  const result = replied(await ask([...OPENING, { role: "assistant", text: "A summary.", calls: [] }]));
  expect(requests[0]?.messages[2]?.reasoning_content).toBe(" ");
  expect(result.usage.usd).toBeCloseTo((100 * 1.32 + 900 * 0.044 + 10 * 3.96) / 1e6, 12);
});

test("OpenRouter's own charge is the cost, and Claude is cached through it", async () => {
  const usage = { prompt_tokens: 9, completion_tokens: 1, cost: 0.25, cost_details: { upstream_inference_cost: 5 } };
  const { ask, requests } = await scripted(({ index }) => ({ text: "a", usage: { ...usage, is_byok: index > 0 } }), {
    name: "openrouter/anthropic/claude-sonnet-5",
    reasoning_effort: "low",
  });
  expect([replied(await ask()).usage.usd, replied(await ask()).usage.usd]).toEqual([0.25, 5.25]);
  const marked = { content: [{ cache_control: { type: "ephemeral" } }] };
  expect(requests[0]?.body).toMatchObject({
    model: "anthropic/claude-sonnet-5",
    reasoning: { effort: "low" },
    messages: [marked, marked],
  });
});

test("an OpenAI reasoning model behind a proxy gets max_completion_tokens", async () => {
  const { ask, requests } = await scripted(() => "a", { name: "openai/gpt-5.2" });
  await ask();
  expect(requests[0]?.body.max_completion_tokens).toBe(32_000);
  expect(requests[0]?.body).not.toHaveProperty("max_tokens");
});
