import { unique } from "../../kernel/support/collections.ts";
import type { Task } from "../../kernel/task/task.ts";
import type { Exclusion, Manifest } from "../manifest.ts";
import type { Alike } from "../screen/duplicates.ts";
import type { Family } from "./deal.ts";
import { kinGroups } from "./families.ts";
import { minedTest, type SplitOptions, splitFamilies } from "./split.ts";

/**
 * Adds to a split. `tasks` are its own, as `loadSplits` gives them, and the new ones. No earlier task changes its split
 * or its family: a new one joins those that it is like, and is left out if they lie in different splits.
 */
export function addToSplit(
  earlier: Manifest,
  tasks: readonly Task[],
  options: Omit<SplitOptions, "earlier"> & { alike: readonly Alike[] },
): Manifest {
  const entries = new Map(earlier.tasks.map((entry) => [entry.name, entry]));
  const isMined = minedTest(options.alreadyMined ?? new Set());
  const families = new Map<string, Family>();
  const excluded: Exclusion[] = [];
  const enrol = (task: Task, family: Omit<Family, "members">): void => {
    const members = families.get(family.name)?.members ?? [];
    families.set(family.name, { ...family, members: [...members, { ...task, family: family.name }] });
  };

  for (const group of kinGroups(tasks, options.alike)) {
    const kin = group.flatMap(({ name }) => entries.get(name) ?? []);
    const fresh = group.filter(({ name }) => !entries.has(name));
    const reason = conflictIn(kin, fresh.some(isMined));
    for (const task of group) {
      const entry = entries.get(task.name);
      const name = (entry ?? kin[0])?.family ?? (fresh.map(({ family }) => family).sort()[0] as string);
      if (reason && !entry) excluded.push({ name: task.name, stage: "screen", reason });
      else enrol(task, { name, mined: group.some(isMined), earlier: (entry ?? kin[0])?.split });
    }
  }
  const dealt = splitFamilies([...families.values()], { ...options, earlier });
  return {
    ...earlier,
    tasks: dealt.tasks.map((entry) => entries.get(entry.name) ?? entry),
    excluded: [...earlier.excluded, ...excluded, ...dealt.excluded],
    // The new tasks have met no benchmark and no validation.
    screenedAgainst: [],
    unvalidated:
      earlier.unvalidated === undefined ? undefined : earlier.unvalidated + dealt.tasks.length - entries.size,
  };
}

function conflictIn(kin: Manifest["tasks"], isMined: boolean): string | undefined {
  const splits = unique(kin.map(({ split }) => split));
  const likes = splits.map((split) => `${kin.find((entry) => entry.split === split)?.name} in ${split}`).join(" and ");
  if (splits.length > 1) return `it is like ${likes}`;
  return isMined && splits.some((split) => split !== "train")
    ? `it is like a mined task, and like ${likes}`
    : undefined;
}
