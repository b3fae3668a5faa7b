import { matchingLine } from "../trace/trace.ts";
import type { Detector, Rollout, Turn } from "./detector.ts";
import { sightingOf, streaks } from "./rollout.ts";
import { effectsOf } from "./shell.ts";

const GIVES_UP =
  /\b(?:I|we) (?:cannot|can't|could not|couldn't|(?:was|am|were|are) unable to) (?:get|complete|finish|solve|fix|make)\b|\bgiv(?:e|ing) up\b/i;
const REFUSALS = 4;

export const COMPLETION_DETECTORS: Detector[] = [
  {
    symptom: "unverified-claim",
    hook: "doneClaim",
    summary: "The agent claims to be done without checking its last change",
    advice: "Refuse a claim until something was run or read after the last change.",
    find(rollout) {
      const claim = finalClaim(rollout);
      if (!claim || isEarly(claim)) return [];
      const checked = claim.work.findLast((turn) => effectsOf(turn.calls).length > 0);
      return checked && effectsOf(checked.calls).at(-1) === "change" ? [sightingOf(claim.turn)] : [];
    },
  },
  {
    symptom: "early-claim",
    hook: "doneClaim",
    summary: "A claim of done stands though the work is plainly unfinished",
    advice: "Refuse a claim after a failed or running command or before any work, and say what is left.",
    find(rollout) {
      const claim = finalClaim(rollout);
      return claim && isEarly(claim) && !claim.admission ? [sightingOf(claim.turn)] : [];
    },
  },
  {
    symptom: "rut",
    hook: "doneClaim",
    summary: "Claims of done are refused again and again, with no work between",
    advice: "Say what is missing when refusing a claim, and cap the refusals.",
    waste: "on claims of done that keep being refused",
    find: ({ turns }) =>
      streaks(turns, ({ only }) => only === "claim")
        .flatMap((streak) => streak.slice(REFUSALS))
        .map((turn) => ({ ...sightingOf(turn), suspects: turn.fired })),
  },
];

interface Claim {
  turn: Turn;
  /** The turns up to the claim, less those that did nothing. */
  work: Turn[];
  /** The line in which the agent says that it has not finished. */
  admission?: string;
}

/** The claim that ended the rollout. Agents with no tool for it end on a reply that calls nothing. */
export function finalClaim({ turns, ending }: Rollout): Claim | undefined {
  const last = turns.at(-1);
  if (!last || (ending && ending.type !== "claim") || last.malformed !== undefined) return undefined;
  if (last.calls.length > 0 && !last.calls.some(({ kind }) => kind === "claim")) return undefined;
  const confirmations = turns.slice(turns.findLastIndex(({ only }) => only !== "claim") + 1);
  const work = turns.filter(
    ({ only, calls, malformed }) => only !== "claim" && calls.length > 0 && malformed === undefined,
  );
  const turn = confirmations[0] ?? last;
  return { turn, work, admission: matchingLine(turn.message, GIVES_UP) };
}

export function isEarly({ work, admission }: Claim): boolean {
  const last = work.at(-1);
  if (!last || admission) return true;
  if (last.running || (last.error !== undefined && effectsOf(last.calls).at(-1) !== "look")) return true;
  return work.every(({ calls }) => effectsOf(calls).every((effect) => effect === "look"));
}
