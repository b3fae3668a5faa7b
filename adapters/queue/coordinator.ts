import { randomUUID } from "node:crypto";
import { mkdirSync, statSync } from "node:fs";
import { hostname } from "node:os";
import { Queue as Tickets } from "bullmq";
import { chained } from "../../kernel/model/meter.ts";
import type { Spender, Usage } from "../../kernel/model/model.ts";
import { isHarness, type Job, type Rig } from "../../kernel/rollout/job.ts";
import type { Queue } from "../../kernel/rollout/queue.ts";
import { InputError, StoppedError } from "../../kernel/support/errors.ts";
import { checked } from "../../kernel/support/files.ts";
import { hashOf } from "../../kernel/support/hash.ts";
import type { Trial } from "../../kernel/trial/trial.ts";
import type { ModelSettings } from "../model/settings.ts";
import { FolderSource, scratchFolder } from "./folders.ts";
import { Lease, type Order } from "./lease.ts";
import { Mailbox } from "./mailbox.ts";
import { type Assignment, LEASE_ENDED, type Question, questionSchema, type Ticket } from "./protocol.ts";
import { addressOf, ignore, presenceKey, QUEUE_NAME } from "./redis.ts";
import { identityOf, VERSION } from "./solver.ts";
import { progressOf, storeJournal, storeResults } from "./trial-files.ts";

const PRESENCE_SECONDS = 15;
const NOTICE_SECONDS = 5;
const LONGEST_OUTAGE_SECONDS = 900;
/** Each second, this many of the oldest waiting jobs get their ticket again, in case the server has lost it. */
const RENEWED_TICKETS = 100;
/** A job that takes this many workers down with it is not offered to another. */
const MAX_LOSSES = 5;

export interface CoordinatorSetup {
  url: string;
  /** Its model is only described to workers, never called. */
  rig: Rig;
  solver?: ModelSettings;
  spend: Spender;
  /** Counts a call that was reserved under a lease which has ended since. */
  charge(usage: Usage): void;
  notice?(text: string): void;
}

/** A queue whose jobs run on workers. The server holds nothing that matters: the budget and the files stay here. */
export async function sharedQueue(setup: CoordinatorSetup): Promise<Queue> {
  const { trialsDir } = setup.rig;
  mkdirSync(trialsDir, { recursive: true });
  // The same after a restart, so that workers learn at once that their old leases are void, and what they spent counts.
  const address = hashOf(hostname(), trialsDir, statSync(trialsDir).ino, statSync(trialsDir).birthtimeMs);
  return new Coordinator(setup, await Mailbox.open(setup.url, address));
}

class Coordinator implements Queue {
  private readonly waiting = new Map<string, Order>();
  private readonly leases = new Map<string, Lease>();
  private readonly losses = new WeakMap<Job, number>();
  private readonly tickets: Tickets<Ticket>;
  private readonly scratch = scratchFolder();
  private readonly folders = new FolderSource(this.scratch.dir);
  private readonly timer = setInterval(() => this.tick(), 1000);
  private idleSeconds = 0;
  private outageSeconds = 0;

  constructor(
    private readonly setup: CoordinatorSetup,
    private readonly mailbox: Mailbox,
  ) {
    mailbox.onQuestion = async (body) => this.answer(checked(questionSchema, body, "A worker's message"));
    this.tickets = new Tickets<Ticket>(QUEUE_NAME, {
      connection: mailbox.redis,
      defaultJobOptions: { removeOnComplete: true, removeOnFail: true },
    }).on("error", ignore);
    this.tick();
  }

  run(job: Job, admit: () => Spender): Promise<Trial[] | undefined> {
    return new Promise((resolve, reject) => this.offer({ job, admit, resolve, reject }));
  }

  async close(): Promise<void> {
    clearInterval(this.timer);
    this.stopAll(new StoppedError("The command ended before this trial did."));
    this.mailbox.redis.del(presenceKey(this.mailbox.address)).catch(ignore);
    await this.mailbox.close();
    this.scratch.remove();
  }

  private offer(unnamed: Omit<Order, "id">): void {
    const order = { ...unnamed, id: randomUUID() };
    this.waiting.set(order.id, order);
    this.issueTickets([order.id]);
  }

  /** BullMQ ignores a ticket that it already has. */
  private issueTickets(ids: readonly string[]): void {
    const coordinator = this.mailbox.address;
    const tickets = ids.map((job) => ({ name: "job", data: { coordinator, job }, opts: { jobId: job } }));
    if (tickets.length > 0) this.tickets.addBulk(tickets).catch(ignore);
  }

  private answer(question: Question): unknown {
    if (question.type === "claim") return this.grant(question);
    const { rig, charge } = this.setup;
    const lease = this.leases.get(question.lease);
    if (!lease) {
      if (question.type === "settle" && question.usage) charge(question.usage);
      throw new Error(LEASE_ENDED);
    }
    const { job } = lease.order;
    lease.silentSeconds = 0;
    switch (question.type) {
      case "beat":
        return undefined;
      case "harness":
        return job.arms.map(({ agent }) => agent).find((agent) => isHarness(agent) && agent.hash === question.hash);
      case "folder":
        return this.folders.piece(job.task, question.hash, question.offset);
      case "journal":
        return storeJournal(job, rig.trialsDir, question);
      case "reserve":
        return lease.reserve(question.call, question.worst);
      case "settle":
        return lease.settle(question.call, question.usage);
      default:
        return this.conclude(lease, question);
    }
  }

  private grant({ job, lease, worker, patienceSeconds }: Question & { type: "claim" }): Assignment {
    const order = this.waiting.get(job);
    if (!order) throw new Error(LEASE_ENDED);
    this.waiting.delete(job);
    try {
      const spend = chained(order.admit(), this.setup.spend);
      const assignment = this.assignmentOf(order.job);
      this.leases.set(lease, new Lease(order, worker, patienceSeconds, spend));
      return assignment;
    } catch (error) {
      order.reject(error);
      throw new Error(LEASE_ENDED);
    }
  }

  private assignmentOf(job: Job): Assignment {
    const { rig, solver } = this.setup;
    const needsModel = job.arms.some(({ agent }) => isHarness(agent));
    return {
      ...job,
      ...this.folders.pack(job.task),
      version: VERSION,
      arms: job.arms.map(({ agent, ...arm }) => ({
        ...arm,
        agent: isHarness(agent) ? { harness: agent.hash } : agent,
      })),
      sandbox: rig.sandboxFor(job.task).name,
      solver: needsModel && solver ? { settings: solver, identity: identityOf(rig.model.info) } : undefined,
      files: progressOf(job, rig.trialsDir),
    };
  }

  private conclude({ order, worker, refusal }: Lease, question: Question & { type: "finish" | "fail" }): void {
    this.endLease(question.lease);
    try {
      if (question.type === "fail") {
        throw refusal ?? new (question.isInput ? InputError : StoppedError)(`On ${worker}: ${question.message}`);
      }
      order.resolve(question.files && storeResults(order.job, this.setup.rig.trialsDir, question.files));
    } catch (error) {
      order.reject(error);
    }
  }

  private endLease(id: string): void {
    this.leases.get(id)?.end();
    this.leases.delete(id);
  }

  /** Time is counted in ticks, so that a pause of this process is not held against the workers. */
  private tick(): void {
    const { redis, address } = this.mailbox;
    const { url, notice } = this.setup;
    this.outageSeconds = redis.status === "ready" ? 0 : this.outageSeconds + 1;
    if (this.outageSeconds === NOTICE_SECONDS) notice?.(`Waiting for the queue server at ${addressOf(url)}.`);
    if (this.outageSeconds >= LONGEST_OUTAGE_SECONDS) {
      this.stopAll(new StoppedError(`The queue server at ${addressOf(url)} is down. Run the same command to resume.`));
    }
    if (this.outageSeconds > 0) return;
    redis.set(presenceKey(address), "", "EX", PRESENCE_SECONDS).catch(ignore);
    this.issueTickets([...this.waiting.keys()].slice(0, RENEWED_TICKETS));
    for (const [id, lease] of this.leases) if (++lease.silentSeconds > lease.patienceSeconds) this.takeBack(id, lease);
    this.idleSeconds = this.leases.size === 0 && this.waiting.size > 0 ? this.idleSeconds + 1 : 0;
    if (this.idleSeconds === NOTICE_SECONDS) {
      notice?.(`Waiting for a worker. Start one with: lorimer worker --queue redis://${addressOf(url)}`);
    }
  }

  private takeBack(id: string, { order, worker }: Lease): void {
    this.endLease(id);
    const losses = (this.losses.get(order.job) ?? 0) + 1;
    this.losses.set(order.job, losses);
    this.setup.notice?.(`${worker} went silent during ${order.job.task.name}.`);
    if (losses < MAX_LOSSES) this.offer(order);
    else
      order.reject(new StoppedError(`${losses} workers went silent during ${order.job.task.name}. See their output.`));
  }

  private stopAll(error: StoppedError): void {
    for (const order of [...this.waiting.values(), ...[...this.leases.values()].map(({ order }) => order)])
      order.reject(error);
    for (const id of this.leases.keys()) this.endLease(id);
    this.waiting.clear();
  }
}
