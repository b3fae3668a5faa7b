import { describeDecision } from "../../gates/benefit/describe.ts";
import type { Decision } from "../../gates/benefit/gate.ts";
import type { Reason } from "../../measure/decide/evidence.ts";
import { DOUBLING_PRICE } from "../../measure/decide/policy.ts";
import { WELL_TESTED } from "../../measure/decide/verdicts.ts";
import type { EditEvent } from "../../workspace/log.ts";
import type { Idea } from "./idea.ts";

export interface Tried extends Idea, Pick<EditEvent, "id" | "gates" | "evidence"> {
  verdict: "accepted" | "rejected" | "undecided";
  /** Whether every trial that it was replayed on stayed the same. */
  identical: boolean;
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
  if (reason === "lopsided") return gated;
  if (verdict !== "accepted") {
    const isHarmless = idea.kind === "duplicate" && !HARMS.includes(reason) && evidence.pairs > 0;
    if (isHarmless) return ruled(gated, "accepted", "it shrinks the code, and no loss was seen");
    const why = idea.kind === "removal" && !HARMS.includes(reason) && reasonToDrop(decision);
    if (why) return ruled(gated, "accepted", why);
    return { ...gated, verdict: verdict === "rejected" ? verdict : "undecided" };
  }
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

/** A piece that was well tested must have shown something, and must pay for what it surely costs. */
function reasonToDrop({ reason, evidence: { pairs, passRate, cost } }: Decision): string | undefined {
  if (!passRate || pairs < WELL_TESTED) return undefined;
  const saving = cost && cost.high < 0 ? -DOUBLING_PRICE * Math.log2(1 + cost.high) : 0;
  if (saving > 0 && passRate.mean + saving > 0) return "it saves more than the piece was seen to earn";
  return reason === "useless" && passRate.mean >= 0 ? "it was well tested, and no loss was seen" : undefined;
}
