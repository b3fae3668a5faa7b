import { type Cost, NO_USAGE, type Paid, type Spender, type Usage } from "../../kernel/model/model.ts";
import type { Job } from "../../kernel/rollout/job.ts";
import type { Trial } from "../../kernel/trial/trial.ts";

/** A job that its caller waits for. */
export interface Order {
  id: string;
  job: Job;
  admit(): Spender;
  resolve(trials: Trial[] | undefined): void;
  reject(error: unknown): void;
}

/** One worker's right to one job. Only its holder may spend on the job, or write the job's files. */
export class Lease {
  /** Counted only while the coordinator could have heard from the worker. */
  silentSeconds = 0;
  /** Why the budget refused a call, if it did. */
  refusal?: unknown;
  private isEnded = false;
  private readonly calls = new Map<number, (paid: Paid<void>) => void>();

  constructor(
    readonly order: Order,
    readonly worker: string,
    readonly patienceSeconds: number,
    private readonly spend: Spender,
  ) {}

  /** Returns when the call may start. The budget holds `worst` back until it is settled. */
  reserve(call: number, worst: Cost): Promise<void> {
    return new Promise((grant, refuse) => {
      const hold = async (): Promise<Paid<void>> => {
        if (this.isEnded) return { result: undefined, usage: NO_USAGE };
        grant();
        return new Promise((settle) => this.calls.set(call, settle));
      };
      this.spend(worst, hold).then(refuse, (error) => {
        this.refusal = error;
        refuse(error);
      });
    });
  }

  settle(call: number, usage: Usage | undefined): void {
    this.calls.get(call)?.({ result: undefined, usage });
    this.calls.delete(call);
  }

  /** Calls that are still open count as lost. */
  end(): void {
    this.isEnded = true;
    for (const call of this.calls.keys()) this.settle(call, undefined);
  }
}
