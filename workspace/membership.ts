import { type Manifest, SPLITS, type Split } from "../corpus/manifest.ts";
import { taskKey } from "../mining/store/summary.ts";

export interface Membership {
  split: Split;
  family: string;
}

/**
 * By `taskKey`, the split whose rules hold for a task's trials. Another tool may have run the task under its folder's
 * name, and one that the mix left out shows as much as the rest of its family. Of two with one key, the more sealed counts.
 */
export function membershipsOf(manifest: Manifest | undefined): Map<string, Membership> {
  const tasks = SPLITS.flatMap((split) => manifest?.tasks.filter((task) => task.split === split) ?? []);
  const byFamily = new Map(tasks.map((task) => [task.family, task]));
  const siblings = (manifest?.excluded ?? []).flatMap(({ name, family }) => {
    const member = family === undefined ? undefined : byFamily.get(family);
    return member ? { ...member, name } : [];
  });
  const named = SPLITS.flatMap((split) => [...tasks, ...siblings].filter((task) => task.split === split));
  const byFolder = tasks.map((task) => ({ ...task, name: task.dir }));
  return new Map([...byFolder, ...named].map(({ name, split, family }) => [taskKey(name), { split, family }]));
}
