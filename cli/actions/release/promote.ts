import type { Command } from "commander";
import { promote } from "../../../release/promote.ts";
import { BASE_BRANCH } from "../../../workspace/repository.ts";
import { openWorkspace } from "../../../workspace/workspace.ts";
import { next } from "../../terminal/hints.ts";
import { flagsOf } from "../../terminal/options.ts";
import { show } from "../../terminal/output.ts";

export async function promoteRelease(command: Command, release?: string): Promise<void> {
  const promotion = await promote(await openWorkspace(flagsOf(command).workspace), release);
  show(command, promotion, [
    `${promotion.tag} is now the base, on the branch ${BASE_BRANCH}.`,
    ...(promotion.archived.length > 0 ? [`The modules' branches are kept as ${promotion.archived.join(", ")}.`] : []),
    next(command, "evolve --all"),
  ]);
}
