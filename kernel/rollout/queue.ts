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
   */
  run(job: Job, admit: () => Spender): Promise<Trial[] | undefined>;
  close(): Promise<void>;
}

/** Runs jobs in this process. */
export function localQueue(rig: Rig, concurrency: number): Queue {
  const limit = pLimit(concurrency);
  return {
    run: (job, admit) =>
      limit(() => {
        const spend = admit();
        const model: Model = { info: rig.model.info, complete: (request) => rig.model.complete({ ...request, spend }) };
        return runJob(job, { ...rig, model });
      }),
    close: async () => {},
  };
}

/** A queue that leaves `trialsDir` up to date as a Harbor job when it closes, also after a command that was killed. */
export function keepingJob(queue: Queue, trialsDir: string, scoring: Scoring): Queue {
  return {
    async run(job, admit) {
      markJobOpen(trialsDir);
      return queue.run(job, admit);
    },
    async close() {
      await queue.close();
      closeJob(trialsDir, scoring);
    },
  };
}
