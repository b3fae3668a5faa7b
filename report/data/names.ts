import { groupBy } from "../../kernel/support/collections.ts";
import { MODULES } from "../../modules/contract.ts";
import type { LogEvent, RoundEvent } from "../../workspace/log.ts";
import { BASE_BRANCH, branchOf, type Repository } from "../../workspace/repository.ts";
import { shortPath } from "./evaluations.ts";

/** What to call each harness, by hash: the base first, and the releases last. */
export async function harnessNames(events: readonly LogEvent[], repository: Repository): Promise<Map<string, string>> {
  const headOf = async (branch: string): Promise<string> =>
    (await repository.harnessAt(await repository.headOf(branch))).hash;
  const [base, ...heads] = await Promise.all([headOf(BASE_BRANCH), ...MODULES.map(branchOf).map(headOf)]);
  const merges = events.filter((event) => event.type === "merge");
  const batches = batchesOf(events);
  const names = new Map([[merges[0]?.base.harness ?? base, "base"]]);
  const name = (hash: string, text: string): unknown => names.has(hash) || names.set(hash, text);

  for (const [index, head] of heads.entries()) if (head !== base) name(head, `${MODULES[index]} branch`);
  for (const event of events) {
    if (event.type === "round" && batches.has(event)) name(event.harness, batches.get(event) as string);
    if (event.type === "merge") for (const { harness, modules } of event.finalists) name(harness, modules.join(" + "));
    if (event.type === "eval") for (const side of [event.base, event.release]) name(side.harness, shortPath(side.name));
  }
  const released = merges.flatMap(({ releases }) => releases);
  for (const [hash, same] of groupBy(released, ({ harness }) => harness)) {
    names.delete(hash);
    names.set(hash, same.map(({ tag }) => tag).join(", "));
  }
  name(base, "current base");
  return names;
}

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
