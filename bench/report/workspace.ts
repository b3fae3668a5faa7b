import { linkSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { globSync } from "tinyglobby";
import { diffOf } from "../../kernel/harness/diff.ts";
import { baselineHarness, harnessOf } from "../../kernel/harness/harness.ts";
import { recordWriter, writeJson } from "../../kernel/support/files.ts";
import { seededRandom } from "../../kernel/support/random.ts";
import { type Trial, tally } from "../../kernel/trial/trial.ts";
import { spendPath } from "../../workspace/caps.ts";
import { appendLog } from "../../workspace/log.ts";
import { importJobs } from "../../workspace/mine.ts";
import { ensureWorkspace, type Workspace } from "../../workspace/workspace.ts";
import { writeJobs } from "../mining/jobs.ts";

/** The trials share this many generated trajectories through hard links, which saves disk and no reading. */
const TRAJECTORIES = 600;
const [TASKS, STEPS, TRIALS_PER_ROUND, EDITS_PER_ROUND] = [500, 75, 100, 3];
const CALL = { inputTokens: 20_000, cachedTokens: 15_000, outputTokens: 300, usd: 0.01 };

/** A long run's worth of made-up trials, with their model calls, rounds and edits. */
export async function ownWorkspace(root: string, count: number): Promise<Workspace> {
  const workspace = await ensureWorkspace(join(root, "own"));
  const trajectories = writeTrajectories(root, count);
  const spend = recordWriter(spendPath(workspace));
  const trials = Array.from({ length: count }, (_, index) => trialOf(index));
  for (const [index, trial] of trials.entries()) {
    const result = { agent_result: { metadata: { lorimer: trial } } };
    writeTrial(join(workspace.trialsDir, trial.name), result, trajectories[index % trajectories.length] as string);
    spend({ type: "rollout", name: trial.name }, ...Array(STEPS).fill({ type: "call", role: "solver", usage: CALL }));
  }
  for (let round = 1; round * TRIALS_PER_ROUND <= count; round++) {
    logRound(workspace, round, trials.slice((round - 1) * TRIALS_PER_ROUND, round * TRIALS_PER_ROUND));
  }
  return workspace;
}

/** Five trials of each task, all imported. */
export async function importedWorkspace(root: string, count: number): Promise<Workspace> {
  const workspace = await ensureWorkspace(join(root, "imported"));
  writeJobs(join(root, "jobs"), count);
  await importJobs(workspace, [join(root, "jobs")]);
  return workspace;
}

function writeTrajectories(root: string, count: number): string[] {
  writeJobs(join(root, "traces"), Math.min(count, TRAJECTORIES));
  return globSync("**/trajectory.json", { cwd: join(root, "traces"), absolute: true }).sort();
}

function writeTrial(dir: string, result: object, trajectory: string): void {
  mkdirSync(join(dir, "agent"), { recursive: true });
  writeJson(join(dir, "result.json"), result);
  linkSync(trajectory, join(dir, "agent/trajectory.json"));
}

function trialOf(index: number): Trial {
  const [task, passed] = [index % TASKS, seededRandom(index)() < 0.4];
  return {
    ...{
      format: 1,
      name: `task-${task}__${index}`,
      task: `task-${task}`,
      taskHash: `${task}`,
      family: `${task % 100}`,
    },
    ...{ harness: `harness-${Math.floor(index / 1000)}`, model: "generated", modelHash: "", attempt: `${index}` },
    ...{ outcome: passed ? "passed" : "failed", rewards: { reward: Number(passed) }, ending: { type: "claim" } },
    ...{ simulated: true, synthesizedTests: false, failedTests: [], steps: STEPS, seconds: 600, usage: CALL },
    fired: { "exit-status": Array.from({ length: STEPS }, (_, step) => step) },
  };
}

function logRound(workspace: Workspace, round: number, batch: readonly Trial[]): void {
  const calls = round * TRIALS_PER_ROUND * STEPS;
  const spent = { usd: calls * CALL.usd, tokens: calls * CALL.inputTokens, rollouts: round * TRIALS_PER_ROUND };
  const head = { format: 1, at: new Date().toISOString(), simulated: true, spent, module: "loop", round } as const;
  appendLog(workspace, {
    ...head,
    ...tally(batch),
    ...{ type: "round", key: `round ${round}`, harness: batch[0]?.harness ?? "", findings: [] },
    ...{ trials: batch.map(({ name }) => name), proposed: EDITS_PER_ROUND },
  });
  const diff = diffOf(harnessOf({}), { "loop/new.ts": baselineHarness().files["tools/terminal.ts"] ?? "" });
  for (let edit = 0; edit < EDITS_PER_ROUND; edit++) {
    const id = `loop-${round}-${edit}`;
    const about = { id, key: id, proposer: "generated", title: `Edit ${id}`, rationale: "", diff, gates: [] };
    appendLog(workspace, { ...head, ...about, type: "edit", verdict: edit === 0 ? "accepted" : "rejected" });
  }
}
