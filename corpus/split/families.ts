import { groupBy, unique } from "../../kernel/support/collections.ts";
import { InputError } from "../../kernel/support/errors.ts";
import { declaredFamily } from "../../kernel/task/read.ts";
import type { Task } from "../../kernel/task/task.ts";
import type { Join } from "../manifest.ts";
import { type Alike, describesTask, findAlike, mergedGroups } from "../screen/duplicates.ts";
import { entryOf } from "../screen/entries.ts";
import { type ScreenOptions, screenTasks } from "../screen/screen.ts";

export interface LikenessOptions extends ScreenOptions {
  /** Hears that the default sentence model could not be loaded. Left out, that is a warning of the process. */
  onNote?(text: string): void;
}

export interface Likeness {
  alike: Alike[];
  /** False if a rewording may have been missed for want of a sentence model. */
  byMeaning: boolean;
}

/** Screens tasks against each other. Offline it goes on by words and files and says so, unless a model was named. */
export async function screenForSplit(tasks: readonly Task[], options: LikenessOptions = {}): Promise<Likeness> {
  const entries = tasks.map(entryOf);
  // Lorimer's own tasks declare their families, and a bare instruction has nothing to reword.
  const needsModel = tasks.some(
    ({ metadata, instruction }) => metadata.source !== "Lorimer" && describesTask(instruction),
  );
  const { sentenceModel, onNote = process.emitWarning } = options;
  if (sentenceModel === false || !(needsModel || sentenceModel))
    return { alike: findAlike(entries), byMeaning: !needsModel };
  try {
    return { alike: (await screenTasks(entries, [], options)).alike, byMeaning: true };
  } catch (error) {
    if (sentenceModel || !(error instanceof InputError)) throw error;
    onNote(`${error.message.split("\n")[0]} So tasks are compared by words and files, and rewordings are missed.`);
    return { alike: findAlike(entries), byMeaning: false };
  }
}

/** The tasks that must share a split: those of one family, however it is capitalized, and those that are alike. */
export function kinGroups(tasks: readonly Task[], alike: readonly Alike[]): Task[][] {
  const byName = new Map(tasks.map((task) => [task.name, task]));
  return mergedGroups(tasks, [
    ...groupBy(tasks, ({ family }) => family).values(),
    ...groupBy(tasks, (task) => declaredFamily(task.metadata)?.toLowerCase() ?? task).values(),
    ...alike.map(({ ids }) => ids.flatMap((id) => byName.get(id) ?? [])),
  ]);
}

/** Gives each task the first family name among its kin. With `alike` left out, words and files decide. */
export function joinFamilies(tasks: readonly Task[], alike: readonly Alike[] = findAlike(tasks.map(entryOf))): Task[] {
  return kinGroups(tasks, alike).flatMap((group) => {
    const family = group.map((task) => task.family).sort()[0] as string;
    return group.map((task) => ({ ...task, family }));
  });
}

/** The declared families that `joinFamilies` makes one, and why. */
export function joinsOf(tasks: readonly Task[], alike: readonly Alike[]): Join[] {
  const declared = new Map(tasks.map(({ name, metadata }) => [name, declaredFamily(metadata)]));
  const familiesOf = (names: readonly string[]): string[] => unique(names.flatMap((name) => declared.get(name) ?? []));
  return kinGroups(tasks, alike).flatMap((group) => {
    const names = new Set(group.map(({ name }) => name));
    const families = familiesOf([...names]).sort();
    if (families.length < 2) return [];
    const reasons = alike.flatMap(({ ids, why }) => {
      const [first, ...others] = ids.filter((id) => names.has(id));
      const other = others.find((id) => declared.get(id) !== declared.get(first ?? id));
      return other ? `${first} and ${other} have ${why}` : [];
    });
    return { families, why: reasons[0] ?? "their names differ only in case" };
  });
}
