import { readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { execa } from "execa";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { openGateway } from "../../gateway/gateway.ts";
import { readJournal } from "../../kernel/driver/journal.ts";
import { traitsOf } from "../../kernel/driver/traits.ts";
import { writeText } from "../../kernel/support/files.ts";
import { packagePath } from "../../kernel/support/package.ts";
import { dryReplay } from "../../measure/replay.ts";
import { exportRelease } from "../../release/export/export.ts";
import { ensureWorkspace } from "../../workspace/workspace.ts";
import { scratchDir } from "../support/lab.ts";
import { inserting } from "../support/mechanisms.ts";
import { APIS, agentOn, IMAGE } from "./agents.ts";
import { EDITS, FIVE, harnessWith } from "./harness.ts";
import { bash, inOrder, startProvider } from "./provider.ts";

const TOKEN = "a-token-of-some-length";
const COUNTER = inserting(
  "observation",
  "number",
  "hooks: { afterTool: ({ text }) => `${text} #${++count}` }",
  "let count = 0;",
);

async function gatewayTo(provider, harness = harnessWith(), options = {}) {
  const faults = [];
  const dir = options.dir ?? scratchDir();
  const solver = { ...provider.settings, ...options.solver };
  const onFault = (fault) => faults.push(fault);
  const gateway = await openGateway({ harness, traits: traitsOf(), dir, onFault, ...options, solver });
  let closed: Promise<void> | undefined;
  const close = () => {
    closed ??= gateway.close();
    return closed;
  };
  onTestFinished(close);
  const journals = () =>
    readdirSync(join(dir, harness.hash)).flatMap((name) =>
      name.endsWith(".jsonl") ? readJournal(join(dir, harness.hash, name)) : [],
    );
  return { url: gateway.url, port: Number(new URL(gateway.url).port), dir, faults, close, journals };
}

const post = (url: string, body: object, headers = {}) =>
  fetch(`${url}/chat/completions`, { method: "POST", body: JSON.stringify(body), headers });

describe.each(APIS.flatMap((api) => [false, true].map((stream) => ({ api, stream }))))(
  "$api, streamed: $stream",
  ({ api, stream }) => {
    test("with empty modules, the provider and the agent get what they would without the gateway", async () => {
      const turns = [
        { text: "Two.", calls: [...bash("echo é").calls, ...bash("false").calls] },
        { text: "Done." },
        { text: "Welcome." },
      ];
      const [direct, behind] = [await inOrder(...turns), await inOrder(...turns)];
      const gateway = await gatewayTo(behind);
      const agents = [direct.url, gateway.url].map((url) => agentOn(api, url, { stream }));
      for (const agent of agents) {
        await agent.tell("Work.").work();
        await agent.tell("Thanks.").work();
      }
      const seen = ({ requests }) =>
        requests.map(({ raw, url, headers: h }) => [raw, url, h.authorization, h["x-api-key"], h["anthropic-beta"]]);
      expect(seen(behind)).toEqual(seen(direct));
      expect(agents[1].history).toEqual(agents[0].history);
      const [journal, ...others] = gateway.journals();
      expect(others).toEqual([]);
      expect(journal.effects[0].answer.usage).toMatchObject({ inputTokens: 100, cachedTokens: 40, outputTokens: 10 });
    });

    test("a mechanism of each module acts, and the agent and the model each see their own history", async () => {
      const provider = await inOrder(
        { text: "MUMBLE" },
        { text: "First.", calls: [...bash("echo wrong").calls, ["count", {}]] },
        { text: "Too soon." },
        bash("touch proof"),
        { text: "Done." },
      );
      const gateway = await gatewayTo(provider, FIVE);
      const agent = agentOn(api, gateway.url, { stream });
      expect(await agent.tell("Work.").work()).toBe("Done.");
      expect(gateway.faults).toEqual([]);
      expect(agent.commands).toEqual([
        "echo right",
        expect.stringContaining("proof"),
        "touch proof",
        expect.stringContaining("proof"),
      ]);
      expect(JSON.stringify(agent.history)).not.toMatch(/MUMBLE|COUNTED|OBSERVED|Too soon|NO-PROOF|BE-BRIEF/);

      const { raw, body } = provider.requests.at(-1);
      expect(raw).toMatch(
        /an agent\. BE-BRIEF.*Work\. PLEASE.*echo wrong.*right\\nCommand exited with code 0 OBSERVED.*COUNTED OBSERVED.*Too soon.*NO-PROOF 1.*touch proof/s,
      );
      expect(raw).not.toMatch(/MUMBLE|lorimer_/);
      expect(raw.match(/signed-\d/g)).toEqual(["signed-1", "signed-2", "signed-3"]);
      expect(raw).toContain(IMAGE);
      expect(body.tools.map((tool) => (tool.function ?? tool).name ?? tool.type)).toEqual(
        api === "responses" ? ["bash", "web_search", "count"] : ["bash", "count"],
      );
      if (api !== "messages") return;
      expect(body.system[0]).toEqual({ type: "text", text: "attribution" });
      expect(provider.requests.map((one) => one.raw.match(/cache_control/g).length)).toEqual([2, 2, 2, 2, 2]);
    });
  },
);

test("a stream reaches the agent as it comes, where no mechanism may change the reply", async () => {
  let release = () => {};
  const provider = await startProvider(() => ({
    text: "Early words.",
    until: new Promise((resolve) => (release = resolve)),
  }));
  const gateway = await gatewayTo(provider, harnessWith(EDITS.context, EDITS.observation));
  const tools = [{ type: "function", function: { name: "bash" } }];
  const response = await post(gateway.url, { messages: [{ role: "user", content: "Hi." }], tools, stream: true });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  expect((await reader.read()).value).toContain("rly words.");
  expect(response.headers.get("x-provider")).toBe("scripted");
  release();
  expect((await reader.read()).value).toContain("[DONE]");
});

test("a provider's error reaches the agent as it is, and its retry goes on with the conversation", async () => {
  const provider = await inOrder(
    bash("true"),
    { status: 429, text: "Slow down." },
    bash("true"),
    { text: "Done." },
    { status: 400, text: "prompt is too long" },
  );
  const gateway = await gatewayTo(provider, harnessWith(COUNTER));
  const agent = agentOn("messages", gateway.url).tell("Work.");
  const error = await agent.work().catch((thrown) => thrown);
  expect([error.status, error.error, error.headers.get("retry-after-ms")]).toEqual([
    429,
    { error: { message: "Slow down." } },
    "1",
  ]);
  await agent.work();
  expect(provider.requests.at(-1).raw).toMatch(/#1.*#2/);
  await expect(agent.tell("More.").work()).rejects.toMatchObject({
    status: 400,
    error: { error: { message: "prompt is too long" } },
  });
  expect(gateway.faults).toEqual([]);
});

test.each([
  [
    "throws",
    inserting("observation", "boom", 'hooks: { afterTool() { throw new Error("boom"); } }'),
    /boom in afterTool/,
  ],
  [
    "uses the terminal",
    inserting(
      "observation",
      "keys",
      'hooks: { async afterTool(_, { terminal }) { await terminal({ type: "keys", keys: "", waitSeconds: 1 }); } }',
    ),
    /used terminal/,
  ],
  ["makes a bad request", inserting("observation", "bad", 'hooks: { afterTool: () => "MALFORMED" }'), /status 400/],
  [
    "never lets a reply through",
    inserting("loop", "never", 'hooks: { afterModel: (_, { step }) => (step > 1 ? { type: "retry" } : undefined) }'),
    /100 steps/,
  ],
])("if a mechanism %s, the request goes through unchanged and the fault is logged once", async (_, edit, fault) => {
  const script = (raw) =>
    raw.includes("MALFORMED")
      ? { status: 400, text: "No." }
      : raw.match(/exited/g)?.length === 2
        ? { text: "Done." }
        : bash("true");
  const provider = await startProvider(script);
  const gateway = await gatewayTo(provider, harnessWith(EDITS.context, edit));
  const agent = agentOn("chat", gateway.url);
  expect(await agent.tell("Work.").work()).toBe("Done.");
  expect(provider.requests.at(-1).body.messages.slice(1)).toEqual(agent.history.slice(0, -1));
  expect(gateway.faults).toEqual([expect.stringMatching(fault)]);
});

test("conversations that begin alike keep their own state, and a summary is left alone", async () => {
  const provider = await startProvider((raw) =>
    raw.includes("#2") || !raw.includes("tools") ? { text: "Done." } : bash("true"),
  );
  const gateway = await gatewayTo(provider, harnessWith(COUNTER, EDITS.context));
  const agents = Array.from({ length: 9 }, (_, at) =>
    agentOn(APIS[at % 3], gateway.url, { stream: at % 2 === 0 }).tell("Work."),
  );
  await Promise.all(agents.map((agent) => agent.work()));
  expect(agents.map(({ commands }) => commands.length)).toEqual(Array(9).fill(2));
  expect(gateway.journals()).toHaveLength(9);
  const summary = { messages: [...agents[0].history, { role: "user", content: "Sum up." }] };
  await post(gateway.url, summary);
  expect(provider.requests.at(-1).raw).toBe(JSON.stringify(summary));
});

test.each(APIS)("a conversation in %s goes on after restarts, one of them during a hidden command", async (api) => {
  const provider = await inOrder(bash("true"), { text: "Too soon." }, bash("touch proof"), { text: "Done." });
  const harness = harnessWith(COUNTER, EDITS.completion);
  let gateway = await gatewayTo(provider, harness);
  const agent = agentOn(api, gateway.url, { maxRetries: 1 }).tell("Work.");
  for (let steps = 0; (await agent.step()) === undefined; steps++) {
    if (steps === 2 || steps === 4 || steps === 5) continue;
    await gateway.close();
    gateway = await gatewayTo(provider, harness, { dir: gateway.dir, port: gateway.port });
  }
  expect(provider.requests).toHaveLength(4);
  expect(provider.requests.at(-1).raw).toMatch(/#1.*Too soon.*NO-PROOF.*#2/);
  expect(gateway.journals()).toHaveLength(1);
});

test("a mechanism reads and writes whole files through a shell tool that cuts output, and asks the model aside", async () => {
  const edit = inserting(
    "completion",
    "copy",
    `hooks: { async doneClaim(_, { read, write, inspect, ask }) {
      const { text } = await read("big");
      const slow = await inspect("echo begun; sleep 30", { waitSeconds: 1 });
      const branched = await ask({ branch: true, messages: [{ role: "user", text: "Sure?" }] });
      await write("it's a copy", [text, JSON.stringify(slow), branched?.text, await ask("Aside.")].join());
    } }`,
  );
  const provider = await inOrder({ text: "Done." }, { text: "Yes." }, { text: "Fine." });
  const agent = agentOn("responses", (await gatewayTo(provider, harnessWith(edit))).url, { stream: true });
  const big = Array.from({ length: 1500 }, (_, at) => `é'${Math.sin(at)}\n`).join("");
  writeFileSync(join(agent.dir, "big"), big);
  expect(await agent.tell("Work.").work()).toBe("Done.");
  expect(readFileSync(join(agent.dir, "it's a copy"), "utf8")).toBe(
    `${big},{"output":"begun\\n","running":true},Yes.,Fine.`,
  );
  const [step, branch, aside] = provider.requests.map(({ body }) => body);
  expect([branch.tools, branch.instructions, branch.input[0]]).toEqual([step.tools, step.instructions, step.input[0]]);
  expect([aside.tools, aside.instructions, aside.input.length]).toEqual([undefined, undefined, 1]);
});

test("an agent that ends by a command is judged before it, keeps a dropped reply out, and can be stopped", async () => {
  const traits = traitsOf({ name: "mini-swe-agent" });
  const stop = inserting(
    "loop",
    "stop",
    'hooks: { stepEnd: (_, { step }) => (step === 2 ? { type: "stop", reason: "Enough." } : undefined) }',
  );
  const refuse = inserting("completion", "no", 'hooks: { doneClaim: () => ({ type: "refuse", reason: "Not yet." }) }');
  const provider = await inOrder(
    { text: "No call." },
    { calls: [...bash("echo first").calls, ...bash(traits.finish).calls] },
  );
  const gateway = await gatewayTo(provider, harnessWith(stop, refuse), { traits });
  const agent = agentOn("chat", gateway.url).tell("Work.");
  await agent.step();
  agent.history.pop();
  await agent.tell("Make a call.").step();
  expect(agent.commands).toEqual(["echo first"]);
  expect(provider.requests[1].raw).not.toContain("No call.");
  await agent.step();
  expect([agent.commands.at(-1), provider.requests.length]).toEqual([traits.finish, 2]);
});

test("of several replies at a mechanism's temperature, the agent gets the chosen one", async () => {
  const hooks = "hooks: { sample: () => ({ replies: 2, temperature: 0.5 }), choose: () => 1 }";
  const provider = await inOrder({ text: "First." }, { text: "Second." });
  const solver = { temperature: 0.5, temperature_range: [0, 1] };
  const gateway = await gatewayTo(provider, harnessWith(inserting("loop", "best", hooks)), { solver });
  expect(await agentOn("chat", gateway.url, { stream: true }).tell("Work.").work()).toBe("Second.");
  expect(provider.requests.map(({ body }) => body.temperature)).toEqual([0.5, 0.5]);
});

test("a history that a mechanism left with a call unanswered goes out whole, signatures and all", async () => {
  const rewrite = `hooks: { beforeModel: (_, { messages, step }) =>
    step < 3 ? undefined : { from: 2, to: 5, messages: messages.slice(2, 5).map((one) => one.role === "tool" ? { role: "user", text: "GONE" } : one) } }`;
  const provider = await inOrder(bash("echo one"), bash("echo two"), { text: "Done." });
  const gateway = await gatewayTo(provider, harnessWith(inserting("context", "drop", rewrite)));
  const agent = agentOn("messages", gateway.url);
  await agent.tell("Work.").work();
  const { messages } = provider.requests[2].body;
  expect(messages.map(({ role }) => role)).toEqual(["user", "assistant", "user", "assistant", "user"]);
  expect(messages[2].content).toEqual([
    { type: "tool_result", tool_use_id: "call_0_0", content: "This call was not run." },
    { type: "text", text: "GONE" },
  ]);
  expect([messages[1], messages[3]]).toEqual([agent.history[1], agent.history[3]]);
});

test("dry replay ties an edit that changes nothing, and finds where another first acts", async () => {
  const gateway = await gatewayTo(await inOrder(bash("true"), bash("false"), { text: "Done." }));
  await agentOn("chat", gateway.url).tell("Work.").work();
  const onExit = (code) =>
    harnessWith(
      inserting(
        "observation",
        "flag",
        `hooks: { afterTool: ({ exitCode }) => (exitCode === ${code} ? "Failed." : undefined) }`,
      ),
    );
  const replay = (harness) =>
    dryReplay({ usage: { inputTokens: 300, outputTokens: 30 } }, gateway.journals()[0], harness);
  expect(await replay(onExit(7))).toEqual({ fired: {} });
  expect(await replay(onExit(1))).toMatchObject({ fired: { flag: [2] }, reach: { step: 3, effects: 4 } });
});

test("it listens beyond loopback only with a token, which then stands in for the provider's key", async () => {
  vi.stubEnv("PROVIDER_KEY", "the/providers-key");
  onTestFinished(() => vi.unstubAllEnvs());
  const provider = await inOrder({ text: "Done." }, { status: 401, text: "Bad key: the%2Fproviders-key" });
  await expect(gatewayTo(provider, undefined, { host: "0.0.0.0" })).rejects.toThrow(/set LORIMER_GATEWAY_TOKEN/);
  const gateway = await gatewayTo(provider, undefined, { token: TOKEN, solver: { api_key_env: "PROVIDER_KEY" } });
  await expect(agentOn("chat", gateway.url).tell("Work.").work()).rejects.toMatchObject({ status: 401 });
  expect(provider.requests).toEqual([]);
  await agentOn("chat", gateway.url, { apiKey: TOKEN }).tell("Work.").work();
  expect(provider.requests[0].headers.authorization).toBe("Bearer the/providers-key");
  await expect(agentOn("chat", gateway.url, { apiKey: TOKEN }).tell("More.").work()).rejects.toThrow("Bad key: [key]");

  const open = await gatewayTo(provider);
  expect((await post(open.url, {}, { origin: "https://example.org" })).status).toBe(403);
  expect(await (await fetch(`${open.url}/models`)).json()).toEqual({ data: [] });
  const chained = await gatewayTo({ settings: { ...provider.settings, base_url: open.url } });
  expect((await post(chained.url, {})).status).toBe(508);
});

test("lorimer serve and an export's serve.mjs put the same harness in front of an agent", async () => {
  const provider = await inOrder({ text: "Done." });
  const workspace = await ensureWorkspace(scratchDir(), { agent: { name: "pi" }, solver: provider.settings });
  for (const [path, source] of Object.entries(EDITS.context)) writeText(join(workspace.repository.dir, path), source);
  const { path } = await exportRelease(workspace, workspace.repository.dir);
  symlinkSync(packagePath("node_modules"), join(path, "node_modules"));
  for (const command of [[packagePath("dist/cli/main.js"), "-C", workspace.dir, "serve"], [join(path, "serve.mjs")]]) {
    const child = execa(process.execPath, [...command, "--port", "0"], { reject: false });
    onTestFinished(() => void child.kill());
    const { value: line } = await createInterface({ input: child.stdout })[Symbol.asyncIterator]().next();
    await agentOn("chat", /http\S+/.exec(line)[0])
      .tell("Work.")
      .work();
  }
  expect(provider.requests.map(({ raw }) => raw.includes("BE-BRIEF"))).toEqual([true, true]);
});
