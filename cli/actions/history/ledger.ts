import type { Command } from "commander";
import { describeLedger } from "../../../evolve/experiment/ledger/describe.ts";
import { ofType } from "../../../evolve/experiment/ledger/entries.ts";
import { reviewLedger } from "../../../evolve/experiment/ledger/review.ts";
import { namedLedger } from "../../../evolve/experiment/ledger/stored.ts";
import { groupBy } from "../../../kernel/support/collections.ts";
import type { ModuleName } from "../../../modules/contract.ts";
import { SIMULATED } from "../../../report/data/wording.ts";
import { readLog } from "../../../workspace/log.ts";
import { openWorkspace } from "../../../workspace/workspace.ts";
import { next } from "../../terminal/hints.ts";
import { flagsOf } from "../../terminal/options.ts";
import { show, styled } from "../../terminal/output.ts";

export async function showLedger(command: Command, only?: ModuleName): Promise<void> {
  const workspace = await openWorkspace(flagsOf(command).workspace);
  const entries = namedLedger(workspace).filter(({ module }) => !only || module === only);
  const byModule = [...groupBy(entries, ({ module }) => module)];
  const modules = byModule.map(([module, own]) => ({
    module,
    ...reviewLedger(own),
    diagnoses: ofType(own, "diagnosis"),
    observations: ofType(own, "observation"),
  }));
  const simulated = readLog(workspace).some((event) => event.simulated);
  const lines = byModule.flatMap(([module, own]) => [[styled("bold", module)], ...describeLedger(own), ""]);
  const ending = lines.length === 0 ? `The ledger is empty. ${next(command, "status")}` : "--json gives every entry.";
  show(command, { modules, simulated }, [...lines, ending, ...(simulated ? [SIMULATED] : [])]);
}
