import { join } from "node:path";
import { expect } from "vitest";
import type { Sandbox, SandboxProvider } from "../../kernel/sandbox/sandbox.ts";
import { runSolution, verify } from "../../kernel/sandbox/verify.ts";
import { readJson } from "../../kernel/support/files.ts";
import type { Task } from "../../kernel/task/task.ts";
import { REFERENCE_FILE, referenceSchema } from "../../sim/tasks/family.ts";

export const referenceOf = (task: Task) => readJson(join(task.dir, REFERENCE_FILE), referenceSchema);
export const type = (sandbox: Sandbox, command: string) =>
  sandbox.terminal({ type: "command", command, waitSeconds: 60 });

export async function inSandbox<T>(provider: SandboxProvider, task: Task, work: (sandbox: Sandbox) => Promise<T>) {
  const sandbox = await provider.open(task);
  return work(sandbox).finally(() => sandbox.close());
}

export function expectOnlySolutionPasses(provider: SandboxProvider, task: Task) {
  return inSandbox(provider, task, async (sandbox) => {
    await expectReward(task, sandbox, 0, "doing nothing");
    await runSolution(task, sandbox);
    await expectReward(task, sandbox, 1, "solve.sh");
  });
}

/** Plays the steps as `sim` does, trying each step's `error` first. */
export function expectStepsHold(provider: SandboxProvider, task: Task) {
  const { steps, check } = referenceOf(task);
  return inSandbox(provider, task, async (sandbox) => {
    let shown = "";
    for (const { command, needs, error } of steps) {
      for (const need of needs) {
        expect(shown.includes(need), `an earlier step prints ${need}`).toBe(true);
        expect(task.instruction).not.toContain(need);
      }
      if (error) await expectHarmless(sandbox, error, true);
      shown += (await type(sandbox, command)).output;
    }
    await expectHarmless(sandbox, check, false);
    for (const { command } of steps) await type(sandbox, command);
    await expectReward(task, sandbox, 1, "the steps, run twice");
  });
}

export async function expectSlipsFailAndMend(provider: SandboxProvider, task: Task) {
  const { steps, check } = referenceOf(task);
  expect(steps.some((step) => step.slip)).toBe(true);
  for (const faulty of steps) {
    const { slip, command } = faulty;
    if (!slip) continue;
    await inSandbox(provider, task, async (sandbox) => {
      for (const step of steps) {
        const { exitCode } = await type(sandbox, step === faulty ? slip : step.command);
        if (step === faulty) expect(exitCode, slip).toBe(0);
      }
      const slipped = (await type(sandbox, check)).output;
      await expectReward(task, sandbox, 0, slip);
      await type(sandbox, command);
      expect((await type(sandbox, check)).output, `the check shows ${slip}`).not.toBe(slipped);
      await expectReward(task, sandbox, 1, `the repair of ${slip}`);
    });
  }
}

async function expectHarmless(sandbox: Sandbox, command: string, fails: boolean) {
  const before = await sandbox.state();
  expect((await type(sandbox, command)).exitCode !== 0, `${command} fails`).toBe(fails);
  expect(await sandbox.state(), command).toEqual(before);
}

async function expectReward(task: Task, sandbox: Sandbox, reward: number, after: string) {
  const { rewards, output, failedTests } = await verify(task, sandbox);
  expect(rewards, `${after}\n${output}`).toEqual({ reward });
  expect(failedTests.length > 0).toBe(reward === 0);
}
