import type { Command } from "commander";
import { InputError } from "../../../kernel/support/errors.ts";
import { counted } from "../../../kernel/support/format.ts";
import { checkPaths } from "../../../mining/store/find.ts";
import { importJobs } from "../../../workspace/mine.ts";
import { ensureWorkspace } from "../../../workspace/workspace.ts";
import { next } from "../../terminal/hints.ts";
import { flagsOf } from "../../terminal/options.ts";
import { show } from "../../terminal/output.ts";
import { withLiveLine } from "../../terminal/progress.ts";

const SKIPPED_SHOWN = 20;

export async function importPaths(command: Command, paths: readonly string[]): Promise<void> {
  checkPaths(paths);
  const workspace = await ensureWorkspace(flagsOf(command).workspace);
  const imported = await withLiveLine((line) => importJobs(workspace, paths, line.progress));
  const { trials, passed, failed, unscored, added, skipped, otherRewards } = imported;
  if (trials + skipped.length === 0) throw new InputError(`No Harbor trial or ATIF file is in ${paths.join(" or ")}.`);
  const keyHint = `Some trials have no reward named "${workspace.config.reward.key}". Set reward.key in lorimer.toml to one of: ${otherRewards.join(", ")}.`;
  show(command, imported, [
    `${counted(trials, "trial")}: ${passed} passed, ${failed} failed, ${unscored} unscored. ${added} new.`,
    ...skipped.slice(0, SKIPPED_SHOWN).map(({ path, cause }) => `Skipped ${path}: ${cause}`),
    ...(skipped.length > SKIPPED_SHOWN ? [`Skipped ${skipped.length - SKIPPED_SHOWN} more; --json lists them.`] : []),
    ...(otherRewards.length > 0 ? [keyHint] : []),
    ...(trials > 0 ? [next(command, "mine")] : []),
  ]);
}
