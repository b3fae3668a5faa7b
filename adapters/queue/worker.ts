import { randomUUID } from "node:crypto";
import { rm } from "node:fs/promises";
import { hostname } from "node:os";
import { join, relative } from "node:path";
import { Worker as TicketTaker } from "bullmq";
import { z } from "zod";
import { type Harness, harnessOf } from "../../kernel/harness/harness.ts";
import type { Model } from "../../kernel/model/model.ts";
import type { Agent, Job, Rig } from "../../kernel/rollout/job.ts";
import { runJob } from "../../kernel/rollout/run-job.ts";
import type { SandboxProvider } from "../../kernel/sandbox/sandbox.ts";
import { InputError, messageOf } from "../../kernel/support/errors.ts";
import { checked, writeText } from "../../kernel/support/files.ts";
import type { Task } from "../../kernel/task/task.ts";
import type { Trial } from "../../kernel/trial/trial.ts";
import type { ModelSettings } from "../model/settings.ts";
import { FolderCache, scratchFolder } from "./folders.ts";
import { Mailbox } from "./mailbox.ts";
import { type Assignment, assignmentSchema, type Ticket, ticketSchema } from "./protocol.ts";
import { ignore, presenceKey, QUEUE_NAME } from "./redis.ts";
import { Session } from "./session.ts";
import { type AllowedServers, identityOf, ownSettings, VERSION } from "./solver.ts";
import { resultsOf } from "./trial-files.ts";

const harnessSchema = z.object({ files: z.record(z.string(), z.string()) });

export interface WorkerSetup {
  url: string;
  concurrency: number;
  /** How long this worker may be silent before its jobs go to others. */
  patienceSeconds: number;
  servers: AllowedServers;
  sandboxes: Record<SandboxProvider["name"], SandboxProvider>;
  /** `settings` is left out for a job that needs no model. */
  connect(settings: ModelSettings | undefined, task: Task): Promise<Model>;
  onTrial?(trial: Trial): void;
  onProblem?(message: string): void;
}

/** Takes jobs from a shared queue, for any number of coordinators. */
export class Worker {
  readonly name: string = `worker ${hostname()}:${process.pid}`;
  private readonly scratch = scratchFolder();
  private readonly folders = new FolderCache(this.scratch.dir);
  private readonly harnesses = new Map<string, Harness>();
  private readonly taker: TicketTaker;

  static async start(setup: WorkerSetup): Promise<Worker> {
    const worker = new Worker(setup, await Mailbox.open(setup.url, randomUUID()));
    await worker.taker.waitUntilReady();
    return worker;
  }

  private constructor(
    private readonly setup: WorkerSetup,
    private readonly mailbox: Mailbox,
  ) {
    const { concurrency, patienceSeconds } = setup;
    // A stalled ticket is dropped, not retried: its coordinator issues another.
    const stalling = {
      lockDuration: 1000 * patienceSeconds,
      stalledInterval: 1000 * patienceSeconds,
      maxStalledCount: 0,
    };
    this.taker = new TicketTaker(QUEUE_NAME, ({ data }) => this.take(ticketSchema.parse(data)), {
      connection: mailbox.redis,
      concurrency,
      ...stalling,
    }).on("error", ignore);
  }

  /** Takes no more jobs, and returns when those under way are done. */
  async close(): Promise<void> {
    await this.taker.close();
    await this.mailbox.close();
    this.scratch.remove();
  }

  private async take({ coordinator, job }: Ticket): Promise<void> {
    const { patienceSeconds, onTrial, onProblem } = this.setup;
    if (!(await this.mailbox.redis.exists(presenceKey(coordinator)))) return;
    const session = new Session(this.mailbox, coordinator, patienceSeconds);
    const trialsDir = join(this.scratch.dir, randomUUID());
    try {
      const granted = await session.ask({ type: "claim", job, worker: this.name, patienceSeconds });
      const assignment = checked(assignmentSchema, granted, "The job");
      const work = await this.jobOf(assignment, session);
      const trials = await runJob(work, await this.rigOf(assignment, work.task, session, trialsDir));
      await session.ask({ type: "finish", files: trials && resultsOf(work, trialsDir) });
      for (const trial of trials ?? []) onTrial?.(trial);
    } catch (error) {
      if (session.signal.aborted) return;
      onProblem?.(messageOf(error));
      await session
        .ask({ type: "fail", message: messageOf(error), isInput: error instanceof InputError })
        .catch(ignore);
    } finally {
      session.end();
      await rm(trialsDir, { recursive: true, force: true });
    }
  }

  private async jobOf(assignment: Assignment, session: Session): Promise<Job> {
    const { version, fork, maxSteps, scoring } = assignment;
    if (version !== VERSION) throw new InputError(`It runs Lorimer ${VERSION}. Install ${version} there.`);
    const task = await this.folders.unpack(assignment, (hash, offset) => session.ask({ type: "folder", hash, offset }));
    const arms = await Promise.all(
      assignment.arms.map(async (arm) => ({ ...arm, agent: await this.agentOf(arm.agent, session) })),
    );
    return { task, arms, fork, maxSteps, scoring };
  }

  private async agentOf(agent: Assignment["arms"][number]["agent"], session: Session): Promise<Agent> {
    if (typeof agent === "string" || "commands" in agent) return agent;
    const harness =
      this.harnesses.get(agent.harness) ??
      harnessOf(harnessSchema.parse(await session.ask({ type: "harness", hash: agent.harness })).files);
    this.harnesses.set(harness.hash, harness);
    return harness;
  }

  private async rigOf(
    { solver, sandbox, files }: Assignment,
    task: Task,
    session: Session,
    trialsDir: string,
  ): Promise<Rig> {
    const { connect, servers, sandboxes } = this.setup;
    const model = await connect(solver && ownSettings(solver.settings, servers), task);
    if (solver && identityOf(model.info) !== solver.identity) {
      throw new InputError(`${model.info.name} has other limits, weights or prices there. Give both the same server.`);
    }
    for (const [path, text] of Object.entries(files)) writeText(join(trialsDir, path), text, { flush: false });
    return {
      model: session.meter(model),
      sandboxFor: () => sandboxes[sandbox],
      trialsDir,
      async mirror(path, change, text) {
        await session.ask({ type: "journal", path: relative(trialsDir, path), change, text });
      },
    };
  }
}
