import type { Verdict } from "../../gates/verdict.ts";
import type { Edit } from "../../kernel/harness/harness.ts";
import { counted } from "../../kernel/support/format.ts";
import { type EditEvent, editEventSchema, eventHead } from "../../workspace/log.ts";
import { logEvent, type Setting } from "../../workspace/setting.ts";

/** What a verdict does to a branch. */
export interface Commit {
  branch: string;
  change: Edit;
  trailer?: string;
}

/** Logs a verdict that is no longer pending, after making its commit if it has one. Recording it again changes nothing. */
export async function recordVerdict(
  setting: Setting,
  verdict: Verdict & Pick<EditEvent, "diff" | "round" | "finding">,
  commit?: Commit,
): Promise<EditEvent> {
  const { id, decision, author, module = "integration" } = verdict;
  // More evidence can bring an edit to the same decision again, which is then another event.
  const { evidence } = verdict;
  // Evidence on other edits alone can prune one, or accept it again.
  const odds = evidence && ["accepted", "pruned"].includes(decision) ? ` at ${evidence.chanceOfGain.toFixed(4)}` : "";
  const basis = evidence ? ` on ${counted(evidence.pairs, "pair")}${odds}` : "";
  // Parsing drops what the log does not keep, such as the edit's source.
  const event = editEventSchema.parse({
    ...eventHead(setting.lab, `${id} ${decision}${basis}`),
    ...verdict,
    type: "edit",
    module,
    proposer: author,
    verdict: decision,
  });
  if (commit && Object.keys(commit.change).length > 0) {
    const { repository } = setting.workspace;
    const mark = `${editTrailer(id, decision)}${basis}`;
    const message = commitMessage(event, [mark, commit.trailer ?? ""]);
    event.commit =
      (await repository.findCommit(commit.branch, mark)) ??
      (await repository.commit(commit.branch, commit.change, message));
  }
  logEvent(setting, event);
  return event;
}

/** Marks the commit of a verdict. */
export function editTrailer(id: string, decision: Verdict["decision"]): string {
  return `Edit: ${id} ${decision}`;
}

function commitMessage(event: EditEvent, trailers: readonly string[]): string {
  const { title, rationale, verdict, gates, proposer, simulated } = event;
  const evidence = gates.map(({ gate, reasons }) => `${gate}: ${reasons.join("\n  ")}`);
  const caveat = "Selection inflates these estimates; only eval claims a gain.";
  return [
    `${verdict === "pruned" ? "Prune: " : ""}${title}`.replace(/\s+/g, " "),
    rationale,
    evidence.join("\n"),
    simulated ? `Simulated. ${caveat}` : caveat,
    [`Proposer: ${proposer}`, ...trailers].join("\n"),
  ]
    .filter(Boolean)
    .join("\n\n")
    .replace(/(?!\n)\p{Cc}/gu, " ")
    .trim();
}
