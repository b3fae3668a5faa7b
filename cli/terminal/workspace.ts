import type { Command } from "commander";
import { ensureWorkspace, hasSplit, type Overrides, openWorkspace, type Workspace } from "../../index.ts";
import { typed } from "./hints.ts";
import { overridesOf, type SharedFlags } from "./options.ts";
import { say } from "./output.ts";

/** The workspace that the flags name, with their settings on top. */
export function existingWorkspace(flags: SharedFlags): Promise<Workspace> {
  return openWorkspace(flags.workspace, overridesOf(flags));
}

/** The same, but tasks or a model on the command line are enough to start a new one. */
export function workspaceFor(flags: SharedFlags, evolve: Overrides["evolve"] = {}): Promise<Workspace> {
  const overrides = overridesOf(flags);
  const open = flags.path || flags.model ? ensureWorkspace : openWorkspace;
  return open(flags.workspace, { ...overrides, evolve: { ...overrides.evolve, ...evolve } });
}

/** `evolve` with a place for whatever the workspace still lacks. */
export function evolveWords(workspace: Workspace, what: string): string {
  const { config } = workspace;
  const hasTasks = config.solver?.name === "sim" || hasSplit(workspace);
  return `evolve ${what}${hasTasks ? "" : " -p TASKS"}${config.solver ? "" : " -m MODEL"}`;
}

/** For commands that work from the branches, where a user may expect the working tree to count. */
export async function sayUncommitted(command: Command, { repository }: Workspace): Promise<void> {
  const paths = Object.keys(await repository.uncommitted()).join(", ");
  const gate = typed(command, "gate MODULE");
  if (paths)
    say(`harness/ has uncommitted changes to ${paths}. They are left alone and take no part; ${gate} commits them.`);
}
