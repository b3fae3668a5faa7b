import { statSync } from "node:fs";
import { join } from "node:path";
import type { CommandResult } from "../../modules/contract.ts";
import { InfrastructureError, InputError } from "../support/errors.ts";
import type { Stage, Task, Verifier } from "../task/task.ts";
import { failedDownloadIn, failedTestsIn, type Rewards, readRewards, VERIFIER_DIR } from "./rewards.ts";
import { IMAGE_TESTS_DIR, type Sandbox } from "./sandbox.ts";
import { uploadPart } from "./upload.ts";

export interface Verification {
  rewards: Rewards;
  output: string;
  failedTests: string[];
}

/** Removes what an agent may have planted, and an earlier stage's tests. */
export const CLEAR_TESTS: string = [
  `rm -rf /tests ${["reward.txt", "reward.json", "ctrf.json"].map((file) => `${VERIFIER_DIR}/${file}`).join(" ")}`,
  `mkdir -p ${VERIFIER_DIR}`,
  `chmod 777 ${VERIFIER_DIR}`,
  `if [ -d ${IMAGE_TESTS_DIR} ]; then cp -a ${IMAGE_TESTS_DIR} /tests; fi`,
].join(" && ");

/** Stops the agent and runs the tests. Throws `InfrastructureError` when they give no reward that can be trusted. */
export async function verify(task: Task, sandbox: Sandbox, stage: Stage = task.stages[0]): Promise<Verification> {
  await sandbox.stopAgent();
  const separate = await sandbox.handOver?.(stage.verifier);
  try {
    return await runTests(task, separate ?? sandbox, stage.verifier);
  } finally {
    await separate?.close();
  }
}

/** Runs the reference solution as the agent's user, within the agent's time. */
export async function runSolution(task: Task, sandbox: Sandbox, stage: Stage = task.stages[0]): Promise<CommandResult> {
  if (!stage.solutionDir) throw new InputError(`${task.name}: there is no solution/solve.sh to run.`);
  await uploadScript(task, sandbox, [stage.solutionDir], "/solution", "solve.sh");
  const env = { DEBIAN_FRONTEND: "noninteractive", ...task.solutionEnv };
  return sandbox.exec("/solution/solve.sh", { timeoutSeconds: stage.agent.timeoutSeconds, env });
}

/** Runs one of Lorimer's own commands, which is not expected to fail. */
export async function runAsRoot(sandbox: Sandbox, command: string): Promise<void> {
  const { exitCode, output } = await sandbox.exec(command, { timeoutSeconds: 120, user: "root" });
  if (exitCode !== 0)
    throw new InfrastructureError("AddTestsDirError", `Could not prepare the tests: ${output.trim()}`);
}

async function runTests(task: Task, sandbox: Sandbox, verifier: Verifier): Promise<Verification> {
  const { timeoutSeconds, env, testDirs, network } = verifier;
  await sandbox.enter?.(verifier);
  await runAsRoot(sandbox, CLEAR_TESTS);
  await uploadScript(task, sandbox, testDirs, "/tests", "test.sh");
  const { output, running } = await sandbox.exec("/tests/test.sh", { timeoutSeconds, env });
  if (running)
    throw new InfrastructureError("VerifierTimeoutError", `The tests ran for over ${timeoutSeconds} s.`, false);
  const ctrf = await sandbox.read(`${VERIFIER_DIR}/ctrf.json`);
  const rewards = await readRewards(sandbox);
  const isZero = Object.values(rewards).every((reward) => reward === 0);
  const failedDownload = isZero && !ctrf && network === "public" && failedDownloadIn(output);
  if (failedDownload) {
    throw new InfrastructureError("VerifierSetupError", `The tests could not download their tools: ${failedDownload}`);
  }
  return { rewards, output, failedTests: failedTestsIn(ctrf, output) };
}

async function uploadScript(
  task: Task,
  sandbox: Sandbox,
  hostDirs: string[],
  dir: string,
  script: string,
): Promise<void> {
  for (const hostDir of hostDirs) await uploadPart(task, sandbox, hostDir, dir);
  const mode = statSync(join(hostDirs.at(-1) ?? "", script), { throwIfNoEntry: false })?.mode ?? 0;
  if (hostDirs.length === 0 || (mode & 0o111) !== 0o111) await runAsRoot(sandbox, `chmod 755 ${dir}/${script}`);
}
