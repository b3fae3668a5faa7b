import { groupBy } from "../../kernel/support/collections.ts";
import type { LogEvent, RoundEvent } from "../../workspace/log.ts";

/** The name of each training batch, by its first event. Modules that evolve together share a batch, and each logs it. */
export function batchesOf(events: readonly LogEvent[]): Map<LogEvent, string> {
  const rounds = events.filter((event) => event.type === "round");
  const batches = [...groupBy(rounds, ({ round, trials }) => `${round} ${trials.join()}`).values()];
  return new Map(
    batches.map((sharing) => {
      const [first] = sharing as [RoundEvent];
      return [first, `${sharing.length > 1 ? `${sharing.length} modules` : first.module}, round ${first.round}`];
    }),
  );
}
