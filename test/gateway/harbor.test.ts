import { join } from "node:path";
import { beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { launch } from "../../adapters/harbor/agent.ts";
import { inspectImage } from "../../adapters/sandbox/container/images.ts";
import { containerSandbox } from "../../adapters/sandbox/container/provider.ts";
import { AGENTS_IMAGE, buildAgentsImage } from "../../bench/gateway/image.ts";
import { variablesOf } from "../../bench/rollout/python.ts";
import { traitsOf } from "../../kernel/driver/traits.ts";
import { baselineHarness } from "../../kernel/harness/harness.ts";
import { readText, writeText } from "../../kernel/support/files.ts";
import { BudgetError } from "../../measure/budget.ts";
import { harborChecks } from "../../workspace/harbor.ts";
import { withLab } from "../../workspace/lab.ts";
import { ensureWorkspace } from "../../workspace/workspace.ts";
import { describeContainers, engine } from "../adapters/sandbox/engine.ts";
import { BASE_IMAGE, taskOf } from "../kernel/task/fixture.ts";
import { scratchDir } from "../support/lab.ts";
import { inserting } from "../support/mechanisms.ts";
import { EDITS, FIVE, harnessWith } from "./harness.ts";
import { bash, inOrder, startProvider } from "./provider.ts";

const isAsked = process.env.LORIMER_REQUIRE_HARBOR === "1";
if (!isAsked) console.warn("The tests of real agents behind the gateway are slow, and skipped. .ci/harbor runs them.");

const KEY = "the-providers-key";
const SOLVE = "echo 42 > /app/answer";
const PRICE = { input: 1000, cached_input: 100, output: 2000 };
const EMPTY = harnessWith();

/** The manual's agent, which Harbor runs on the host. Here it also asks for a dearer model, and tries to leak the key. */
const OWN_AGENT = readText("docs/your-agent.md")
  .split(/```(?:python)?\n/)
  .find((block) => block.includes("class Own"))
  .replace('"model": "any"', '"model": "dearer", "max_tokens": 50')
  .replace('"content": instruction', '"content": instruction + os.environ.get("PROVIDER_KEY", "")');

function offlineTask(image: string, agent = "", files = {}) {
  const settings = `[environment]\ndocker_image = "${image}"\nworkdir = "/app"\nnetwork_mode = "no-network"`;
  return taskOf({
    "task.toml": `${settings}\n[agent]\n${agent}`,
    "environment/Dockerfile": undefined,
    ...files,
  });
}

async function workspaceOf(provider, agent, more = {}) {
  const solver = { ...provider.settings, api_key_env: "PROVIDER_KEY", price: PRICE, ...more.solver };
  const workspace = await ensureWorkspace(scratchDir(), { budget: { max_usd: 10_000 }, ...more, agent, solver });
  writeText(join(workspace.dir, "own.py"), OWN_AGENT);
  return workspace;
}

const rollOut = (workspace, harness, task) =>
  withLab(workspace, { tasks: [task] }, (lab) => lab.trial(harness, task, "1"));

if (isAsked)
  describeContainers("behind the gateway", { timeout: 1_800_000 }, () => {
    beforeAll(async () => {
      vi.stubEnv("PATH", variablesOf("harbor").PATH);
      vi.stubEnv("PROVIDER_KEY", KEY);
      if (!(await inspectImage(engine, AGENTS_IMAGE))) await buildAgentsImage();
    }, 900_000);

    const installed = ["mini-swe-agent", "pi"].map((name) => {
      const { finish } = traitsOf({ name });
      return { agent: { name, options: { skip_install: true } }, done: finish ? bash(finish) : { text: "Done." } };
    });

    test.each(installed)("$agent.name with empty modules sends what it sends without one", async ({ agent, done }) => {
      const turns = [
        { text: "Working.", ...bash(`${SOLVE}; ls /sys/class/net`) },
        ...(done.calls ? [{ text: "No call." }] : []),
        done,
      ];
      const [direct, behind, task] = [await inOrder(...turns), await inOrder(...turns), offlineTask(AGENTS_IMAGE)];
      const trial = await rollOut(await workspaceOf(behind, agent), EMPTY, task);
      expect(trial).toMatchObject({ outcome: "passed", ending: { type: "claim" }, steps: turns.length });
      expect(trial.usage.usd).toBeCloseTo(turns.length * (0.06 + 0.004 + 0.02));
      expect(behind.requests.map(({ headers }) => headers.authorization)).toEqual(turns.map(() => `Bearer ${KEY}`));
      expect(behind.requests[1].body.messages.at(-1).content).not.toMatch(/eth/);

      const sandbox = await containerSandbox().open(task);
      onTestFinished(() => sandbox.close());
      const line = {
        endpoint: { api: "chat", id: "test/scripted" },
        port: Number(new URL(direct.url).port),
        token: "none",
      };
      expect(await launch(agent, ".", { task, stage: task.stages[0], sandbox }, line)).toBeUndefined();
      expect(behind.requests.map(({ raw }) => raw)).toEqual(direct.requests.map(({ raw }) => raw));
    });

    const others = ["responses", "messages"].map((api) => ({ ...installed[1], api }));
    test.each([...installed.map((one) => ({ ...one, api: "chat" })), ...others])(
      "a mechanism of each module works for $agent.name in $api",
      async ({ agent, done, api }) => {
        const first = { text: "First.", calls: [...bash("echo wrong; env").calls, ["count", {}]] };
        const provider = await inOrder({ text: "MUMBLE" }, first, done, bash(`touch proof; ${SOLVE}`), done);
        const trial = await rollOut(
          await workspaceOf(provider, agent, { solver: { api } }),
          FIVE,
          offlineTask(AGENTS_IMAGE),
        );
        expect(trial).toMatchObject({ outcome: "passed", ending: { type: "claim" }, steps: 5 });
        expect(Object.keys(trial.fired).sort()).toEqual(["again", "brief", "check", "guard", "tag"]);
        const { raw } = provider.requests.at(-1);
        expect(raw).toMatch(/right.*API_KEY=lorimer-.* OBSERVED.*COUNTED OBSERVED.*NO-PROOF 1.*touch proof/s);
        expect([
          raw.includes("BE-BRIEF"),
          raw.includes("PLEASE"),
          raw.includes(KEY),
          /MUMBLE|lorimer_/.test(raw),
        ]).toEqual([true, true, false, false]);
      },
    );

    test("Terminus 2 gets the hooks of context, loop and completion", async () => {
      const say = (keystrokes: string, task_complete = false) => ({
        text: JSON.stringify({ analysis: "", plan: "", commands: [{ keystrokes, duration: 1 }], task_complete }),
      });
      const provider = await inOrder(
        { text: "MUMBLE" },
        say("", true),
        say(`${SOLVE}\n`),
        say("", true),
        say("", true),
      );
      const refuse = inserting(
        "completion",
        "once",
        'hooks: { doneClaim: (_, { step }) => (step < 3 ? { type: "refuse", reason: "NOT-YET" } : undefined) }',
      );
      const agent = { name: "terminus-2", options: { record_terminal_session: false } };
      const trial = await rollOut(
        await workspaceOf(provider, agent),
        harnessWith(EDITS.context, EDITS.loop, refuse),
        offlineTask(AGENTS_IMAGE),
      );
      expect(trial).toMatchObject({
        outcome: "passed",
        ending: { type: "claim" },
        steps: 5,
        fired: { again: [1], once: [2] },
      });
      expect(provider.requests.at(-1).raw).toMatch(/BE-BRIEF.*PLEASE.*NOT-YET/s);
    });

    const own = { name: "own:Own" };
    const byStep = (...turns) =>
      startProvider((raw) => turns[JSON.parse(raw).messages.filter(({ role }) => role === "assistant").length]);

    test("a fork leads the agent through the recorded replies, and is given up where it finds other things", async () => {
      const provider = await byStep(
        bash("cat /etc/mark 2>&1; echo 4 > /tmp/a"),
        bash("echo $(cat /tmp/a)2 | tee /app/answer"),
        { text: "Done." },
      );
      const edit = harnessWith(
        inserting(
          "observation",
          "late",
          'hooks: { afterTool: ({ text }) => (text.includes("42") ? "SEEN" : undefined) }',
        ),
      );
      const task = offlineTask(BASE_IMAGE);
      await withLab(await workspaceOf(provider, own), { tasks: [task] }, async (lab) => {
        const trial = await lab.trial(EMPTY, task, "1");
        expect(await lab.renew(trial, task, edit, "1")).toMatchObject({ outcome: "passed", fork: { step: 3 } });
        expect(provider.requests.map(({ raw }) => raw.includes("SEEN"))).toEqual([false, false, false, true]);
        expect(provider.requests.map(({ body }) => body.model)).toEqual(Array(4).fill("test/scripted"));
        expect(provider.requests[0].raw).not.toContain(KEY);
      });
      const random = await byStep(bash("echo $RANDOM$RANDOM"), bash(`${SOLVE}; echo 42`), { text: "Done." });
      await withLab(await workspaceOf(random, own), { tasks: [task] }, async (lab) => {
        const trial = await lab.trial(EMPTY, task, "1");
        expect(await lab.forkAt(trial, task, [EMPTY, edit], "1", await lab.reach(trial, edit))).toBeUndefined();
        expect(random.requests).toHaveLength(3);
      });
    });

    test("a cap stops an agent that is not root, and the rollout goes on from there without paying twice", async () => {
      const provider = await byStep(bash("echo 4 > /tmp/a"), bash("true"), bash("echo $(cat /tmp/a)2 > /tmp/answer"), {
        text: "Done.",
      });
      const task = offlineTask(BASE_IMAGE, 'user = "nobody"', {
        "tests/test.sh":
          "#!/bin/bash\n[ $(cat /tmp/answer) = 42 ] && [ $(stat -c %U /tmp/answer) = nobody ]; echo $((!$?)) > /logs/verifier/reward.txt\n",
      });
      const workspace = await workspaceOf(provider, own, {
        budget: { max_usd: 10 },
        solver: { price: { input: 0, output: 150_000 } },
      });
      await expect(rollOut(workspace, EMPTY, task)).rejects.toThrow(BudgetError);
      expect(provider.requests).toHaveLength(2);
      workspace.config.budget.max_usd = 100;
      workspace.givenCaps = {};
      expect(await rollOut(workspace, EMPTY, task)).toMatchObject({ outcome: "passed", usage: { usd: 6 } });
      expect(provider.requests).toHaveLength(4);
    });

    test("the deadline stops the agent's command, a crash fails the trial, and an outage leaves it unscored", async () => {
      const tests = {
        "tests/test.sh":
          "#!/bin/bash\nrm /tick && sleep 1 && [ ! -e /tick ]; echo $((!$?)) > /logs/verifier/reward.txt\n",
      };
      const endless = await workspaceOf(await byStep(bash("while :; do touch /tick; sleep 0.1; done")), own);
      expect(await rollOut(endless, EMPTY, offlineTask(BASE_IMAGE, "timeout_sec = 10", tests))).toMatchObject({
        outcome: "passed",
        ending: { type: "timeout" },
      });

      const task = offlineTask(BASE_IMAGE);
      const crashing = harnessWith(
        inserting("observation", "boom", 'hooks: { afterTool() { throw new Error("boom"); } }'),
      );
      const solving = await workspaceOf(await byStep(bash(SOLVE)), own);
      expect(await rollOut(solving, crashing, task)).toMatchObject({
        outcome: "failed",
        ending: { mechanism: "boom" },
      });
      const down = await workspaceOf(await byStep(bash(SOLVE), { status: 503, text: "Down." }), own);
      await expect(rollOut(down, EMPTY, task)).rejects.toThrow(/ApiOverloadedError.*unscored/s);
    });

    test("doctor sees the agent reach the gateway, calls no model, and names an option that the agent lacks", async () => {
      const provider = await byStep();
      const look = async (agent) => harborChecks(await workspaceOf(provider, agent), [offlineTask(BASE_IMAGE)])[0][1]();
      expect(await look(own)).toMatch(/Harbor 0\.26\.0\. It reaches the gateway from .*, and offers the tools bash/);
      await expect(look({ name: "pi", options: { colour: 1 } })).rejects.toThrow(/Unknown option 'colour'/);
      expect(provider.requests).toEqual([]);
    });

    test("our own harness runs in an environment of Harbor's, on a task that our sandbox refuses", async () => {
      const provider = await inOrder(
        bash("cd /app; N=42"),
        bash("echo $N > answer"),
        { calls: [["task_complete", {}]] },
        { calls: [["task_complete", {}]] },
      );
      const task = taskOf({
        "task.toml": `[environment]\ndocker_image = "${BASE_IMAGE}"`,
        "environment/Dockerfile": undefined,
        "environment/docker-compose.yaml": "services:\n  main:\n    cap_add: [SYS_PTRACE]\n    tmpfs: [/app]\n",
      });
      expect(containerSandbox().refusals(task)).not.toEqual([]);
      const workspace = await workspaceOf(provider, undefined, { sandbox: `harbor:${engine?.kind}` });
      expect(await rollOut(workspace, baselineHarness(), task)).toMatchObject({
        outcome: "passed",
        ending: { type: "claim" },
      });
    });
  });
else test.skip("behind the gateway", () => {});
