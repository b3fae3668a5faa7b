import { statSync } from "node:fs";
import { basename, join } from "node:path";
import type { CommandResult } from "../../modules/contract.ts";
import { InfrastructureError, InputError } from "../support/errors.ts";
import type { Stage, Task, Verifier } from "../task/task.ts";
import { HIDDEN_DIRS, hideRewards, refuseOtherWriters } from "./reward-guard.ts";
import { failedTestsIn, NO_REWARD, type Rewards, readRewards, VERIFIER_DIR } from "./rewards.ts";
import { IMAGE_TESTS_DIR, type Sandbox } from "./sandbox.ts";
import { uploadPart } from "./upload.ts";

export interface Verification {
  /** Empty if there is a `problem`. */
  rewards: Rewards;
  output: string;
  failedTests: string[];
  /** Why the tests gave no reward. Whether that is the agent's doing is not known yet. */
  problem?: InfrastructureError;
}

const TEST_SCRIPT = "/tests/test.sh";

/** Removes what an agent may have planted, and an earlier stage's tests. */
export const CLEAR_TESTS: string = [
  `rm -rf /tests ${HIDDEN_DIRS} ${["reward.txt", "reward.json", "ctrf.json"].map((file) => `${VERIFIER_DIR}/${file}`).join(" ")}`,
  `mkdir -p ${VERIFIER_DIR}`,
  `chmod 777 ${VERIFIER_DIR}`,
  `if [ -d ${IMAGE_TESTS_DIR} ]; then cp -a ${IMAGE_TESTS_DIR} /tests; fi`,
].join(" && ");

/** Runs the tests, by `command` if it is given. Whatever the agent left running stays up for them. */
export async function verify(
  task: Task,
  sandbox: Sandbox,
  { verifier }: Stage = task.stages[0],
  command: string = TEST_SCRIPT,
): Promise<Verification> {
  const separate = await sandbox.handOver?.(verifier);
  try {
    const isShared = !separate && (await sandbox.hasJobs?.()) === true;
    return await runTests(task, separate ?? sandbox, verifier, command, isShared);
  } finally {
    await separate?.close();
  }
}

/** Runs the reference solution as the agent's user, within the agent's time. */
export async function runSolution(task: Task, sandbox: Sandbox, stage: Stage = task.stages[0]): Promise<CommandResult> {
  if (!stage.solutionDir) throw new InputError(`${task.name}: there is no solution/solve.sh to run.`);
  await uploadPart(task, sandbox, stage.solutionDir, "/solution");
  await makeRunnable(sandbox, [stage.solutionDir], "/solution/solve.sh");
  const env = { DEBIAN_FRONTEND: "noninteractive", ...task.solutionEnv };
  return sandbox.exec("/solution/solve.sh", { timeoutSeconds: stage.agent.timeoutSeconds, env });
}

/** Runs one of Lorimer's own commands, which is not expected to fail. */
export async function runAsRoot(sandbox: Sandbox, command: string): Promise<void> {
  const { exitCode, output } = await sandbox.exec(command, { timeoutSeconds: 120, user: "root" });
  if (exitCode !== 0)
    throw new InfrastructureError("AddTestsDirError", `Could not prepare the tests: ${output.trim()}`);
}

/** `isShared` says that the agent's processes still run in the sandbox, and so could write a reward. */
async function runTests(
  task: Task,
  sandbox: Sandbox,
  verifier: Verifier,
  command: string,
  isShared: boolean,
): Promise<Verification> {
  const { timeoutSeconds, env, testDirs } = verifier;
  await sandbox.enter?.(verifier);
  await runAsRoot(sandbox, CLEAR_TESTS);
  for (const dir of testDirs) await uploadPart(task, sandbox, dir, "/tests");
  const hidden = isShared ? await hideRewards(task, sandbox, testDirs) : undefined;
  await makeRunnable(sandbox, testDirs, TEST_SCRIPT);
  const dir = hidden ?? VERIFIER_DIR;
  const ran = await sandbox.exec(command, { timeoutSeconds, env });
  const output = ran.output.replaceAll(dir, VERIFIER_DIR);
  const unrewarded = (problem: InfrastructureError): Verification => {
    return { rewards: {}, output, failedTests: failedTestsIn(undefined, output), problem };
  };
  if (ran.running)
    return unrewarded(
      new InfrastructureError("VerifierTimeoutError", `The tests ran for over ${timeoutSeconds} s.`, false),
    );
  try {
    const rewards = await readRewards(sandbox, dir);
    if (isShared && !hidden) await refuseOtherWriters(sandbox);
    return { rewards, output, failedTests: failedTestsIn(await sandbox.read(`${dir}/ctrf.json`), output) };
  } catch (error) {
    if (error instanceof InfrastructureError && NO_REWARD.includes(error.kind)) return unrewarded(error);
    throw error;
  }
}

async function makeRunnable(sandbox: Sandbox, hostDirs: readonly string[], script: string): Promise<void> {
  const mode = statSync(join(hostDirs.at(-1) ?? "", basename(script)), { throwIfNoEntry: false })?.mode ?? 0;
  if (hostDirs.length === 0 || (mode & 0o111) !== 0o111) await runAsRoot(sandbox, `chmod 755 ${script}`);
}
