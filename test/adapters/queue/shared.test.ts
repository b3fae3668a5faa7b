import { randomBytes } from "node:crypto";
import { chmodSync, existsSync, readdirSync, readFileSync, readlinkSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { FolderCache, FolderSource } from "../../../adapters/queue/folders.ts";
import { questionSchema } from "../../../adapters/queue/protocol.ts";
import { storeJournal, storeResults } from "../../../adapters/queue/trial-files.ts";
import { startQueueServer } from "../../../bench/scale/cluster.ts";
import { baselineHarness } from "../../../kernel/harness/harness.ts";
import type { Job } from "../../../kernel/rollout/job.ts";
import { readTask } from "../../../kernel/task/read.ts";
import type { Task } from "../../../kernel/task/task.ts";
import type { Lab } from "../../../measure/lab.ts";
import type { Overrides } from "../../../workspace/config.ts";
import { withLab } from "../../../workspace/lab.ts";
import { runTasks } from "../../../workspace/run.ts";
import { startWorker, type WorkerOptions } from "../../../workspace/worker.ts";
import { ensureWorkspace } from "../../../workspace/workspace.ts";
import { folderOf, taskFolder, taskOf } from "../../kernel/task/fixture.ts";
import { commandsModel, scratchDir, starterTasks, testLab } from "../../support/lab.ts";
import { baselineWith, inserting } from "../../support/mechanisms.ts";
import { startModelServer } from "../../support/model-server.ts";
import { describeQueue, owned } from "./server.ts";

const base = baselineHarness();

async function inLab<T>(settings: Overrides, tasks: Task[], work: (lab: Lab) => Promise<T>) {
  return withLab(await ensureWorkspace(scratchDir(), { sandbox: "embedded", ...settings }), { tasks }, work);
}

describeQueue("a shared queue", () => {
  let queue = "";
  beforeAll(async () => {
    queue = (await owned(startQueueServer())).url;
  });

  async function addWorker(options: Partial<WorkerOptions> = {}) {
    const worker = await startWorker({ queue, ...options });
    onTestFinished(() => worker.close());
  }

  test("rollouts and continuations with sim come out as they do in one process", async () => {
    await addWorker();
    const tasks = starterTasks({ perFamily: 1 }).slice(0, 3);
    const work = async (lab: Lab) => {
      const { results } = await runTasks(lab, base, tasks, 1);
      const [trial, task] = [results[0], tasks[0]] as [(typeof results)[number], Task];
      const pair = await lab.forkAt(trial, task, [base, base], "1", { effects: 3, step: 2 });
      const files = readdirSync(lab.dirOf(trial), { recursive: true }).sort();
      const trials = [...results, ...(pair ?? [])].map((each) => ({ ...each, seconds: 0 }));
      return { trials, files, spent: lab.budget.spent, effects: lab.journalOf(trial).effects.map((e) => e.request) };
    };
    const here = await inLab({ solver: { name: "sim" } }, tasks, work);
    expect(here.trials).toHaveLength(5);
    expect(await inLab({ solver: { name: "sim" }, queue }, tasks, work)).toEqual(here);
  });

  test("a worker gets the module's texts and the helper, whose cost comes back", async () => {
    const solver = await startModelServer(() => ({ calls: [{ name: "task_complete", args: {} }] }));
    const helper = await startModelServer(() => ({ text: "42\n" }));
    for (const server of [solver, helper]) onTestFinished(server.close);
    await addWorker({ allowServers: [solver, helper].map(({ settings }) => settings.base_url) });
    const hooks = `hooks: { async taskStart(_, { ask, files, write }) {
      await write("answer", (await ask({ helper: true, messages: [{ role: "user", text: files["asks/a.md"] }] })).text);
    } }`;
    const harness = baselineWith(inserting("context", "probe", hooks), { "context/asks/a.md": "Which number?" });
    const settings = {
      ...solver.settings,
      price: { input: 0, output: 0 },
      helper: { ...helper.settings, price: { input: 1, output: 1 } },
    };
    await inLab({ solver: settings, queue }, [], async (lab) => {
      const { outcome, usage } = await lab.trial(harness, taskOf(), "1");
      expect([outcome, helper.requests[0].body.messages[0].content]).toEqual(["passed", "Which number?"]);
      expect(usage.usd).toBeGreaterThan(0);
      expect(lab.budget.spent.usd).toBeCloseTo(usage.usd, 9);
    });
  });

  test("a derived task keeps its family and its solution from outside its folder, and the result names our paths", async () => {
    await addWorker();
    const task = taskOf({ "solution/solve.sh": "exit 1\n" });
    const solutionDir = folderOf({ "solve.sh": "#!/bin/bash\necho 42 > answer\n" });
    const derived: Task = { ...task, hash: "derived", family: "kin", stages: [{ ...task.stages[0], solutionDir }] };
    await inLab({ queue }, [], async (lab) => {
      const trial = await lab.trial("oracle", derived, "1");
      expect(trial).toMatchObject({ outcome: "passed", family: "kin", taskHash: "derived" });
      expect(JSON.parse(readFileSync(join(lab.dirOf(trial), "result.json"), "utf8")).task_id.path).toBe(task.dir);
    });
  });

  test("a cap holds across workers", async () => {
    const model = await startModelServer(async () => {
      await sleep(10);
      return {
        calls: [{ name: "bash", args: { command: "true" } }],
        usage: { prompt_tokens: 900, completion_tokens: 100 },
      };
    });
    onTestFinished(model.close);
    await Promise.all([0, 1].map(() => addWorker({ allowServers: [model.url] })));
    const solver = { ...model.settings, context_tokens: 2000, max_output_tokens: 100 };
    await inLab({ solver, queue, budget: { max_tokens: 20_000 } }, [], async (lab) => {
      expect((await runTasks(lab, base, [taskOf()], 8)).stopped).toMatch(/^Stopped by --max-tokens/);
      expect(lab.budget.spent.tokens).toBe(1000 * model.requests.length);
      expect(model.requests).toHaveLength(18);
    });
  });

  test("each attempt that a worker loses counts against the cap", async () => {
    const model = await startModelServer(() => ({ status: 504, headers: { "retry-after-ms": "1" } }));
    onTestFinished(model.close);
    await addWorker({ allowServers: [model.url] });
    const solver = { ...model.settings, context_tokens: 2000, max_output_tokens: 100, max_retries: 20 };
    await inLab({ solver, queue, budget: { max_tokens: 10_000 } }, [], async (lab) => {
      expect((await runTasks(lab, base, [taskOf()], 8)).stopped).toMatch(/^Stopped by --max-tokens/);
      expect([model.requests.length, lab.budget.spent.unanswered.tokens]).toEqual([4, 8400]);
    });
  });

  test.each([
    ["refuses a server that its operator did not allow", undefined, []],
    ["sends no key to an allowed server unless its operator named one", "", [undefined]],
    ["sends the key that its operator named, not the one that the job names", "=WORKER_KEY", ["Bearer theirs"]],
  ])("a worker %s", async (_, suffix, keys) => {
    vi.stubEnv("JOB_KEY", "ours").stubEnv("WORKER_KEY", "theirs");
    const model = await startModelServer(() => ({ calls: [{ name: "task_complete", args: {} }] }));
    onTestFinished(model.close);
    await addWorker({ allowServers: suffix === undefined ? [] : [model.url + suffix] });
    const solver = { ...model.settings, api_key_env: "JOB_KEY" };
    const trial = inLab({ solver, queue }, [], (lab) => lab.trial(base, taskOf(), "1"));
    if (suffix === undefined) await expect(trial).rejects.toThrow(/On worker .* --allow-server http:\/\/127/);
    else await trial;
    expect([...new Set(model.requests.map(({ headers }) => headers.authorization))]).toEqual(keys);
  });
});

async function carried(task: Task) {
  const source = new FolderSource(scratchDir());
  return new FolderCache(scratchDir()).unpack(source.pack(task), (hash, offset) => source.piece(task, hash, offset));
}

test("a task arrives with its links, modes, odd names and large files", async () => {
  const dir = taskFolder({ "environment/@a b/é.bin": randomBytes(5 << 20), "environment/run": "" });
  chmodSync(join(dir, "environment/run"), 0o777);
  symlinkSync("/usr/bin/env", join(dir, "environment/link"));
  const task = readTask(dir);
  const { environment, dir: copy } = await carried(task);
  expect(readTask(copy).hash).toBe(task.hash);
  expect(readlinkSync(join(environment.dir, "link"))).toBe("/usr/bin/env");
  expect(statSync(join(environment.dir, "run")).mode & 0o777).toBe(0o777);
});

test("a worker refuses a task whose solution is a link to its own files", async () => {
  const [task, solutionDir] = [taskOf(), folderOf({})];
  symlinkSync(folderOf({ secret: "x" }), join(solutionDir, "link"));
  await expect(carried({ ...task, stages: [{ ...task.stages[0], solutionDir }] })).rejects.toThrow(/link that leaves/);
});

test("what a worker sends stays inside its own trial's folder", async () => {
  const [task, lab, trialsDir] = [taskOf(), testLab(commandsModel()), scratchDir()];
  const trial = await lab.trial("nop", task, "1");
  const { name } = trial;
  const job: Job = {
    task,
    arms: [{ name, agent: "nop", attempt: "1" }],
    maxSteps: 1,
    scoring: { key: "reward", threshold: 1 },
  };
  const journal = { type: "journal", lease: "", change: "replace", text: "x" } as const;
  for (const path of ["../x", "/x", `${name}/../x`])
    expect(questionSchema.safeParse({ ...journal, path }).success).toBe(false);
  expect(() => storeJournal(job, trialsDir, { ...journal, path: "other/agent/journal.jsonl" })).toThrow(
    /not a journal/,
  );
  const result = readFileSync(join(lab.dirOf(trial), "result.json"), "utf8");
  storeResults(job, trialsDir, { [`${name}/result.json`]: result, "other/result.json": result, [`${name}/extra`]: "" });
  expect(readdirSync(trialsDir)).toEqual([name]);
  expect(existsSync(join(trialsDir, name, "extra"))).toBe(false);
});
