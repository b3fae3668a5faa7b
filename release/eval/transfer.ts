import { editBetween } from "../../kernel/harness/harness.ts";
import { sum } from "../../kernel/support/collections.ts";
import type { LogEvent } from "../../workspace/log.ts";
import type { Evaluation } from "../../workspace/outcomes.ts";
import type { Found, Named } from "./find.ts";

/** A share of less than this is no figure. */
const LEAST_GAIN = 0.01;

/** The held-out `gain` beside validation's. Empty unless the merge was of the same two harnesses, under the same model. */
export function againstValidation(
  log: readonly LogEvent[],
  found: Found,
  base: Named,
  modelHash: string,
  gain: number,
): Pick<Evaluation, "validation" | "transfer"> {
  const { merge, release } = found;
  if (!release || merge?.modelHash !== modelHash || merge.base.harness !== base.harness.hash)
    return { validation: undefined, transfer: undefined };
  const { score, change } = release;
  const expected = change?.passRate.mean ?? gainOfEdits(log, found, base);
  return {
    validation: score && { passRate: score.passRate, gain: expected, gap: expected - gain },
    transfer: expected >= LEAST_GAIN ? { expected, share: gain / expected } : undefined,
  };
}

/** The sum of what the gates measured for the accepted edits that the release holds. */
function gainOfEdits(log: readonly LogEvent[], { harness, merge }: Found, base: Named): number {
  const before = log.slice(
    0,
    log.findIndex(({ key }) => key === merge?.key),
  );
  const start = before.findLastIndex((event) => event.type === "merge" && event.base.harness !== base.harness.hash);
  const edits = before.slice(start + 1).filter((event) => event.type === "edit");
  const paths = Object.keys(editBetween(base.harness, harness));
  const held = [...new Map(edits.map((edit) => [edit.id, edit])).values()].filter(
    ({ verdict, diff }) =>
      verdict === "accepted" && paths.some((path) => diff.includes(`+++ b/${path}`) || diff.includes(`--- a/${path}`)),
  );
  return sum(held.map(({ evidence }) => evidence?.passRate?.mean ?? 0));
}
