import type { Command } from "commander";
import { findManifest } from "../../corpus/manifest.ts";
import type { Overrides } from "../../workspace/config.ts";
import { ensureWorkspace, openWorkspace, type Workspace } from "../../workspace/workspace.ts";
import { typed } from "./hints.ts";
import { overridesOf, type SharedFlags } from "./options.ts";
import { say } from "./output.ts";

/** The workspace that the flags name, with their settings on top. */
export async function existingWorkspace(flags: SharedFlags): Promise<Workspace> {
  return withNamedProposer(await openWorkspace(flags.workspace, overridesOf(flags)), flags);
}

/** The same, but tasks or a model on the command line are enough to start a new one. */
export async function workspaceFor(flags: SharedFlags, evolve: Overrides["evolve"] = {}): Promise<Workspace> {
  const overrides = overridesOf(flags);
  const open = flags.path || flags.model ? ensureWorkspace : openWorkspace;
  return withNamedProposer(
    await open(flags.workspace, { ...overrides, evolve: { ...overrides.evolve, ...evolve } }),
    flags,
  );
}

/** `evolve` with a place for whatever the workspace still lacks. */
export function evolveWords({ stateDir, config }: Workspace, what: string): string {
  const hasTasks = config.solver?.name === "sim" || findManifest(stateDir);
  return `evolve ${what}${hasTasks ? "" : " -p TASKS"}${config.solver ? "" : " -m MODEL"}`;
}

/** For commands that work from the branches, where a user may expect the working tree to count. */
export async function sayUncommitted(command: Command, { repository }: Workspace): Promise<void> {
  const paths = Object.keys(await repository.uncommitted()).join(", ");
  const gate = typed(command, "gate MODULE");
  if (paths)
    say(`harness/ has uncommitted changes to ${paths}. They are left alone and take no part; ${gate} commits them.`);
}

/** A model that `--proposer` names takes the catalog's place, unless the settings ask for both. */
function withNamedProposer(workspace: Workspace, { proposer = "catalog" }: SharedFlags): Workspace {
  const { evolve } = workspace.config;
  if (proposer !== "catalog" && evolve.catalog === true) evolve.catalog = false;
  return workspace;
}
