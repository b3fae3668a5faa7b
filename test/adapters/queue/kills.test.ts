import { once } from "node:events";
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { startLorimer, startQueueServer, startWorkerProcess } from "../../../bench/scale/cluster.ts";
import { journalPath, readJournal } from "../../../kernel/driver/journal.ts";
import { readTrials } from "../../../kernel/trial/read.ts";
import { Budget } from "../../../measure/budget.ts";
import { taskFolder } from "../../kernel/task/fixture.ts";
import { lorimer } from "../../support/cli.ts";
import { scratchDir } from "../../support/lab.ts";
import { startModelServer } from "../../support/model-server.ts";
import { describeQueue, owned } from "./server.ts";

const [TRIALS, COMMANDS, SLOTS] = [8, 6, 2];
const CALLS = TRIALS * (COMMANDS + 2);
// A command that ran twice in one sandbox, or not at all, would spoil the count.
const TESTS = `#!/bin/bash\n[ "$(wc -l < /app/lines)" -eq ${COMMANDS} ] && r=1 || r=0; echo $r > /logs/verifier/reward.txt\n`;

describeQueue("a run on two workers", () => {
  test("records each trial once when a worker, the coordinator and the queue server are killed in turn", async () => {
    let gate = { at: 0, reached: () => {}, open: Promise.resolve() };
    const model = await startModelServer(async ({ index, messages }) => {
      if (index === gate.at) gate.reached();
      if (index >= gate.at) await gate.open;
      await sleep(30);
      const turn = messages.filter(({ role }) => role === "assistant").length;
      const call =
        turn < COMMANDS ? { name: "bash", args: { command: "echo x >> lines" } } : { name: "task_complete", args: {} };
      return { calls: [call], usage: { prompt_tokens: 90, completion_tokens: 10 } };
    });
    onTestFinished(model.close);
    /** Does something while the model holds back its replies, from the one with this number on. */
    async function during(at: number, act: () => Promise<unknown>) {
      let release = () => {};
      const open = new Promise<void>((resolve) => (release = resolve));
      await new Promise<void>((reached) => (gate = { at: Math.max(at, model.requests.length), reached, open }));
      await act();
      release();
    }

    const queue = await owned(startQueueServer());
    const flags = ["-n", `${SLOTS}`, "--patience", "4", "--allow-server", model.url];
    const env = { TMPDIR: scratchDir() };
    const [victim] = await Promise.all([0, 1].map(() => owned(startWorkerProcess(queue.url, flags, env))));
    const dir = scratchDir();
    const task = taskFolder({ "tests/test.sh": TESTS });
    const args = ["run", "-p", task, "-k", `${TRIALS}`, "-e", "embedded", "-m", "test/x", "--base-url", model.url];
    const coordinate = () => owned(startLorimer(["-C", dir, ...args, "--queue", queue.url], env));

    let coordinator = await coordinate();
    await during(10, async () => victim?.kill());
    await during(26, async () => {
      await coordinator.kill();
      coordinator = await coordinate();
    });
    await during(44, async () => {
      await queue.kill();
      await owned(startQueueServer(queue.port));
    });
    const [status] = await once(coordinator.child, "close");

    expect(coordinator.output()).toContain(`${TRIALS} trials: ${TRIALS} passed`);
    expect(status).toBe(0);
    const trialsDir = join(dir, ".lorimer/trials");
    const trials = readTrials(trialsDir, { key: "reward", threshold: 1 });
    expect(trials.map(({ attempt }) => attempt).sort()).toEqual(Array.from({ length: TRIALS }, (_, i) => `${i + 1}`));
    // A look at the terminal, a reply and a result for each command, and a claim with its confirmation.
    for (const { name } of trials) {
      expect(readJournal(journalPath(join(trialsDir, name)))?.effects).toHaveLength(1 + 2 * COMMANDS + 2);
    }
    // The first two kills each cost the calls in flight on one worker. The server's costs nothing.
    expect(model.requests.length).toBeLessThanOrEqual(CALLS + 2 * SLOTS);
    const { spent } = new Budget(join(dirname(trialsDir), "spend.jsonl"));
    expect(spent.rollouts).toBe(TRIALS);
    expect(spent.tokens).toBeGreaterThanOrEqual(100 * (model.requests.length - SLOTS));
    expect(spent.tokens).toBeLessThanOrEqual(100 * (model.requests.length + SLOTS));
  });

  test("a wrong password and a server that is down are named, and the password is neither shown nor stored", async () => {
    const queue = await owned(startQueueServer(undefined, "--requirepass", "right"));
    const dir = scratchDir();
    const args = ["run", "-a", "nop", "-p", taskFolder(), "--queue", `redis://:s3cret@127.0.0.1:${queue.port}`];
    const refused = await lorimer(dir, args);
    expect([refused.exitCode, refused.stderr]).toEqual([2, expect.stringContaining("wants a password")]);
    await queue.kill();
    const down = await lorimer(dir, args);
    expect([down.exitCode, down.stderr]).toEqual([3, expect.stringContaining("No queue server answers")]);
    expect(refused.stderr + down.stderr + readFileSync(join(dir, "lorimer.toml"))).not.toContain("s3cret");
  });
});
