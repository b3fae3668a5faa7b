import { unique } from "../../kernel/support/collections.ts";
import { MODULES } from "../../modules/contract.ts";
import type { EvalEvent, LogEvent } from "../../workspace/log.ts";
import type { Repository } from "../../workspace/repository.ts";
import { STARTING_HARNESS } from "./wording.ts";

export interface ReportedEvaluation extends EvalEvent {
  /** The release that was measured, if a merge made it from the same base. */
  tag?: string;
  /** True if the harness came from a folder, and not from this workspace's history. */
  isFolder: boolean;
  /** What to call the two harnesses in a sentence. */
  called: Record<"release" | "base", string>;
  /** What the tasks' names say that they are, such as `humaneval`. Left out for the workspace's own. */
  benchmark?: string;
}

export async function evaluationsOf(
  events: readonly LogEvent[],
  repository: Repository,
): Promise<ReportedEvaluation[]> {
  const merges = events.filter((event) => event.type === "merge");
  const tagIn = (made: typeof merges, { name, harness }: EvalEvent["release"]): string | undefined => {
    const same = made.flatMap(({ releases }) => releases).filter((release) => release.harness === harness);
    return (same.findLast((release) => [release.name, release.tag].includes(name)) ?? same.at(-1))?.tag;
  };
  const describe = async (side: EvalEvent["release"], at: string): Promise<{ called: string; isFolder: boolean }> => {
    const { name } = side;
    const tag = tagIn(
      merges.filter((merge) => merge.at <= at),
      side,
    );
    if (tag) return { called: `release ${tag}`, isFolder: false };
    if (name === "base") return { called: STARTING_HARNESS, isFolder: false };
    if (MODULES.some((module) => module === name)) return { called: `the ${name} branch`, isFolder: false };
    if (await repository.resolve(name)) return { called: `harness ${name}`, isFolder: false };
    return { called: `the harness in ${shortPath(name)}`, isFolder: true };
  };
  const evaluations: ReportedEvaluation[] = [];
  for (const evaluation of events.filter((event) => event.type === "eval")) {
    const release = await describe(evaluation.release, evaluation.at);
    const base = await describe(evaluation.base, evaluation.at);
    evaluations.push({
      ...evaluation,
      tag: tagIn(
        merges.filter((merge) => merge.base.harness === evaluation.base.harness),
        evaluation.release,
      ),
      isFolder: release.isFolder,
      called: { release: release.called, base: base.called },
      benchmark: evaluation.sealed ? undefined : benchmarkOf(evaluation),
    });
  }
  return evaluations;
}

/** A folder by its last two parts, which say enough of it and little of the machine. */
export function shortPath(name: string): string {
  return name.split(/[\\/]/).filter(Boolean).slice(-2).join("/");
}

/** The log does not keep the tasks' folder, but a benchmark's tasks are mostly named `NAME/task` or `NAME-12`. */
function benchmarkOf({ byFamily }: EvalEvent): string | undefined {
  const [name, ...others] = unique(byFamily.map(({ family }) => /^(.+?)(\/.+|[-_]\d+)$/.exec(family)?.[1]));
  return others.length === 0 ? name : undefined;
}
