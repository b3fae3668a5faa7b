import { allFinished } from "../../kernel/support/collections.ts";

/** Lets the other jobs go on until `work`, which is already under way, is done and this job's turn has come again. */
export type Wait = <T>(work: Promise<T>) => Promise<T>;

/**
 * Runs jobs whose slow work overlaps, while the code between their waits runs in a fixed rotation. So what they see of
 * each other and of what they share does not depend on timing, and a resumed round makes the same requests again.
 */
export function inRotation<T>(jobs: readonly ((wait: Wait) => Promise<T>)[]): Promise<T[]> {
  let last = Promise.resolve();

  function queueUp(): { begun: Promise<void>; end(): void } {
    const turn = { begun: last, end: (): void => {} };
    last = new Promise((resolve) => {
      turn.end = resolve;
    });
    return turn;
  }

  async function run(job: (wait: Wait) => Promise<T>): Promise<T> {
    let turn = queueUp();
    await turn.begun;
    try {
      return await job(async (work) => {
        turn.end();
        turn = queueUp();
        await Promise.allSettled([work, turn.begun]);
        return work;
      });
    } finally {
      turn.end();
    }
  }

  return allFinished(jobs.map(run));
}
