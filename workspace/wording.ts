import { percent } from "../kernel/support/format.ts";
import type { Interval } from "../measure/stats/paired.ts";
import type { Evaluation, Finalist } from "./outcomes.ts";

export const WITHHELD = "There is no verdict: the two harnesses' unscored trials differ in number by more than chance";
export const UNMEASURED = "Unmeasured: the budget that is left is eval's, so the releases are what the search accepted";
/** Begins the title of merge's trial of a harness without an edit. Stored logs know those trials only by it. */
export const TAKE_BACK = "Take back the change to";

const FINDINGS = { better: "it is better", worse: "it is worse", "not shown": "no difference in pass rate is shown" };

/** What an evaluation shows, in sentences. The terminal, the report and an export's notes all use these. */
export function claimsOf({ verdict, change, onTheseTasks, cheaper, transfer, validation }: Evaluation): string[] {
  if (verdict === "withheld") return [`${WITHHELD}.`];
  const isShown = (onTheseTasks ?? change.passRate).low > 0 || (transfer?.share ?? 0) <= 0;
  return [
    onTheseTasks && `On these tasks ${FINDINGS[sideOf(onTheseTasks)]}: ${points(onTheseTasks)}.`,
    `On new tasks like them ${FINDINGS[verdict]}: ${points(change.passRate)}.`,
    cheaper && `It is cheaper, at no clear loss: ${times(change.cost)} the cost.`,
    transfer &&
      `Of the ${signed(transfer.expected)} points that ${validation ? "it gained on validation" : "the gates' estimates of its edits add up to"}, ${shareOf(transfer.share)} ${isShown ? "transferred" : "may have transferred"}.`,
  ].filter((sentence) => typeof sentence === "string");
}

function shareOf(share: number): string {
  if (share <= 0) return "none";
  return share >= 1 ? "all" : `about ${percent(share)}`;
}

/** What an interval for a change in pass rate shows. */
export function sideOf({ low, high }: Interval): keyof typeof FINDINGS {
  if (low > 0) return "better";
  return high < 0 ? "worse" : "not shown";
}

/** Such as "loop, tools (the cost plan's)". */
export function contentsOf({ modules, plan }: Pick<Finalist, "modules" | "plan">): string {
  return `${modules.join(", ")}${plan ? ` (the ${plan} plan's)` : ""}`;
}

/** A difference of rates, such as "+4.2 points (-1.0 to +9.4)". */
export function points({ mean, low, high }: Interval): string {
  return `${signed(mean)} points (${signed(low)} to ${signed(high)})`;
}

/** A ratio, such as "0.85x (0.70 to 1.03)". */
export function times({ mean, low, high }: Interval): string {
  return `${mean.toFixed(2)}x (${low.toFixed(2)} to ${high.toFixed(2)})`;
}

export function signed(share: number): string {
  return `${share < -0.0005 ? "-" : "+"}${Math.abs(100 * share).toFixed(1)}`;
}

/** What must stand beside a score, such as " (simulated)". */
export function labels({ simulated, synthesizedTests }: { simulated: boolean; synthesizedTests: boolean }): string {
  const all = [simulated && "simulated", synthesizedTests && "scored by synthesized tests"].filter(Boolean);
  return all.length > 0 ? ` (${all.join("; ")})` : "";
}
