import { APICallError } from "@ai-sdk/provider";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { resolveEndpoint } from "../../../adapters/model/endpoint.ts";
import { classify } from "../../../adapters/model/faults.ts";
import { replySchema } from "../../../kernel/driver/schemas.ts";
import { callsInText } from "../../../kernel/model/converse.ts";
import { usageSchema } from "../../../kernel/trial/trial.ts";
import type { Protocol, Reply } from "../../../modules/contract.ts";
import { OPENING, scripted } from "../../adapters/model/support.ts";
import { runs, soup } from "../../support/fuzz.ts";
import { baselineWith } from "../../support/mechanisms.ts";
import { answerOf } from "../../support/model-answers.ts";
import { played, replying, START } from "../../support/played.ts";

const base = baselineWith();
const JSON_PIECES = [
  "{",
  "}",
  "[",
  "]",
  ":",
  ",",
  '"',
  '"name"',
  '"arguments"',
  '{"command":',
  '"ls"',
  "1e999",
  "null",
];
const nested = (depth: number) => `{"command":${"[".repeat(depth)}${"]".repeat(depth)}}`;

/** One step of the baseline, with the commands that it ran. */
async function stepOn(reply: Partial<Reply>, protocol: Protocol, output = "") {
  const start = { ...START, maxSteps: 1, model: { ...START.model, protocol } };
  const { ending, journal } = await played(
    base,
    ({ type }) => ({
      seconds: 0,
      answer: type === "model" ? replying(reply) : { type: "result", result: { output, exitCode: 0 } },
    }),
    { start, effects: [] },
  );
  return {
    ending,
    actions: journal.effects.flatMap(({ request }) => (request.type === "terminal" ? [request.action] : [])),
  };
}

describe("the baseline", () => {
  test("crashes on no reply and no output", async () => {
    const text = soup("```", "````", "```bash\n", "```keys\n", "\n```\n", "task_complete", ...JSON_PIECES);
    const call = fc.record({
      id: soup("a"),
      name: fc.constantFrom("bash", "keys", "task_complete", "", "é"),
      json: fc.oneof(soup(...JSON_PIECES), argumentsJson),
    });
    const reply = fc.record({ text, calls: fc.array(call, { maxLength: 2 }), cut: fc.boolean() });
    const output = fc.tuple(soup("x"), fc.constantFrom(1, 300)).map(([part, count]) => part.repeat(count));
    const property = fc.asyncProperty(reply, fc.constantFrom("native", "text"), output, async (...args) => {
      expect((await stepOn(...args)).ending).toEqual({ type: "step-limit" });
    });
    await fc.assert(property, runs(60));
  });

  test("asks again after a reply that opens brackets without end", async () => {
    const calls = [{ id: "a", name: "bash", json: `{"command":${"[".repeat(50_000)}` }];
    expect(await stepOn({ calls }, "native")).toEqual({ ending: { type: "step-limit" }, actions: [] });
  });

  test("runs a command as it was written, in either protocol", async () => {
    const property = fc.asyncProperty(soup("ls", "```", "$(a)", "{}"), async (command) => {
      const json = JSON.stringify({ command });
      const steps = [
        await stepOn({ calls: [{ id: "a", name: "bash", json }] }, "native"),
        await stepOn({ text: `So:\n\`\`\`bash\n${json.replaceAll("\u2028", "\\u2028")}\n\`\`\`` }, "text"),
      ];
      for (const { actions } of steps) expect(actions).toMatchObject([{ command }]);
    });
    await fc.assert(property, runs(20));
  });
});

const argumentsJson = fc
  .dictionary(fc.constantFrom("command", "keys", "summary", "wait_seconds"), fc.jsonValue({ maxDepth: 1 }))
  .map((args) => JSON.stringify(args));

describe("a role's calls in text", () => {
  test("come back as they were written", () => {
    const call = fc.record({ name: fc.string(), arguments: fc.dictionary(fc.string(), fc.jsonValue({ maxDepth: 2 })) });
    const property = fc.property(fc.array(call), (calls) => {
      const text = calls.map((each) => `So.\n<tool_call>\n${JSON.stringify(each)}\n</tool_call>`).join("");
      expect(callsInText(text)).toMatchObject(
        calls.map(({ name, arguments: args }) => ({ name, json: JSON.stringify(args) })),
      );
    });
    fc.assert(property, runs(50));
  });

  test("are found in any text, at most one for each opening tag", () => {
    const property = fc.property(soup("<tool_call>", "</tool_call>", ...JSON_PIECES), (text) => {
      expect(callsInText(text).length).toBeLessThan(text.split("<tool_call>").length);
    });
    const examples: [string][] = [
      [`<tool_call>{"name": "a", "arguments": ${nested(50_000)}}`],
      [`<tool_call>${'"name" '.repeat(1e5)}`],
    ];
    fc.assert(property, { ...runs(200), examples });
  });
});

test.each(["chat", "responses", "messages"] as const)(
  "a damaged %s answer is an outage, or a reply that can be stored and sent back",
  async (api) => {
    const said = { text: "Hi.", calls: [{ name: "bash", args: { command: "ls" } }], message: { reasoning: "So." } };
    let damage = (body: object): unknown => body;
    const { ask } = await scripted((request) => ({ status: 200, body: damage(answerOf(said, request)) }), { api });
    const value = fc.oneof(
      fc.constantFrom(undefined, null, -1, 1e308, "", "{", [], {}, nested(9000)),
      fc.jsonValue({ maxDepth: 1 }),
    );
    const property = fc.asyncProperty(fc.integer({ min: 1, max: 24 }), value, async (field, other) => {
      let count = 0;
      damage = (body) => JSON.stringify(body, (_, own) => (count++ === field ? other : own));
      const result = await ask();
      if (result.type !== "reply") return void expect(result).toMatchObject({ type: "outage", retryable: true });
      const { reply, usage } = JSON.parse(JSON.stringify(result));
      expect([replySchema.parse(reply), usageSchema.parse(usage)]).toEqual([result.reply, result.usage]);
      damage = (body) => body;
      expect((await ask([...OPENING, result.reply])).type).toBe("reply");
    });
    await fc.assert(property, runs(25));
  },
);

test.each(["exceed", "max_", "input token count "])("an error page of %j a million times is read at once", (word) => {
  const error = new APICallError({
    message: "",
    url: "",
    requestBodyValues: {},
    statusCode: 400,
    responseBody: word.repeat(1e6),
  });
  expect(classify(error, resolveEndpoint({ name: "vllm/m" }, {}))).toMatchObject({ kind: "BadRequestError" });
});
