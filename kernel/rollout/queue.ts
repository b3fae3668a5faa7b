import pLimit from "p-limit";
import type { Model, Spender } from "../model/model.ts";
import { closeJob, markJobOpen } from "../trial/job.ts";
import type { Scoring, Trial } from "../trial/trial.ts";
import type { Job, Rig } from "./job.ts";
import { runJob } from "./run-job.ts";

export interface Queue {
  /**
   * Runs a job as `runJob` does, and leaves its trials in the rig's folder. `admit` is called when the job's turn
   * comes, and may throw to keep it from starting. The job's model calls go through the spender that it gives.
   * Other jobs may go before one that `mayWait`.
   */
  run(job: Job, admit: () => Spender, mayWait?: boolean): Promise<Trial[] | undefined>;
  close(): Promise<void>;
}

/** Runs jobs in this process. */
export function localQueue(rig: Rig, concurrency: number): Queue {
  const [limit, backlog] = [pLimit(concurrency), pLimit(concurrency)];
  const run: Queue["run"] = (job, admit) =>
    limit(() => {
      const spend = admit();
      const model: Model = { info: rig.model.info, complete: (request) => rig.model.complete({ ...request, spend }) };
      return runJob(job, { ...rig, model });
    });
  return {
    // Jobs that may wait line up only as slots come free, so any other gets the next slot.
    run: (job, admit, mayWait) => (mayWait ? backlog(run, job, admit) : run(job, admit)),
    close: async () => {},
  };
}

/** A queue that leaves `trialsDir` up to date as a Harbor job when it closes, also after a command that was killed. */
export function keepingJob(queue: Queue, trialsDir: string, scoring: Scoring): Queue {
  return {
    async run(job, admit, mayWait) {
      markJobOpen(trialsDir);
      return queue.run(job, admit, mayWait);
    },
    async close() {
      await queue.close();
      closeJob(trialsDir, scoring);
    },
  };
}
