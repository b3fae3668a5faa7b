import type { Command } from "commander";
import type { ModuleName } from "../../../modules/contract.ts";
import { describeSpend, SIMULATED } from "../../../report/data/wording.ts";
import { readLog } from "../../../workspace/log.ts";
import { openWorkspace } from "../../../workspace/workspace.ts";
import { describeEvent } from "../../terminal/events.ts";
import { next } from "../../terminal/hints.ts";
import { flagsOf } from "../../terminal/options.ts";
import { show } from "../../terminal/output.ts";

export async function log(command: Command, module?: ModuleName): Promise<void> {
  const flags = flagsOf<{ diff?: boolean }>(command);
  const all = readLog(await openWorkspace(flags.workspace));
  const events = all.filter((event) => !module || ("module" in event && event.module === module));
  const last = events.at(-1);
  show(command, { events }, [
    ...events.flatMap((event) => [
      ...describeEvent(event, true),
      flags.diff && event.type === "edit" ? event.diff : "",
    ]),
    last
      ? `By then this workspace had spent ${describeSpend(last.spent)}.`
      : `Nothing has happened${module ? ` to ${module}` : ""} yet.`,
    ...(events.some(({ simulated }) => simulated) ? [SIMULATED] : []),
    next(command, last ? "report" : "status"),
  ]);
}
