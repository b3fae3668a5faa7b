import { accessSync, constants } from "node:fs";
import { resolve } from "node:path";
import type { Progress } from "../../kernel/support/format.ts";
import type { FoundTasks } from "../../kernel/task/read.ts";
import type { Benchmark } from "../manifest.ts";
import { readEntries } from "../screen/entries.ts";
import type { Overlap } from "../screen/screen.ts";
import { rememberedScreen, rememberScreen, type ScreenSettings, screenWith } from "../screen/settings.ts";
import { type Choice, storedChoices } from "./decisions.ts";

interface Reported extends Pick<Overlap, "score" | "evidence"> {
  id: string;
  match: string;
  decision?: Choice;
}

export interface ScreenReport {
  tasks: number;
  benchmarks: Benchmark[];
  semantic: boolean;
  flagged: Reported[];
  doubtful: Reported[];
  /** Leaves out the groups that lie within one declared family. */
  duplicates: string[][];
  problems: FoundTasks["problems"];
  /** The benchmarks that `review` and `split` will use. Empty unless the path is a writable folder of tasks. */
  remembered: string[];
}

/** Screens what is at `path`. With no benchmark named, it takes those that the corpus remembers. */
export async function screenCorpus(
  path: string,
  options: Partial<ScreenSettings> & { forget?: boolean; progress?: Progress },
): Promise<ScreenReport> {
  const { entries, problems } = await readEntries(path);
  // State inside a single task's folder would change its hash.
  const isCorpus = entries.every(({ dir }) => dir && dir !== resolve(path));
  const earlier = isCorpus && !options.against && !options.forget ? rememberedScreen(path) : undefined;
  const {
    against = earlier?.against ?? [],
    sentenceModel = earlier?.sentenceModel,
    threshold = earlier?.threshold,
  } = options;
  const settings = { against, sentenceModel, threshold };
  const { flagged, doubtful, duplicates, benchmarks } = await screenWith(settings, entries, options.progress);
  const families = new Map(entries.map(({ id, metadata }) => [id, metadata.family]));
  const choiceOf = storedChoices(path);
  const reported = (overlap: Overlap): Reported => {
    const { task, match, score, evidence } = overlap;
    return { id: task.id, match: match.id, score, evidence, decision: choiceOf(task, overlap) };
  };
  return {
    tasks: entries.length,
    benchmarks,
    semantic: sentenceModel !== false,
    flagged: flagged.map(reported),
    doubtful: doubtful.map(reported),
    duplicates: duplicates.filter((ids) =>
      ids.some((id) => !families.get(id) || families.get(id) !== families.get(ids[0] ?? id)),
    ),
    problems,
    remembered: isCorpus && isWritable(path) ? rememberScreen(path, settings, options.forget ?? false) : [],
  };
}

function isWritable(dir: string): boolean {
  try {
    accessSync(dir, constants.W_OK);
    return true;
  } catch {
    return false;
  }
}
