import { coarseVerdict, describeDecision } from "../../gates/benefit/describe.ts";
import type { Decision } from "../../gates/benefit/gate.ts";
import { editBetween, type Harness } from "../../kernel/harness/harness.ts";
import { type EditEvent, editEventSchema, eventHead } from "../../workspace/log.ts";
import { logEvent, type Setting } from "../../workspace/setting.ts";
import type { Candidate } from "./state.ts";

/** Where a verdict is recorded. Recording the same one again changes nothing. */
export interface Destination {
  module: EditEvent["module"];
  branch: string;
  trailer?: string;
}

/** Logs an edit that was stopped or set aside before the benefit gate. */
export function recordEarlyVerdict(setting: Setting, module: Destination["module"], candidate: Candidate): EditEvent {
  const event = eventOf(setting, module, candidate, candidate.verdict === "undecided" ? "undecided" : "rejected");
  logEvent(setting, event);
  return event;
}

/** Logs the benefit gate's decision, and commits what it does to `before`. Gives the candidate with its verdict. */
export async function recordDecision(
  setting: Setting,
  { module, branch, trailer }: Destination,
  candidate: Candidate,
  decision: Decision,
  before: Harness,
): Promise<{ candidate: Candidate; event: EditEvent }> {
  const { verdict, evidence } = decision;
  const benefit = { gate: "benefit" as const, passed: verdict === "accepted", reasons: describeDecision(decision) };
  const gates = [...candidate.gates.filter(({ gate }) => gate !== "benefit"), benefit];
  const decided = { ...candidate, gates, verdict, reasons: [coarseVerdict(decision)] };
  const event: EditEvent = { ...eventOf(setting, module, decided, verdict), evidence };
  if (decision.harness.hash !== before.hash) {
    const { repository } = setting.workspace;
    const mark = `Edit: ${event.key}`;
    const message = commitMessage(event, [mark, trailer ?? ""]);
    event.commit =
      (await repository.findCommit(branch, mark)) ??
      (await repository.commit(branch, editBetween(before, decision.harness), message));
  }
  logEvent(setting, event);
  return { candidate: decided, event };
}

function eventOf(
  { lab }: Setting,
  module: EditEvent["module"],
  candidate: Candidate,
  verdict: EditEvent["verdict"],
): EditEvent {
  // Parsing drops what only the search needs, such as the edit's source.
  return editEventSchema.parse({
    ...eventHead(lab, `${candidate.id} ${verdict}`),
    ...candidate,
    type: "edit",
    module,
    verdict,
  });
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
