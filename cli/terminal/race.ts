import type { Command } from "commander";
import type { RaceResult } from "../../evolve/search/evolve.ts";
import { StoppedError } from "../../kernel/support/errors.ts";
import type { Spend } from "../../measure/account.ts";
import { describeSpend, SIMULATED } from "../../report/data/wording.ts";
import { next, withSameFlags } from "./hints.ts";
import { show, table } from "./output.ts";

const ENDINGS: Record<string, string> = {
  epochs: "raced through all epochs",
  plateau: "raced to a plateau",
  budget: "raced until the budget ran out",
  probed: "probed only",
  unprobed: "not probed: no budget",
};

/** Prints what `evolve --all` did. A budget that could not probe every module stops it with exit status 3. */
export function showRace(command: Command, { result, spent }: { result: RaceResult; spent: Spend }): void {
  show(command, { ...result, spent }, [
    ...describeRace(result),
    `This workspace has spent ${describeSpend(spent)}.`,
    ...(result.simulated ? [SIMULATED] : []),
    next(command, result.accepted > 0 ? withSameFlags(command, "merge") : "log"),
  ]);
  if (result.stopped) throw new StoppedError(result.stopped);
}

export function describeRace({ modules }: RaceResult): string[] {
  const rows = modules.map(({ module, rounds, accepted, rejected, undecided, pruned, ending = "" }) => {
    return [module, ...[rounds, accepted, rejected, undecided, pruned].map(String), ENDINGS[ending] ?? ending];
  });
  const kept = modules.flatMap(({ module, edits }) =>
    edits.filter(({ verdict }) => verdict === "accepted").map(({ title }) => `  + ${module}: ${title}`),
  );
  return [...table([["module", "rounds", "accepted", "rejected", "undecided", "pruned", ""], ...rows]), ...kept];
}
