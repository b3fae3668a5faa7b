import { parsePatch } from "diff";
import { type Search, searchesFor } from "../../evolve/search/state.ts";
import { editBetween } from "../../kernel/harness/harness.ts";
import { MODULES } from "../../modules/contract.ts";
import type { EditEvent, LogEvent, MergeEvent } from "../../workspace/log.ts";
import type { Repository } from "../../workspace/repository.ts";
import { TAKE_BACK } from "../../workspace/wording.ts";
import type { Workspace } from "../../workspace/workspace.ts";

export interface ReportedEdit
  extends Pick<
      EditEvent,
      | "id"
      | "module"
      | "round"
      | "proposer"
      | "title"
      | "rationale"
      | "finding"
      | "diff"
      | "gates"
      | "evidence"
      | "commit"
    >,
    Partial<Pick<EditEvent, "at" | "spent" | "simulated">> {
  /** What has become of it. A `pending` edit has no `at` or `spent`. A `dropped` one was accepted, and left out by merge. */
  verdict: EditEvent["verdict"] | "pending" | "dropped";
  why: string;
  /** The tags of the releases that hold it. */
  releases: string[];
  /** What merge measured when it tried the harness without this edit. */
  without?: EditEvent["evidence"];
}

/** Each edit as it stands, in the order in which the edits were first decided, and then those under test. */
export async function editsOf(workspace: Workspace, events: readonly LogEvent[]): Promise<ReportedEdit[]> {
  const logged = events.filter((event) => event.type === "edit");
  const isRetest = ({ module, title }: EditEvent): boolean => module === "integration" && title.startsWith(TAKE_BACK);
  const all = [...logged.filter((edit) => !isRetest(edit)), ...searchesFor(workspace, MODULES).flatMap(pendingIn)];
  const latest = new Map(all.map((edit) => [edit.id, edit]));
  const edits = [...latest.values()].map((edit): ReportedEdit => ({ ...edit, why: whyOf(edit), releases: [] }));
  const accepted = edits.filter(({ verdict }) => verdict === "accepted");
  const acceptedBy = (time: string): ReportedEdit[] => accepted.filter(({ at = "" }) => at <= time);

  for (const retest of logged.filter(isRetest)) {
    const paths = pathsOf(retest);
    for (const edit of acceptedBy(retest.at)) if (touches(edit, paths)) edit.without = retest.evidence;
  }
  const leftOut = new Map<ReportedEdit, string>();
  for (const merge of events.filter((event) => event.type === "merge")) {
    for (const [edit, tags] of await releasesOf(acceptedBy(merge.at), merge, workspace.repository)) {
      edit.releases.push(...tags);
      if (edit.releases.length > 0) leftOut.delete(edit);
      else leftOut.set(edit, whyLeftOut(edit, merge));
    }
  }
  return edits.map((edit) => {
    const why = leftOut.get(edit);
    return why ? { ...edit, verdict: "dropped", why: `Accepted, and then left out by merge: ${why}.` } : edit;
  });
}

type Judged = Omit<ReportedEdit, "why" | "releases">;

function pendingIn({ verdicts }: Search): Judged[] {
  return verdicts
    .filter(({ decision }) => decision === "pending")
    .map(({ id, module = "integration" as const, round, author, title, rationale, finding, diff, gates, evidence }) => {
      return {
        id,
        module,
        round,
        proposer: author,
        title,
        rationale,
        finding,
        diff,
        gates,
        evidence,
        verdict: "pending",
      };
    });
}

/** The words of the gate that decided it. */
function whyOf({ verdict, gates }: Judged): string {
  const { gate, reasons = [] } = gates.at(-1) ?? {};
  if (verdict === "pending") return "It is being run with and without, and has no verdict yet.";
  if (gate !== "benefit") return gate ? `At the ${gate} gate: ${reasons[0] ?? "no reason was given."}` : "";
  return [reasons[0]?.replace(/^\w+: /, ""), reasons.find((reason) => reason.startsWith("chance of a gain"))]
    .flatMap((clause) => (clause ? `${clause.charAt(0).toUpperCase()}${clause.slice(1)}.` : []))
    .join(" ");
}

/** For each edit that was not yet in a merge's base, the tags of those of its releases that hold the edit's files. */
async function releasesOf(
  edits: readonly ReportedEdit[],
  { base, releases }: MergeEvent,
  repository: Repository,
): Promise<[ReportedEdit, string[]][]> {
  // The repository is the user's, who may have removed a release from it.
  for (const { commit } of [base, ...releases]) if (!(await repository.resolve(commit))) return [];
  const before = await repository.harnessAt(base.commit);
  const history = await repository.git().raw("rev-list", base.commit);
  const changes: { tag: string; paths: string[] }[] = [];
  for (const { tag, commit } of releases)
    changes.push({ tag, paths: Object.keys(editBetween(before, await repository.harnessAt(commit))) });
  return edits
    .filter(({ commit, releases }) => (commit ? !history.includes(commit) : releases.length === 0))
    .map((edit) => [edit, changes.filter(({ paths }) => touches(edit, paths)).map(({ tag }) => tag)]);
}

function whyLeftOut(edit: ReportedEdit, { dropped, conflicts, releases }: MergeEvent): string {
  const reason = dropped.find(({ paths }) => touches(edit, paths))?.reason;
  if (reason) return reason.replace(/^taken back, since it /, "without it, the harness ");
  const conflict = conflicts.find(({ paths }) => touches(edit, paths))?.resolution.replace(/\.$/, "");
  return conflict ?? (releases.length > 0 ? "no release holds its files" : "nothing was released");
}

function touches(edit: ReportedEdit, paths: readonly string[]): boolean {
  return pathsOf(edit).some((path) => paths.includes(path));
}

function pathsOf({ diff }: { diff: string }): string[] {
  return parsePatch(diff)
    .flatMap(({ oldFileName = "", newFileName = "" }) => [oldFileName, newFileName])
    .filter((name) => name !== "/dev/null")
    .map((name) => name.replace(/^[ab]\//, ""));
}
