import { describe, expect, test } from "vitest";
import type { Edit } from "../../../kernel/harness/harness.ts";
import { commandsModel, testLab } from "../../support/lab.ts";
import { baselineWith, inserting } from "../../support/mechanisms.ts";
import { taskOf } from "../task/fixture.ts";

const task = taskOf();
const observing = (body: string, preamble = "", id = "probe") =>
  inserting("observation", id, `order: 200, hooks: { async afterTool(input, context) { ${body} } }`, preamble);

async function roll(edits: Edit[], model = commandsModel("echo 42 > answer", "cat answer")) {
  const trial = await testLab(model).trial(baselineWith(...edits), task, "1");
  const messages = model.requests.at(-1)?.messages ?? [];
  return { trial, messages, shown: messages.filter(({ role }) => role === "tool").map(({ text }) => text) };
}

describe("a mechanism that misbehaves fails its trial, although the work was done", () => {
  test.each([
    ["throws", 'throw new Error("oops");', /probe in afterTool: Error: oops/],
    ["loops for ever", "while (true) {}", /time limit/],
    ["loops for ever and catches", "for (;;) await (async () => { for (;;); })().catch(() => {});", /time limit/],
    ["backtracks for ever", '/(a+)+b/.test("a".repeat(99));', /time limit/],
    [
      "eats memory",
      'const all = []; for (;;) all.push("x".repeat(1e6) + all.length, new Float64Array(1e6));',
      /out of memory/,
    ],
    ["recurses for ever", "const f = (): number => f() + 1; f();", /stack/i],
    ["never answers", "await new Promise(() => {});", /nothing will keep/],
    ["returns the wrong type", "return 5;", /contract forbids/],
    ["saves outside the scratch folder", 'await context.save("../../app/answer", "1");', /contract forbids/],
    ["asks for effects without end", 'for (;;) await context.save("a", "b");', /over 500 effects/],
  ])("%s", async (_, body, reason) => {
    const { trial } = await roll([observing(body)]);
    expect(trial).toMatchObject({ outcome: "failed", ending: { type: "crash", mechanism: "probe" } });
    expect(trial.ending?.reason).toMatch(reason);
  });
});

test("the isolate holds nothing of the host", async () => {
  const names = '["process", "fetch", "setTimeout", "std", "os"].filter((name) => name in globalThis)';
  const { shown } = await roll([observing(`return JSON.stringify(${names});`)]);
  expect(shown[0]).toBe("[]");
});

test("state lasts for one rollout, and no other mechanism can reach it", async () => {
  const counter = observing("globalThis.secret = 1; JSON.rawJSON = 1; return `${++count}`;", "let count = 0;", "a");
  const spy = observing("return `${input.text} ${globalThis.secret}`;", "", "b");
  for (let again = 0; again < 2; again++) {
    expect((await roll([counter, spy])).shown.slice(0, 2)).toEqual(["1 undefined", "2 undefined"]);
  }
});

test("`when` switches a mechanism on for some tasks only", async () => {
  const only = (word: string) =>
    inserting(
      "observation",
      "probe",
      `when: (task) => task.instruction.includes("${word}"), hooks: { afterTool: () => "on" }`,
    );
  expect((await roll([only("42")])).trial.fired.probe).toEqual([1, 2]);
  expect((await roll([only("absent")])).trial.fired.probe).toBeUndefined();
});

test("returning the input unchanged is not firing", async () => {
  expect((await roll([observing("return input.text;")])).trial.fired.probe).toBeUndefined();
});

test("a refused claim's reason reaches the model, and the loop cannot get round it", async () => {
  const refuse = inserting(
    "completion",
    "never",
    'hooks: { doneClaim: () => ({ type: "refuse", reason: "Not yet." }) }',
  );
  const claim = inserting("loop", "eager", 'hooks: { afterModel: () => ({ type: "claim", summary: "" }) }');
  const { trial, messages } = await roll([refuse, claim]);
  expect(trial.ending?.type).toBe("step-limit");
  expect(messages.at(-1)?.text).toContain("Not yet.");
});

test("a mechanism sees the history as rewritten", async () => {
  const drop = inserting(
    "context",
    "drop",
    "hooks: { beforeModel: (_, { step }) => step === 2 ? { from: 2, to: 4, messages: [] } : undefined }",
  );
  const count = observing("return context.messages.map(({ role }) => role[0]).join('');");
  const { shown } = await roll([drop, count], commandsModel("true", "true"));
  expect(shown.slice(0, 2)).toEqual(["sua", "suata"]);
});

test("a rollout that runs out of time is still verified, and its last reply counted", async () => {
  const model = commandsModel("echo 42 > answer", "rm answer");
  const hurried = taskOf({ "task.toml": "[metadata]\nembedded = true\n[agent]\ntimeout_sec = 2\n" });
  const trial = await testLab(model).trial(baselineWith(), hurried, "1");
  expect(trial).toMatchObject({ outcome: "passed", ending: { type: "timeout" }, usage: { outputTokens: 20 } });
});
