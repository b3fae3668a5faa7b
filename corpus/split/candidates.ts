import { basename } from "node:path";
import { InputError } from "../../kernel/support/errors.ts";
import type { Progress } from "../../kernel/support/format.ts";
import { findTasks } from "../../kernel/task/read.ts";
import type { Task } from "../../kernel/task/task.ts";
import type { Benchmark, Exclusion, Join } from "../manifest.ts";
import { storedChoices } from "../review/decisions.ts";
import { entryOf } from "../screen/entries.ts";
import { rememberedScreen, screenWith } from "../screen/settings.ts";
import { storedAssessment } from "../validate/assessments.ts";
import { joinFamilies, joinsOf, type LikenessOptions, screenForSplit } from "./families.ts";

/** What validation, screening and review leave of a corpus. */
export interface Candidates {
  /** Near-duplicates have been joined into families. */
  tasks: Task[];
  excluded: Exclusion[];
  screenedAgainst: Benchmark[];
  /** How many of `tasks` validation has not seen as they are now. */
  unvalidated: number;
  joined?: Join[];
  byMeaning?: boolean;
}

export async function findCandidates(
  corpus: string,
  progress?: Progress,
  options: Pick<LikenessOptions, "sentenceModel" | "onNote"> = {},
): Promise<Candidates> {
  const { tasks, problems } = findTasks(corpus);
  if (tasks.length === 0) throw new InputError(problems[0]?.reason ?? `${corpus} holds no task.toml.`);
  const remembered = rememberedScreen(corpus);
  const sentenceModel = options.sentenceModel ?? remembered?.sentenceModel;
  const settings = remembered && { ...remembered, sentenceModel };
  const screening = settings && (await screenWith(settings, tasks.map(entryOf), progress));
  const flagged = new Map(screening?.flagged.map((overlap) => [overlap.task.id, overlap]));
  const choiceOf = storedChoices(corpus);

  function exclusionOf(task: Task): Exclusion | undefined {
    const { name } = task;
    const assessment = storedAssessment(corpus, task);
    if (assessment?.status === "rejected") return { name, stage: "validate", reason: assessment.reason ?? "rejected" };
    if (!task.hasTests) return { name, stage: "validate", reason: "it has no tests" };
    const overlap = flagged.get(name);
    const choice = choiceOf(entryOf(task), overlap);
    if (choice === "reject") return { name, stage: "review", reason: "rejected in review" };
    if (overlap && choice !== "accept") return { name, stage: "screen", reason: `it overlaps ${overlap.match.id}` };
    return undefined;
  }

  const exclusions = tasks.map(exclusionOf);
  const kept = tasks.filter((_, index) => !exclusions[index]);
  const unreadable = problems.map(
    ({ path, reason }): Exclusion => ({ name: basename(path), stage: "validate", reason }),
  );
  const { alike, byMeaning } = screening
    ? { alike: screening.alike, byMeaning: sentenceModel !== false }
    : await screenForSplit(kept, { ...options, progress });
  return {
    tasks: joinFamilies(kept, alike),
    joined: joinsOf(kept, alike),
    byMeaning,
    excluded: [...unreadable, ...exclusions.flatMap((exclusion) => exclusion ?? [])],
    screenedAgainst: screening?.benchmarks ?? [],
    unvalidated: kept.filter((task) => !storedAssessment(corpus, task)).length,
  };
}
