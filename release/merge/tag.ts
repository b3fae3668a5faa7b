import { editBetween, type Harness } from "../../kernel/harness/harness.ts";
import { percent } from "../../kernel/support/format.ts";
import { readLog } from "../../workspace/log.ts";
import type { Finalist, Release, ReleaseName } from "../../workspace/outcomes.ts";
import { points, times, UNMEASURED } from "../../workspace/wording.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import type { Branches } from "../integrate/branches.ts";
import { type Contender, changedModules } from "./contenders.ts";

export interface Choice extends Contender {
  name: ReleaseName;
  /** Left out if it was not measured. */
  figures?: Pick<Finalist, "score" | "change">;
}

/** Commits each choice as a merge of its branches, and gives it the tag of its version. `labels` stands beside any score. */
export async function tagReleases(
  workspace: Workspace,
  branches: Branches,
  choices: readonly Choice[],
  labels: string,
): Promise<Release[]> {
  const { repository } = workspace;
  const version = 1 + readLog(workspace).filter((event) => event.type === "merge" && event.releases.length > 0).length;
  const commits = new Map<Harness["hash"], string>();
  const releases: Release[] = [];
  for (const { name, harness, from, figures } of choices) {
    const modules = changedModules(branches.base, harness);
    const evidence = figures
      ? `On validation${labels} it passed ${percent(figures.score.passRate)}: ${points(figures.change.passRate)} against the base, at ${times(figures.change.cost)} the cost.\n\nSelection inflates these estimates; only eval claims a gain.`
      : `${UNMEASURED}.`;
    const heads = from ? [from.head] : modules.flatMap((module) => branches.heads.get(module) ?? []);
    const commit =
      commits.get(harness.hash) ??
      (await repository.commitOn(
        [branches.baseCommit, ...heads],
        editBetween(branches.base, harness),
        `Merge ${modules.join(", ")} into a release\n\n${evidence}`,
      ));
    commits.set(harness.hash, commit);
    const tag = `v${version}-${name}`;
    await repository.tag(tag, commit);
    releases.push({ name, tag, commit, harness: harness.hash, modules, plan: from?.plan, ...figures });
  }
  return releases;
}
