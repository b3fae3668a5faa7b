import type { Manifest, SharedRepository } from "../corpus/split/manifest.ts";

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
