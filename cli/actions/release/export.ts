import type { Command } from "commander";
import { counted } from "../../../kernel/support/format.ts";
import { exportRelease } from "../../../release/export/export.ts";
import { openWorkspace } from "../../../workspace/workspace.ts";
import { typed } from "../../terminal/hints.ts";
import { flagsOf } from "../../terminal/options.ts";
import { show } from "../../terminal/output.ts";

export async function exportFolder(command: Command, release?: string): Promise<void> {
  const flags = flagsOf<{ out?: string }>(command);
  const exported = await exportRelease(await openWorkspace(flags.workspace), release, flags.out);
  show(command, exported, [
    `${exported.name}, with ${counted(exported.mechanisms, "mechanism")}, is in ${exported.path}.`,
    ...(exported.evaluated ? [] : [`It has not been through ${typed(command, "eval")}, so its notes claim no gain.`]),
    ...(exported.simulated ? ["Its evidence is simulated, and its notes say so."] : []),
    'Next, in that folder: npm install, then node run.mjs -m provider/model "an instruction"',
  ]);
}
