import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { containerSandbox } from "../adapters/sandbox/container/provider.ts";
import { embeddedSandbox } from "../adapters/sandbox/embedded/provider.ts";
import { findEngine } from "../adapters/sandbox/engine.ts";
import type { Sandbox, SandboxProvider } from "../kernel/sandbox/sandbox.ts";
import { verify } from "../kernel/sandbox/verify.ts";
import { median } from "../kernel/support/collections.ts";
import { writeText } from "../kernel/support/files.ts";
import { readTask } from "../kernel/task/read.ts";
import type { Task } from "../kernel/task/task.ts";

type Figures = Record<string, number>;

const FILES = {
  "task.toml": "[metadata]\nembedded = true\n",
  "instruction.md": "Count the rows.\n",
  "environment/Dockerfile": "FROM debian:bookworm-slim\nWORKDIR /app\nCOPY rows .\n",
  "environment/rows": "a row\n".repeat(100),
  "tests/test.sh": "#!/bin/bash\ngrep -c 100 /app/count > /logs/verifier/reward.txt\n",
};
const COMMAND = "grep row rows | wc -l > count";
const FLOOD = "seq 3000000";
const STEPS = 8;

/** Median milliseconds for each thing that a rollout asks of a sandbox. `--hold N` also keeps N containers open at once. */
export async function run(args: string[]): Promise<void> {
  const { values } = parseArgs({ args, options: { json: { type: "boolean" }, hold: { type: "string" } } });
  const dir = mkdtempSync(join(tmpdir(), "lorimer-bench-"));
  try {
    for (const [path, text] of Object.entries(FILES)) writeText(join(dir, path), text);
    const task = readTask(dir);
    const results: Record<string, Figures> = { embedded: await timeRollouts(embeddedSandbox(), task, 300) };
    if (await findEngine()) {
      const provider = containerSandbox();
      results.container = await timeRollouts(provider, task, 9);
      if (values.hold) results.held = await hold(provider, task, Number(values.hold));
    }
    if (values.json) console.log(JSON.stringify(results));
    else console.table(results);
  } finally {
    rmSync(dir, { recursive: true });
  }
}

async function timeRollouts(provider: SandboxProvider, task: Task, count: number): Promise<Figures> {
  const times: Record<string, number[]> = {};
  async function timed<T>(name: string, work: () => Promise<T>): Promise<T> {
    const start = performance.now();
    const result = await work();
    times[name] = [...(times[name] ?? []), performance.now() - start];
    return result;
  }
  for (let rollout = 0; rollout < count; rollout++) {
    const sandbox = await timed("open", () => provider.open(task));
    for (let step = 0; step < STEPS; step++) await timed("command", () => type(sandbox, COMMAND));
    if (provider.name === "container") await timed("23 MB of output", () => type(sandbox, FLOOD));
    await timed("state", () => sandbox.state());
    await timed("verify", () => passes(task, sandbox));
    await sandbox.close();
  }
  return Object.fromEntries(Object.entries(times).map(([name, all]) => [name, Number(median(all).toFixed(2))]));
}

async function hold(provider: SandboxProvider, task: Task, count: number): Promise<Figures> {
  const start = performance.now();
  const sandboxes = await Promise.all(Array.from({ length: count }, () => provider.open(task)));
  const open = Math.round(performance.now() - start);
  await Promise.all(sandboxes.map((sandbox) => type(sandbox, COMMAND).then(() => passes(task, sandbox))));
  const megabytes = Math.round(process.memoryUsage().rss / 2 ** 20);
  await Promise.all(sandboxes.map((sandbox) => sandbox.close()));
  return { open, "own MB": megabytes };
}

async function type(sandbox: Sandbox, command: string): Promise<void> {
  const { exitCode, output } = await sandbox.terminal({ type: "command", command, waitSeconds: 120 });
  if (exitCode !== 0) throw new Error(`${command} failed: ${output}`);
}

async function passes(task: Task, sandbox: Sandbox): Promise<void> {
  const { rewards, output } = await verify(task, sandbox);
  if (rewards.reward !== 1) throw new Error(`The tests failed: ${output}`);
}
