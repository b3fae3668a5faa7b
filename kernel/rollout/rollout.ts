import { rmSync } from "node:fs";
import { join } from "node:path";
import { JOURNAL_FILE, type Journal, readJournal } from "../driver/journal.ts";
import type { Player } from "../driver/player.ts";
import type { Harness } from "../harness/harness.ts";
import type { Sandbox } from "../sandbox/sandbox.ts";
import { runSolution, verify } from "../sandbox/verify.ts";
import { InfrastructureError } from "../support/errors.ts";
import { type Happenings, recordTrial } from "../trial/record.ts";
import { isHarnessFault, type Trial } from "../trial/trial.ts";
import { type Agent, type Arm, isHarness, type Job, type Rig } from "./job.ts";
import { blankJournal, playerAt, playLive } from "./play.ts";
import { sleptSince } from "./sleep.ts";
import { rebuild } from "./world.ts";

const SCRIPT_WAIT_SECONDS = 600;

/** One arm of a job, from its sandbox to its stored trial. It picks up its own journal if it was cut short before. */
export class Rollout {
  private readonly journalPath: string;
  private readonly happenings: Happenings = { startedAt: Date.now() };
  private player?: Player;

  constructor(
    private readonly job: Job,
    private readonly arm: Arm,
    private readonly rig: Rig,
    /** A sandbox already rebuilt up to the job's fork. The rollout closes it. */
    private sandbox?: Sandbox,
  ) {
    this.journalPath = join(rig.trialsDir, arm.name, JOURNAL_FILE);
  }

  async finish(): Promise<Trial> {
    const { job, arm, rig, happenings } = this;
    try {
      const sandbox = await (isHarness(arm.agent) ? this.play(arm.agent) : this.runScript(arm.agent));
      if (!isHarnessFault(happenings.ending)) happenings.verification = await verify(job.task, sandbox);
      this.refuseIfSlept();
    } catch (error) {
      if (!(error instanceof InfrastructureError)) throw error;
      happenings.fault = error;
    } finally {
      this.player?.close();
      await this.sandbox?.close();
    }
    return recordTrial(job, arm, rig, happenings);
  }

  private async play(harness: Harness): Promise<Sandbox> {
    const { sandbox, journal } = await this.catchUp();
    this.player = await playerAt(harness, journal);
    this.happenings.run = this.player.run;
    await playLive(this.player, { model: this.rig.model, sandbox }, this.arm.name, this.journalPath);
    this.happenings.ending = this.player.ending;
    return sandbox;
  }

  /** A sandbox and the journal that it stands at: the arm's own if that can be rebuilt, else the job's starting point. */
  private async catchUp(): Promise<{ sandbox: Sandbox; journal: Journal }> {
    const { job, arm, rig } = this;
    const first = job.fork?.journal ?? blankJournal(arm.name, job.task, rig.model.info, job.maxSteps);
    if (this.sandbox) return { sandbox: this.sandbox, journal: first };
    const own = readJournal(this.journalPath);
    for (const journal of own ? [own, first] : [first]) {
      const sandbox = await this.openSandbox();
      if (await rebuild(sandbox, journal.effects)) return { sandbox, journal };
    }
    throw new InfrastructureError("RebuildError", "the sandbox could not be rebuilt up to the fork");
  }

  private async runScript(agent: Exclude<Agent, Harness>): Promise<Sandbox> {
    const { task } = this.job;
    const sandbox = await this.openSandbox();
    const deadline = Date.now() + task.agentTimeoutSeconds * 1000;
    const log = agent === "oracle" ? [{ command: "solve.sh", ...(await runSolution(task, sandbox)) }] : [];
    for (const command of typeof agent === "object" ? agent.commands : []) {
      const waitSeconds = Math.min(SCRIPT_WAIT_SECONDS, (deadline - Date.now()) / 1000);
      if (waitSeconds > 0)
        log.push({ command, ...(await sandbox.terminal({ type: "command", command, waitSeconds })) });
    }
    this.happenings.script = log;
    this.happenings.ending = { type: Date.now() < deadline ? "claim" : "timeout" };
    return sandbox;
  }

  private async openSandbox(): Promise<Sandbox> {
    await this.sandbox?.close();
    this.sandbox = undefined;
    this.sandbox = await this.rig.sandboxFor(this.job.task).open(this.job.task);
    return this.sandbox;
  }

  private refuseIfSlept(): void {
    if (!sleptSince(this.happenings.startedAt)) return;
    this.happenings.verification = this.happenings.ending = undefined;
    rmSync(this.journalPath, { force: true });
    throw new InfrastructureError("HostSleptError", "this machine slept during the rollout");
  }
}
