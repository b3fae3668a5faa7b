import { parsePatch } from "diff";
import { editBetween } from "../../kernel/harness/harness.ts";
import type { EditEvent, EvalEvent, LogEvent } from "../../workspace/log.ts";
import type { Repository } from "../../workspace/repository.ts";

export interface ReportedEdit extends EditEvent {
  /** The tags of the releases that hold it. */
  releases: string[];
}

/** Each edit with its last verdict, in the order in which the edits were first decided. */
export async function editsOf(events: readonly LogEvent[], repository: Repository): Promise<ReportedEdit[]> {
  const latest = new Map(events.filter((event) => event.type === "edit").map((edit) => [edit.id, edit]));
  const edits = [...latest.values()].map((edit): ReportedEdit => ({ ...edit, releases: [] }));
  for (const { base, releases, at } of events.filter((event) => event.type === "merge")) {
    // The repository is the user's, who may have removed a release from it.
    if (!(await repository.resolve(base.commit))) continue;
    const [before, history] = [
      await repository.harnessAt(base.commit),
      await repository.git().raw("rev-list", base.commit),
    ];
    const fresh = edits.filter(
      (edit) => edit.verdict === "accepted" && edit.at <= at && !(edit.commit && history.includes(edit.commit)),
    );
    for (const { tag, commit } of releases) {
      if (!(await repository.resolve(commit))) continue;
      const changed = editBetween(before, await repository.harnessAt(commit));
      for (const edit of fresh) if (pathsOf(edit.diff).some((path) => path in changed)) edit.releases.push(tag);
    }
  }
  return edits;
}

/** The tag of the release that an evaluation measured, if a merge made it from the same base. */
export function tagOf(evaluation: EvalEvent, events: readonly LogEvent[]): string | undefined {
  const same = events
    .flatMap((event) =>
      event.type === "merge" && event.base.harness === evaluation.base.harness ? event.releases : [],
    )
    .filter(({ harness }) => harness === evaluation.release.harness);
  return (same.findLast(({ name, tag }) => [name, tag].includes(evaluation.release.name)) ?? same.at(-1))?.tag;
}

function pathsOf(diff: string): string[] {
  return parsePatch(diff).flatMap(({ oldFileName = "", newFileName = "" }) =>
    [oldFileName, newFileName].map((name) => name.replace(/^[ab]\//, "")),
  );
}
