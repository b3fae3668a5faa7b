import { findManifest, type Manifest, type SharedRepository } from "../../corpus/manifest.ts";
import { sharedRepositories } from "../../corpus/split/repositories.ts";
import { type Splits, splitsOf, type TaskChoice } from "../../workspace/tasks.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { say } from "./output.ts";

/** What a user should know of how tasks were split. */
export function describeSealing(
  { joined = [], byMeaning }: Pick<Manifest, "joined" | "byMeaning">,
  repositories: readonly SharedRepository[],
): string[] {
  return [
    ...joined.map(({ families, why }) => `The families ${families.join(", ")} count as one: ${why}.`),
    ...(byMeaning ? [] : ["The split used no sentence model, so a reworded task may be on both sides of the seal."]),
    ...describeScope(repositories),
  ];
}

/** What a claim is about, if sealed tasks share repositories with the others. */
export function describeScope(repositories: readonly SharedRepository[] = []): string[] {
  const namesOf = (some: readonly SharedRepository[]): string => some.map(({ name }) => name).join(", ");
  const ordered = repositories.filter(({ latestSealed }) => latestSealed);
  const unordered = repositories.filter(({ latestSealed }) => !latestSealed);
  const those = repositories.length > 1 ? "those repositories" : "that repository";
  return [
    repositories.length > 0 &&
      `Tasks from ${namesOf(repositories)} are on both sides of the seal, so eval's claim is about ${those}, and no others.`,
    ordered.length > 0 && `The latest commits of ${namesOf(ordered)} are the sealed ones.`,
    unordered.length > 0 &&
      `The sealed tasks of ${namesOf(unordered)} are not known to be the latest commits, so a training image may hold a sealed fix.`,
  ].filter((line) => typeof line === "string");
}

/** The workspace's splits. If this command is the one that makes them, it says how they are sealed. */
export async function splitsFor(workspace: Workspace, choice: TaskChoice): Promise<Splits> {
  const isFirst = !findManifest(workspace.stateDir);
  const splits = await splitsOf(workspace, { ...choice, onNote: say });
  const manifest = isFirst && findManifest(workspace.stateDir);
  for (const line of manifest ? describeSealing(manifest, sharedRepositories(splits)) : []) say(line);
  return splits;
}
