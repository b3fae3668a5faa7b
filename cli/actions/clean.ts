import type { Command } from "commander";
import { cleanWorkspace } from "../../index.ts";
import { counted } from "../../kernel/support/format.ts";
import { flagsOf } from "../terminal/options.ts";
import { show } from "../terminal/output.ts";
import { withLiveLine } from "../terminal/progress.ts";
import { existingWorkspace } from "../terminal/workspace.ts";

export async function clean(command: Command): Promise<void> {
  const flags = flagsOf<{ allImages?: boolean }>(command);
  const workspace = await existingWorkspace(flags);
  const cleaned = await withLiveLine(() => cleanWorkspace(workspace, flags), "Cleaning");
  const { journals, images } = cleaned;
  const freed = (Math.max(0, journals.freedBytes) / 1e6).toFixed(1);
  show(command, cleaned, [
    `Removed ${counted(journals.removed, "journal")} that nothing needs and compressed ${journals.packed}, which frees ${freed} MB.`,
    images
      ? `Removed ${counted(images.removed, "image")} of this workspace and kept ${images.kept}. One that another workspace uses stays for it.`
      : "No container engine answers, so no image was removed.",
  ]);
}
