import { describeDecision } from "../../../gates/benefit/describe.ts";
import type { Decision } from "../../../gates/benefit/gate.ts";
import type { Reason } from "../../../measure/decide/evidence.ts";
import type { EditEvent } from "../../workspace/log.ts";
import type { Idea } from "./idea.ts";

export interface Tried extends Idea, Pick<EditEvent, "id" | "gates" | "evidence"> {
  verdict: "accepted" | "rejected" | "undecided";
}

/** What is in the merged harness has earned its place once, so even odds are not enough to change it. */
const CONVINCING = 0.7;
const HARMS: readonly Reason[] = ["hurts", "costly", "breaks", "drifts"];

/** The benefit gate's last word on an idea. Less code needs no gain, only a fair test that shows no loss. */
export function weighed(idea: Tried, decisions: readonly Decision[]): Tried {
  const decision = decisions.findLast(({ id }) => id === idea.id);
  if (!decision) return ruled(idea, "undecided", "the budget ran out");
  const { verdict, reason, evidence } = decision;
  const benefit = { gate: "benefit" as const, passed: verdict === "accepted", reasons: describeDecision(decision) };
  const gated = { ...idea, evidence, gates: [...idea.gates, benefit] };
  if (verdict !== "accepted") {
    const isHarmless = idea.kind === "duplicate" && !HARMS.includes(reason) && evidence.pairs > 0;
    const isIdle = idea.kind === "removal" && reason === "useless" && (evidence.passRate?.mean ?? -1) >= 0;
    if (isHarmless || isIdle) return ruled(gated, "accepted", "it shrinks the code, and no loss was seen");
    return { ...gated, verdict: verdict === "rejected" ? verdict : "undecided" };
  }
  // The wider replay that came before the gate found trials that this removal changes.
  if (idea.kind === "removal" && reason === "simpler") return ruled(gated, "undecided", "it changes other trials");
  const isWeak = idea.kind !== "duplicate" && reason === "helps" && evidence.chanceOfGain < CONVINCING;
  return isWeak ? ruled(gated, "undecided", "not enough evidence to change the merged harness") : { ...gated, verdict };
}

/** The idea with a verdict in the place of the benefit gate's, whose figures stay. */
export function ruled(idea: Tried, verdict: Tried["verdict"], why: string): Tried {
  const [, ...figures] = idea.gates.find(({ gate }) => gate === "benefit")?.reasons ?? [];
  const benefit = {
    gate: "benefit" as const,
    passed: verdict === "accepted",
    reasons: [`${verdict}: ${why}`, ...figures],
  };
  return { ...idea, verdict, gates: [...idea.gates.filter(({ gate }) => gate !== "benefit"), benefit] };
}
