import { describe, expect, onTestFinished, test } from "vitest";
import { connectModel } from "../../../adapters/model/connect.ts";
import { loadProblem } from "../../../kernel/harness/load.ts";
import { dryReplay } from "../../../measure/replay.ts";
import { commandsModel, scratchDir, scriptedModel, testLab } from "../../support/lab.ts";
import { baselineWith, inserting } from "../../support/mechanisms.ts";
import { startModelServer } from "../../support/model-server.ts";
import { taskOf } from "../task/fixture.ts";

const task = taskOf();
const SOLVE = "echo 42 > answer";
const DONE = { name: "task_complete", args: {} };
const looping = (hooks, preamble = "") => inserting("loop", "probe", `hooks: { ${hooks} }`, preamble);
const afterFirstTool = (body) =>
  inserting(
    "observation",
    "probe",
    `order: 200, hooks: { async afterTool(input, c) { if (c.step === 1) { ${body} } } }`,
  );
const lastTexts = (model) => model.requests.map(({ messages }) => messages.at(-1).text);

/** Every rollout here must also replay from its stored journal, and have its tokens in the budget. */
async function roll(edits, model = commandsModel(SOLVE)) {
  const lab = testLab(model, { maxSteps: 8 });
  const harness = baselineWith(...edits);
  const trial = await lab.trial(harness, task, "1");
  expect(await dryReplay(trial, lab.journalOf(trial), harness)).toEqual({ fired: trial.fired });
  expect(lab.budget.spent.byRole.solver).toEqual(trial.usage);
  return { lab, harness, trial, model };
}

describe("ask", () => {
  const LOOK = '{ name: "look", description: "", parameters: { type: "object", properties: {} } }';

  test("a branch has the history and the tools of the step's own call, and is paid for", async () => {
    const ask = 'return (await c.ask({ branch: true, messages: [{ role: "user", text: "Well?" }] })).calls[0].name;';
    const { model, trial } = await roll([afterFirstTool(ask)]);
    const [own, side, next] = model.requests;
    expect(side.messages.slice(0, 2)).toEqual(own.messages);
    expect([side.tools, side.messages.at(-1).text]).toEqual([own.tools, "Well?"]);
    expect(next.messages.at(-1).text).toBe("task_complete");
    expect(trial.usage.outputTokens).toBe(10 * model.requests.length);
  });

  test("a conversation's tools work under the text protocol, and another question is a departure", async () => {
    const asking = (text) =>
      afterFirstTool(`const messages = [{ role: "user", text: "${text}" }], tools = [${LOOK}];
        const reply = await c.ask({ messages, tools });
        await c.ask({ messages: [...messages, reply], tools });
        return reply.calls[0].json;`);
    const call = '<tool_call>{"name": "look", "arguments": {"at": 1}}</tool_call>';
    const model = scriptedModel(({ messages }) => (messages[1].text === "Hi" ? call : "```bash\ntrue\n```"), {
      protocol: "text",
    });
    const { lab, trial } = await roll([asking("Hi")], model);
    expect(model.requests[2]).toMatchObject({
      tools: [],
      messages: [{ text: expect.stringContaining("## look") }, { text: "Hi" }, { text: call, calls: [] }],
    });
    expect(lastTexts(model)[3]).toBe('{"at":1}');
    expect(await lab.reach(trial, baselineWith(asking("Ho")))).toMatchObject({ step: 1 });
  });

  test("a helper answers at its own server and price, and only a model that has one gets another key", async () => {
    const servers = [
      await startModelServer(() => ({ calls: [DONE] })),
      await startModelServer(() => ({ text: "No." })),
    ];
    for (const server of servers) onTestFinished(server.close);
    const solver = { ...servers[0].settings, price: { input: 0, output: 0 } };
    const helper = { ...servers[1].settings, price: { input: 1e6, output: 0 } };
    const ask = 'async stepEnd(_, c) { await c.ask({ helper: true, messages: [{ role: "user", text: "Hi" }] }); }';
    const helped = await roll([looping(ask)], await connectModel({ ...solver, helper }));
    const side = helped.lab.journalOf(helped.trial).effects.find(({ request }) => request.type === "question");
    expect(side.answer.reply.text).toBe("No.");
    expect(helped.trial.usage.usd).toBeCloseTo(side.answer.usage.inputTokens);

    const alone = await roll([looping(ask)], await connectModel(solver));
    expect([alone.trial.usage.usd, servers[1].requests.length]).toEqual([0, 1]);
    expect(alone.trial.modelHash).not.toBe(helped.trial.modelHash);
    await expect(connectModel({ ...solver, helper: servers[1].settings })).rejects.toThrow(/No price .* helper/);
  });
});

describe("the loop", () => {
  test("pays for every reply, and the trajectory and the history hold only the chosen one", async () => {
    let count = 0;
    const model = scriptedModel((_, turn) =>
      turn ? DONE : { name: "bash", args: { command: `echo ${41 + count++} > answer` } },
    );
    const hooks = `sample: ({ step }) => step === 1 ? { replies: 3, temperature: 0.9 } : undefined,
      choose: ({ turns }) => turns.findIndex(({ calls }) => calls[0].args.command.includes("42"))`;
    const { trial } = await roll([looping(hooks)], model);
    expect(trial).toMatchObject({ outcome: "passed", steps: 3, usage: { outputTokens: 50 } });
    expect(model.requests.map(({ temperature }) => temperature)).toEqual([0.9, 0.9, 0.9, undefined, undefined]);
    expect(JSON.stringify(model.requests[3].messages)).not.toMatch(/echo 4[13]/);
  });

  test("a setting that the model's ranges make void is a tie, and another is a departure", async () => {
    const ranges = { temperature: { own: 1, low: 0, high: 1 } };
    const { lab, trial } = await roll(
      [],
      scriptedModel(() => DONE, { ranges }),
    );
    const reach = (fields) => lab.reach(trial, baselineWith(looping(`sample: () => ({ ${fields} })`)));
    expect(await reach('effort: "high", temperature: 2')).toBeUndefined();
    expect(await reach("temperature: 0.5")).toMatchObject({ step: 1 });
  });

  test("claims at the end of a step, and the completion module still judges", async () => {
    const claim = looping('stepEnd: () => ({ type: "claim", summary: "" })');
    expect(lastTexts((await roll([claim])).model)[1]).toMatch(/Are you sure/);
    const { trial } = await roll([claim, { "completion/confirm.ts": null }]);
    expect(trial).toMatchObject({ outcome: "passed", steps: 1, ending: { type: "claim" } });
  });

  test("goes back to a checkpoint's files and history, and a fork after that is rebuilt", async () => {
    const hooks = `async stepEnd(_, c) {
      if (c.step === 1) { await c.write("answer", "42\\n"); kept = await c.checkpoint(); }
      if (c.step === 2) return { type: "back", checkpoint: kept, text: "Again." };
    }`;
    const model = scriptedModel(({ messages }, turn) =>
      messages.some(({ text }) => text === "Again.")
        ? DONE
        : { name: "bash", args: { command: ["true", "rm answer"][turn] } },
    );
    const { lab, harness, trial } = await roll([looping(hooks, "let kept;")], model);
    expect(trial.outcome).toBe("passed");
    expect(model.requests[2].messages).toEqual([...model.requests[1].messages, { role: "user", text: "Again." }]);
    const effects = lab.journalOf(trial).effects.findIndex(({ request }) => request.type === "restore") + 1;
    const forks = await lab.forkAt(trial, task, [harness, harness], "2", { effects, step: 3 });
    expect(forks.map(({ outcome }) => outcome)).toEqual(["passed", "passed"]);
  });
});

test("a rollout that an outage cut short has its files and checkpoints again, and pays for nothing twice", async () => {
  const hooks = `async stepEnd(_, c) {
    if (c.step === 2) return { type: "back", checkpoint: 1, text: "Again." };
    if (c.step > 1) return undefined;
    await c.terminal({ type: "command", command: "echo 42 > seed", waitSeconds: 5 }, "second");
    await c.write("answer", (await c.read("seed")).text);
    await c.checkpoint();
    await c.write("answer", "0");
  }`;
  const model = scriptedModel((_, turn) =>
    turn || model.requests.length > 2 ? DONE : { name: "bash", args: { command: "true" } },
  );
  let calls = 0;
  const outage = { type: "outage", kind: "NetworkConnectionError", message: "", retryable: true };
  const flaky = { ...model, complete: async (request) => (++calls === 2 ? outage : model.complete(request)) };
  const dir = scratchDir();
  const attempt = () => testLab(flaky, { dir }).trial(baselineWith(looping(hooks)), task, "1");
  await expect(attempt()).rejects.toThrow(/to resume/);
  const trial = await attempt();
  expect([trial.outcome, model.requests.length, calls]).toEqual(["passed", 4, 5]);
});

test("a note lasts, or is for one call and leaves the history as it was", async () => {
  const { model } = await roll([afterFirstTool('c.note("Once.", { once: true }); c.note("Always.");')]);
  const notes = model.requests.map(({ messages }) =>
    messages.slice(2).flatMap(({ role, text }) => (role === "user" ? text : [])),
  );
  expect(notes).toEqual([[], ["Always.", "Once."], ["Always."]]);
});

test("any module offers a tool, which reads its module's texts and what another published", async () => {
  const tool = `tools: { peek: { description: "", parameters: { type: "object", properties: {} },
    run: (_, c) => JSON.stringify([c.files, c.published("probe"), c.published("absent") === undefined]) } }`;
  const texts = { "completion/skills/a.md": "Mine.", "context/skills/b.md": "Not mine." };
  const model = scriptedModel((_, turn) => (turn ? DONE : { name: "peek", args: {} }));
  await roll(
    [inserting("completion", "peeker", tool), looping("sample: ({ step }, c) => c.publish({ step })"), texts],
    model,
  );
  expect(model.requests[0].tools.map(({ name }) => name)).toContain("peek");
  expect(JSON.parse(lastTexts(model)[1])).toEqual([{ "skills/a.md": "Mine." }, { step: 1 }, true]);
});

test("a file of 3 MB passes through a mechanism whole", async () => {
  const body = `const text = "é\\u0000 line\\r\\n".repeat(300_000); await c.write("big", text);
    return String((await c.read("big")).text === text);`;
  expect(lastTexts((await roll([afterFirstTool(body)])).model)[1]).toBe("true");
});

describe("a field that the contract does not know is named", () => {
  test.each([
    [looping('afterModel: () => ({ type: "retry", temperature: 1 })'), /"temperature"/],
    [looping('stepEnd: (input) => ({ ...input, observations: [], type: "say", text: "" })'), /"observations"/],
    [afterFirstTool('await c.ask({ messages: [{ role: "user", text: "" }], model: "x" });'), /"model"/],
    [afterFirstTool('await c.inspect("ls", { timeout: 5 });'), /"timeout"/],
    [afterFirstTool('c.note("a", { sticky: true });'), /"sticky"/],
    [looping('stepEnd: () => ({ type: "back", checkpoint: 7 })'), /checkpoint 7/],
    [looping("sample: () => ({ replies: 2 }), choose: () => 2"), /index 2 of 2/],
  ])("in a rollout: %#", async (edit, reason) => {
    expect((await roll([edit])).trial.ending).toMatchObject({
      mechanism: "probe",
      reason: expect.stringMatching(reason),
    });
  });

  test("in a definition, even if it is a function", async () => {
    const misplaced = inserting("loop", "probe", "stepEnd() {}, hooks: { afterModel() {} }");
    expect(await loadProblem(baselineWith(misplaced))).toMatch(/probe.ts: .*"stepEnd"/);
  });

  test("but not a hook's own input, passed on", async () => {
    const hooks = 'hooks: { parse: (turn) => turn, beforeTool: (call) => ({ ...call, type: "amend" }) }';
    const { trial } = await roll([inserting("tools", "probe", hooks)]);
    expect([trial.outcome, trial.fired.probe]).toEqual(["passed", undefined]);
  });
});
