import { randomUUID } from "node:crypto";
import { once, setMaxListeners } from "node:events";
import { metered } from "../../kernel/model/meter.ts";
import type { Model, Usage } from "../../kernel/model/model.ts";
import type { Mailbox } from "./mailbox.ts";
import { LEASE_ENDED, type Question } from "./protocol.ts";
import { ignore } from "./redis.ts";

const BEATS_PER_PATIENCE = 4;
/** A coordinator that computes for a while answers late. One that is silent for this many beats is gone. */
const MOST_UNANSWERED_BEATS = 4 * BEATS_PER_PATIENCE;
/** How long a worker tries to report what a call cost, after it has given the job up. */
const SETTLE_MS = 600_000;

type WithoutLease<Q> = Q extends unknown ? Omit<Q, "lease"> : never;

/** A worker's side of a lease. Once the lease has ended, every question throws. */
export class Session {
  private readonly lease = randomUUID();
  private readonly controller = new AbortController();
  readonly signal: AbortSignal = this.controller.signal;
  private readonly ended = once(this.signal, "abort");
  private readonly timer: NodeJS.Timeout;
  private unansweredBeats = 0;
  private calls = 0;
  /** Until the claim is answered, the coordinator may not know the lease. */
  private isGranted = false;

  constructor(
    private readonly mailbox: Mailbox,
    private readonly coordinator: string,
    patienceSeconds: number,
  ) {
    setMaxListeners(0, this.signal);
    this.timer = setInterval(() => this.beat(), (1000 * patienceSeconds) / BEATS_PER_PATIENCE);
  }

  async ask(question: WithoutLease<Question>, signal: AbortSignal = this.signal): Promise<unknown> {
    const isRepeatable = ["beat", "harness", "folder"].includes(question.type);
    try {
      const answer = await this.mailbox.ask(this.coordinator, { ...question, lease: this.lease }, signal, isRepeatable);
      this.isGranted = true;
      this.unansweredBeats = 0;
      return answer;
    } catch (error) {
      if (error instanceof Error && error.message === LEASE_ENDED) this.end();
      throw error;
    }
  }

  /** A model whose calls come out of the coordinator's budget. */
  meter(model: Model): Model {
    return metered(model, async (worst, run) => {
      const call = this.calls++;
      await this.ask({ type: "reserve", call, worst });
      let usage: Usage | undefined;
      try {
        const paid = await run();
        usage = paid.usage;
        return paid;
      } finally {
        await Promise.race([this.ask({ type: "settle", call, usage }, AbortSignal.timeout(SETTLE_MS)), this.ended]);
      }
    });
  }

  end(): void {
    clearInterval(this.timer);
    this.controller.abort(new Error(LEASE_ENDED));
  }

  /** While the server is away, nobody is to blame for the silence. */
  private beat(): void {
    if (this.mailbox.redis.status !== "ready") return;
    if (++this.unansweredBeats > MOST_UNANSWERED_BEATS) this.end();
    else if (this.isGranted) this.ask({ type: "beat" }).catch(ignore);
  }
}
