import { finalClaim, isEarly } from "./completion.ts";
import type { Detector, Sighting, Turn } from "./detector.ts";
import { sightingOf } from "./rollout.ts";

const STEPS_AFTER = 5;
/** A prompt only shrinks this much when history is dropped. */
const SHRUNK = 0.6;
const LONG_PROMPT_TOKENS = 4000;

export const CONTEXT_DETECTORS: Detector[] = [
  {
    symptom: "context-loss",
    hook: "beforeModel",
    summary: "After the history is shortened, the agent does earlier steps again",
    advice: "Shorten later, and keep the task, exact values and the latest steps.",
    waste: "doing again what a shortened history left out",
    find: ({ turns }) => redone(turns),
  },
  {
    symptom: "context-loss",
    hook: "beforeModel",
    summary: "Soon after the history is shortened, the agent drops its unfinished work",
    advice: "Keep the task and what is left to do when shortening the history.",
    find(rollout) {
      const claim = finalClaim(rollout);
      const follows =
        claim && rewrittenNear(rollout.turns, rollout.turns.indexOf(claim.turn) - STEPS_AFTER + 1, STEPS_AFTER);
      return follows && isEarly(claim) ? [{ ...sightingOf(claim.turn), suspects: claim.turn.fired }] : [];
    },
  },
  {
    symptom: "context-loss",
    hook: "beforeModel",
    summary: "The history is shortened in the middle of the work",
    advice: "Shorten later, and keep the task, exact values and the latest steps.",
    find: ({ turns }) =>
      turns.flatMap((turn, index) =>
        followsRewrite(turns, index) ? { ...sightingOf(turn), suspects: turn.fired } : [],
      ),
  },
];

function redone(turns: readonly Turn[]): Sighting[] {
  const sightings: Sighting[] = [];
  let rewritten = -1;
  for (const [index, turn] of turns.entries()) {
    if (followsRewrite(turns, index)) rewritten = index;
    if (rewritten < 0 || index - rewritten >= STEPS_AFTER || turn.only || turn.calls.length === 0) continue;
    const again = turns
      .slice(0, rewritten)
      .some(({ action, output }) => action === turn.action && output === turn.output);
    if (again) sightings.push({ ...sightingOf(turn), suspects: turns[rewritten]?.fired });
  }
  return sightings;
}

/** Whether the history was shortened before any of `count` turns from `first` on. */
export function rewrittenNear(turns: readonly Turn[], first: number, count: number): boolean {
  return Array.from({ length: count }, (_, offset) => followsRewrite(turns, first + offset)).includes(true);
}

function followsRewrite(turns: readonly Turn[], index: number): boolean {
  const [before, turn] = [turns[index - 1], turns[index]];
  if (!before || !turn) return false;
  if (before.replies.some((reply) => reply.rewrite)) return true;
  // One large count among small ones is a side call that was billed to its step, so two steps back must be large too.
  const earlier = Math.min(before.promptTokens ?? 0, turns[index - 2]?.promptTokens ?? 0);
  return earlier >= LONG_PROMPT_TOKENS && (turn.promptTokens || earlier) < SHRUNK * earlier;
}
