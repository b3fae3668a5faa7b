import type { Harness } from "../../kernel/harness/harness.ts";
import { InputError } from "../../kernel/support/errors.ts";
import { type MergeEvent, readLog } from "../../workspace/log.ts";
import { RELEASES, type Release } from "../../workspace/outcomes.ts";
import { BEFORE_WARM_UP } from "../../workspace/repository.ts";
import { findHarness, type Workspace } from "../../workspace/workspace.ts";

const DEFAULT_RELEASE = "medium";

export interface Named {
  name: string;
  harness: Harness;
}

/** Any harness can stand as a release. One that `merge` made comes with that evidence. */
export interface Found extends Named {
  merge?: MergeEvent;
  release?: Release;
}

export async function findRelease(workspace: Workspace, name: string = DEFAULT_RELEASE): Promise<Found> {
  if (RELEASES.some((known) => known === name) && !(await workspace.repository.resolve(`refs/tags/${name}`))) {
    throw new InputError(`There is no release ${name} yet. Run lorimer merge, or name a module, a tag or a folder.`);
  }
  const harness = await findHarness(workspace, name);
  const made = readLog(workspace)
    .filter((event) => event.type === "merge")
    .flatMap((merge) => merge.releases.map((release) => ({ merge, release })))
    .filter(({ release }) => release.harness === harness.hash);
  const named = made.findLast(({ release }) => release.name === name || release.tag === name);
  return { name, harness, ...(named ?? made.at(-1)) };
}

/** What a release grew from: the base of its merge, or in the first cycle the harness before any warm-up. */
export async function baseOf(workspace: Workspace, { merge }: Found, name?: string): Promise<Named> {
  const { repository } = workspace;
  if (name) return { name, harness: await findHarness(workspace, name) };
  const base = await findHarness(workspace, merge?.base.commit ?? "base");
  const isLaterCycle = readLog(workspace).some(
    (event) => event.type === "merge" && event.releases.some(({ harness }) => harness === base.hash),
  );
  const cold = isLaterCycle ? undefined : await repository.resolve(`refs/tags/${BEFORE_WARM_UP}`);
  return { name: "base", harness: cold ? await repository.harnessAt(cold) : base };
}
