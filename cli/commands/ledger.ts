import type { Command } from "commander";
import { addExample, moduleName } from "../options.ts";

export default function declareLedger(program: Command): void {
  const command = program
    .command("ledger")
    .description("show failure classes, scored predictions, observations and lessons")
    .argument("[module]", "only this module's", moduleName)
    .action(async (module) => (await import("../actions/ledger.ts")).showLedger(command, module));
  addExample(command, "lorimer ledger observation");
}
