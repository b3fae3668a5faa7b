import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { containerSandbox } from "../adapters/sandbox/container/provider.ts";
import { baselineHarness } from "../kernel/harness/harness.ts";
import type { Model } from "../kernel/model/model.ts";
import { localQueue } from "../kernel/rollout/queue.ts";
import { allFinished, mean } from "../kernel/support/collections.ts";
import { writeText } from "../kernel/support/files.ts";
import { seedOf } from "../kernel/support/hash.ts";
import { readTask } from "../kernel/task/read.ts";
import type { Task } from "../kernel/task/task.ts";
import type { Trial } from "../kernel/trial/trial.ts";
import { Budget } from "../measure/budget.ts";
import { Lab } from "../measure/lab.ts";
import { meanInterval } from "../measure/stats/paired.ts";
import { simModel } from "../sim/solver/model.ts";

/** `prepare` runs before the fork and `finish` after it. `SHOWN` stands for the temporary name that `prepare` printed. */
const KINDS: Record<string, { prepare: string; finish: string }> = {
  plain: { prepare: "echo 42 > kept", finish: "cat kept" },
  timestamps: { prepare: 'echo "$(date -Is) 42" > run.log; date', finish: "cut -d' ' -f2 run.log" },
  "random-name-in-a-variable": { prepare: "f=$(mktemp); echo 42 > $f", finish: "cat $f" },
  "random-name-shown": { prepare: "f=$(mktemp); echo 42 > $f; echo $f", finish: "cat SHOWN" },
  "background-service": {
    prepare: "mkfifo service; (while :; do echo 42 > service; done) > /dev/null 2>&1 &",
    finish: "timeout 5 head -1 service",
  },
};

const TEST =
  '[ "$(cat /app/first /app/second /app/answer | xargs)" = "ok ok 42" ]; echo $((1 - $?)) > /logs/verifier/reward.txt';

/** Forks the baseline against itself in containers. A sound rebuild leaves the pass rate where it was. */
export async function run(args: string[]): Promise<void> {
  const { values } = parseArgs({ args, options: { json: { type: "boolean" }, pairs: { type: "string" } } });
  const dir = mkdtempSync(join(tmpdir(), "lorimer-forks-"));
  try {
    const rows = await forkAgainstItself(dir, Number(values.pairs ?? 10));
    if (values.json) console.log(JSON.stringify({ simulated: true, rows }));
    else {
      console.log("Scripted solver. In points, with 95% intervals.");
      console.table(rows);
    }
  } finally {
    rmSync(dir, { recursive: true, force: true });
  }
}

async function forkAgainstItself(dir: string, attempts: number): Promise<Record<string, string | number>[]> {
  const lab = labIn(dir);
  const harness = baselineHarness();
  const compare = async (
    task: Task,
    attempt: number,
  ): Promise<{ recorded: number; again: number; forked: boolean }> => {
    const trial = await lab.trial(harness, task, `${attempt}`);
    const effects = lab.journalOf(trial).effects.findIndex(({ step }) => step === 3);
    const forks = await lab.forkAt(trial, task, [harness, harness], "again", { effects, step: 3 });
    const trials = forks ?? (await allFinished(["a", "b"].map((arm) => lab.trial(harness, task, `${attempt}${arm}`))));
    return { recorded: scoreOf(trial), again: mean(trials.map(scoreOf)), forked: forks !== undefined };
  };
  const tasks = Object.keys(KINDS).map((kind) => writeTask(dir, kind));
  const results = await allFinished(
    tasks.map((task) => allFinished(Array.from({ length: attempts }, (_, attempt) => compare(task, attempt)))),
  );
  await lab.close();
  return [...results, results.flat()].map((own, index) => {
    const { low, high } = meanInterval(own.map(({ recorded, again }) => again - recorded));
    return {
      task: tasks[index]?.name ?? "all",
      recorded: Math.round(100 * mean(own.map(({ recorded }) => recorded))),
      again: Math.round(100 * mean(own.map(({ again }) => again))),
      difference: `${Math.round(100 * low)} to ${Math.round(100 * high)}`,
      fellBack: Math.round(100 * mean(own.map(({ forked }) => Number(!forked)))),
    };
  });
}

/** A lab with no cap that keeps its trials in `dir`. */
function labIn(dir: string): Lab {
  const sandbox = containerSandbox();
  const budget = new Budget(join(dir, "spend.jsonl"));
  const rig = { model: budget.meter(solver, "solver"), sandboxFor: () => sandbox, trialsDir: join(dir, "trials") };
  const settings = { scoring: { key: "reward", threshold: 1 }, maxSteps: 40, repliesDir: dir };
  return new Lab({ ...settings, rig, budget, queue: localQueue(rig, 4), connect: async () => undefined });
}

function scoreOf({ outcome, name, fault }: Trial): number {
  if (outcome === "unscored") throw new Error(`${name} is unscored: ${fault?.message}`);
  return Number(outcome === "passed");
}

function writeTask(dir: string, kind: string): Task {
  const files = {
    "task.toml": "",
    "instruction.md": `Do the job called <${kind}>.\n`,
    "environment/Dockerfile": "FROM debian:bookworm-slim\nWORKDIR /app\n",
    "tests/test.sh": `#!/bin/bash\n${TEST}\n`,
  };
  for (const [path, text] of Object.entries(files)) writeText(join(dir, kind, path), text);
  return readTask(join(dir, kind));
}

/** Follows the task's script, and slips one time in five, both before the fork and after it. So it passes 64%. */
const solver: Model = {
  info: simModel([]).info,
  async complete({ messages, seed }) {
    const history = JSON.stringify(messages);
    const [, kind] = Object.entries(KINDS).find(([name]) => history.includes(`<${name}>`)) ?? [];
    const luck = seedOf(seed) % 5 === 0 ? "slip" : "ok";
    const finish = kind?.finish.replace("SHOWN", /\/tmp\/tmp\.\w+/.exec(history)?.[0] ?? "");
    const turn = messages.filter(({ role }) => role === "assistant").length;
    const command = [kind?.prepare, `echo ${luck} > first`, `echo ${luck} > second; ${finish} > answer`][turn];
    const call = { id: `call-${turn}`, name: command ? "bash" : "task_complete", json: JSON.stringify({ command }) };
    const usage = { inputTokens: history.length, cachedTokens: 0, outputTokens: 0, usd: 0 };
    return { type: "reply", reply: { role: "assistant", text: "", calls: [call] }, usage, seconds: 0 };
  },
};
