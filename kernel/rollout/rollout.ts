import { rmSync } from "node:fs";
import { join } from "node:path";
import { journalPath, readJournal } from "../driver/journal.ts";
import type { Harness } from "../harness/harness.ts";
import type { Sandbox } from "../sandbox/sandbox.ts";
import { runStages } from "../sandbox/stages.ts";
import { runSolution } from "../sandbox/verify.ts";
import { InfrastructureError } from "../support/errors.ts";
import type { Stage } from "../task/task.ts";
import { type Happenings, recordTrial } from "../trial/record.ts";
import { isHarnessFault, type Trial } from "../trial/trial.ts";
import { type Agent, type Arm, isHarness, type Job, type Rig } from "./job.ts";
import { blankJournal, playerAt, playLive } from "./play.ts";
import { sleptSince } from "./sleep.ts";
import { rebuild } from "./world.ts";

const SCRIPT_WAIT_SECONDS = 600;

/** One arm of a job, from its sandbox to its stored trial. It picks up its own journal if it was cut short before. */
export class Rollout {
  private readonly dir: string;
  private readonly happenings: Happenings = { startedAt: Date.now(), runs: [], script: [] };

  constructor(
    private readonly job: Job,
    private readonly arm: Arm,
    private readonly rig: Rig,
    /** A sandbox already rebuilt up to the job's fork. The rollout closes it. */
    private readonly rebuilt?: Sandbox,
  ) {
    this.dir = join(rig.trialsDir, arm.name);
  }

  async finish(): Promise<Trial> {
    const { job, arm, rig, happenings } = this;
    try {
      const sandbox = this.rebuilt ?? (await rig.sandboxFor(job.task).open(job.task));
      const act = (stage: Stage): Promise<void> =>
        isHarness(arm.agent) ? this.play(arm.agent, stage, sandbox) : this.runScript(arm.agent, stage, sandbox);
      happenings.verification = await runStages(job.task, sandbox, act).finally(() => sandbox.close());
      if (sleptSince(happenings.startedAt)) this.startOver("HostSleptError", "this machine slept during the rollout");
    } catch (error) {
      if (!(error instanceof InfrastructureError)) throw error;
      happenings.fault = error;
    }
    return recordTrial(job, arm, rig, happenings);
  }

  private async play(harness: Harness, stage: Stage, sandbox: Sandbox): Promise<void> {
    const { job, arm, rig, happenings } = this;
    if (isHarnessFault(happenings.ending)) return;
    const path = journalPath(this.dir, stage.name);
    const seed = `${arm.name}${stage.name ?? ""}`;
    const journal = readJournal(path) ?? job.fork?.journal ?? blankJournal(seed, job, stage, rig.model.info);
    if (!this.rebuilt && !(await rebuild(sandbox, journal.effects))) {
      this.startOver("RebuildError", "the sandbox could not be brought back to where the rollout had stopped");
    }
    const player = await playerAt(harness, journal);
    happenings.runs.push(player.run);
    happenings.ending = undefined;
    await playLive(player, { model: rig.model, sandbox }, seed, path).finally(() => player.close());
    happenings.ending = player.ending;
  }

  private async runScript(agent: Exclude<Agent, Harness>, stage: Stage, sandbox: Sandbox): Promise<void> {
    const { script } = this.happenings;
    const deadline = Date.now() + stage.agent.timeoutSeconds * 1000;
    if (agent === "oracle") script.push({ command: "solve.sh", ...(await runSolution(this.job.task, sandbox, stage)) });
    const isFirstStage = stage === this.job.task.stages[0];
    for (const command of typeof agent === "object" && isFirstStage ? agent.commands : []) {
      const waitSeconds = Math.min(SCRIPT_WAIT_SECONDS, (deadline - Date.now()) / 1000);
      if (waitSeconds > 0)
        script.push({ command, ...(await sandbox.terminal({ type: "command", command, waitSeconds })) });
    }
    this.happenings.ending = { type: Date.now() < deadline ? "claim" : "timeout" };
  }

  /** Voids the rollout so far, so that its retry begins afresh. */
  private startOver(kind: string, message: string): never {
    this.happenings.verification = this.happenings.ending = undefined;
    for (const { name } of this.job.task.stages) rmSync(journalPath(this.dir, name), { force: true });
    throw new InfrastructureError(kind, message);
  }
}
