import { existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { mean, unique } from "../support/collections.ts";
import { InfrastructureError } from "../support/errors.ts";
import type { Healthcheck, Stage, Task } from "../task/task.ts";
import { type Rewards, VERIFIER_DIR } from "./rewards.ts";
import type { Sandbox } from "./sandbox.ts";
import { uploadPart } from "./upload.ts";
import { CLEAR_TESTS, runAsRoot, type Verification, verify } from "./verify.ts";

/** For each stage in turn: sets it up, lets `work` act on it, and verifies it. Stops at a missed `min_reward`, or no reward. */
export async function runStages(
  task: Task,
  sandbox: Sandbox,
  work: (stage: Stage) => Promise<unknown>,
  test: (stage: Stage) => Promise<Verification> = (stage) => verify(task, sandbox, stage),
): Promise<Verification> {
  const verifications: Verification[] = [];
  for (const stage of task.stages) {
    await beginStage(task, sandbox, stage);
    await work(stage);
    const verification = await test(stage);
    if (verification.problem) return verification;
    verifications.push(verification);
    if (!reachesMinimum(stage, verification.rewards)) break;
  }
  return combineStages(task, verifications);
}

/** Makes the sandbox ready for the agent's work on `stage`. It does nothing for a task without `[[steps]]`. */
export async function beginStage(task: Task, sandbox: Sandbox, stage: Stage): Promise<void> {
  if (stage !== task.stages[0]) {
    await runAsRoot(sandbox, `rm -rf ${VERIFIER_DIR} /solution && ${CLEAR_TESTS}`);
    await sandbox.enter?.(stage.agent);
  }
  if (stage.filesDir) await uploadPart(task, sandbox, stage.filesDir, ".");
  if (stage.filesDir && existsSync(join(stage.filesDir, "setup.sh"))) {
    const timeoutSeconds = task.environment.buildTimeoutSeconds;
    const { exitCode, output } = await sandbox.exec("bash ./setup.sh", { timeoutSeconds });
    if (exitCode !== 0) {
      throw new InfrastructureError("RuntimeError", `The setup.sh of step ${stage.name} failed: ${output.slice(-500)}`);
    }
  }
  if (stage.healthcheck) await awaitHealth(sandbox, stage.healthcheck);
}

function reachesMinimum(stage: Stage, rewards: Rewards): boolean {
  return Object.entries(stage.minRewards).every(([key, minimum]) => (rewards[key] ?? -Infinity) >= minimum);
}

/** As in Harbor, the mean is over the stages that ran, and a key that one of them lacks counts as 0 there. */
export function combineStages(task: Task, verifications: readonly Verification[]): Verification {
  const counted = task.rewardStrategy === "final" ? verifications.slice(-1) : verifications;
  const keys = unique(counted.flatMap(({ rewards }) => Object.keys(rewards)));
  return {
    rewards: Object.fromEntries(keys.map((key) => [key, mean(counted.map(({ rewards }) => rewards[key] ?? 0))])),
    output: verifications.map(({ output }) => output).join("\n"),
    failedTests: unique(counted.flatMap(({ failedTests }) => failedTests)),
  };
}

/** Returns once the check passes. Failures in the start period are not counted. */
export async function awaitHealth(sandbox: Sandbox, check: Healthcheck): Promise<void> {
  const startEnds = performance.now() + check.startPeriodSeconds * 1000;
  for (let failures = 0; ; ) {
    const isStarting = performance.now() < startEnds;
    const { exitCode, output } = await sandbox.exec(check.command, { timeoutSeconds: check.timeoutSeconds });
    if (exitCode === 0) return;
    if (!isStarting && ++failures >= check.retries) {
      const message = `The health check "${check.command}" failed ${failures} times. ${output.slice(-300)}`;
      throw new InfrastructureError("HealthcheckError", message.trim());
    }
    await setTimeout((isStarting ? check.startIntervalSeconds : check.intervalSeconds) * 1000);
  }
}
