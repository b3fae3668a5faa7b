import { groupBy } from "../../kernel/support/collections.ts";
import type { Ending } from "../../kernel/trial/trial.ts";
import { finalClaim } from "./completion.ts";
import type { Detector, Sighting, Turn } from "./detector.ts";
import { sightingAtEnd, sightingOf } from "./rollout.ts";

const WINDOW = 6;
const REPEATS = 2;
const PLEADS = /\b(?:sorry|apologi[sz]e|please|(?:could|can|would) you|unable to|I (?:cannot|can't|couldn't))\b/i;

export const LOOP_DETECTORS: Detector[] = [
  {
    symptom: "rut",
    hook: "stepEnd",
    summary: "The agent repeats a step and gets the same result",
    advice: "Notice the repeat, say so, and ask for a different approach.",
    waste: "repeating a step to the same result",
    find: ({ turns }) => ruts(turns, ({ error }) => error === undefined),
  },
  {
    symptom: "rut",
    hook: "stepEnd",
    summary: "The agent repeats a failing step unchanged",
    advice: "Notice the repeat, quote the error, and ask for a different command.",
    waste: "repeating a failing step",
    find: ({ turns }) => ruts(turns, ({ error }) => error !== undefined),
  },
  {
    symptom: "rut",
    hook: "stepEnd",
    summary: "One error keeps coming back while the agent tries different fixes",
    advice: "After the third time, have the model step back and question its diagnosis.",
    find({ turns }) {
      const failing = turns.filter(({ error, only, output }) => error !== undefined && !only && output.includes(error));
      const same = groupBy(failing, ({ error }) => error?.replace(/\d+/g, "")).values();
      const recurring = [...same].filter((group) => new Set(group.map(({ action }) => action)).size > REPEATS);
      return recurring
        .flatMap((group) => group.slice(REPEATS))
        .map(({ id, error = "" }) => ({ step: id, quote: error }));
    },
  },
  {
    symptom: "malformed-call",
    hook: "afterModel",
    summary: "After a reply that it cannot read, the harness gives up or does not say what was wrong",
    advice: "Tell the model why nothing ran, and let it try again.",
    find: ({ turns }) => turns.filter((turn, index) => isUnanswered(turn, turns[index + 1])).map(sightingOf),
  },
  {
    symptom: "malformed-call",
    hook: "afterModel",
    alsoAt: "parse",
    summary: "The agent answers in words, and calls nothing",
    advice: "Take such a reply as a claim of done, or answer it with the task and the very call to make.",
    waste: "on answers in words that call nothing",
    find: ({ turns }) => turns.filter(({ prose, message }) => prose && !PLEADS.test(message)).map(sightingOf),
  },
  {
    symptom: "malformed-call",
    hook: "afterModel",
    alsoAt: "beforeModel",
    summary: "The agent apologises or asks for help, and calls nothing",
    advice: "Drop such a reply from the history, say that nobody will answer, and restate the task.",
    waste: "on apologies and questions that nobody answers",
    find: ({ turns }) => turns.filter(({ prose, message }) => prose && PLEADS.test(message)).map(sightingOf),
  },
  {
    symptom: "early-claim",
    hook: "stepEnd",
    alsoAt: "doneClaim",
    summary: "The agent says that it is stuck, and gives up",
    advice: "Step in before it does: have it list what it tried, and choose another way.",
    find(rollout) {
      const claim = finalClaim(rollout);
      return claim?.admission ? [{ step: claim.turn.id, quote: claim.admission }] : [];
    },
  },
  {
    symptom: "other",
    hook: "stepEnd",
    summary: "The harness stops the rollout while the agent is still working",
    advice: "Stop later, or warn the model first.",
    find({ turns, ending }) {
      const last = turns.at(-1);
      // After one refused claim the agent has been sent back to work. After two in a row it has none left to do.
      const insists = turns.slice(-2).every(({ only }) => only === "claim");
      if (ending?.type !== "stop" || !last?.calls.length || last.malformed !== undefined || insists) return [];
      return [{ ...sightingOf(last), suspects: ending.mechanism ? [ending.mechanism] : [], grave: true }];
    },
  },
  {
    symptom: "out-of-time",
    hook: "stepEnd",
    alsoAt: "stepStart",
    summary: "The rollout runs out of time or steps",
    advice: "Tell the agent how much is left, and have it save a working result early.",
    find({ turns, ending }) {
      // An agent that has claimed to be done, or gone over to talking, had all the time that it wanted.
      const claimed = turns.some(({ calls }) => calls.some(({ kind }) => kind === "claim"));
      const grave = !claimed && !turns.slice(-3).some(({ prose }) => prose);
      return ranOut(ending) ? [{ ...sightingAtEnd(turns), grave }] : [];
    },
  },
];

export function ranOut(ending: Ending | undefined): boolean {
  return ending?.type === "timeout" || ending?.type === "step-limit";
}

/** A prompt that did not grow shows that the harness dropped the reply and asked again, which is an answer. */
function isUnanswered({ malformed, output, replies, promptTokens = 0 }: Turn, next: Turn | undefined): boolean {
  const retried = next?.promptTokens !== undefined && next.promptTokens <= promptTokens;
  return malformed !== undefined && output === "" && replies.length === 0 && !retried;
}

/** Words between two repeats neither break a rut nor use up the window. */
function ruts(turns: readonly Turn[], isOfKind: (turn: Turn) => boolean): Sighting[] {
  const acts = turns.filter(({ prose }) => !prose);
  return acts.filter((turn, index) => isOfKind(turn) && isRut(acts, index)).map(sightingOf);
}

function isRut(turns: readonly Turn[], index: number): boolean {
  const turn = turns[index];
  if (!turn || turn.only || turn.running || turn.malformed !== undefined) return false;
  if (!turn.calls.some((call) => call.kind !== "keys" && call.kind !== "wait")) return false;
  const earlier = turns.slice(Math.max(0, index - WINDOW), index);
  // Asking between waits whether a job has ended is polling.
  if (earlier.some(({ only }) => only === "wait")) return false;
  return earlier.filter((other) => other.action === turn.action && sameResult(other, turn)).length >= REPEATS;
}

/** A harness may append a note, and a failure may name a new process or time. */
function sameResult(a: Turn, b: Turn): boolean {
  if (a.error !== undefined || b.error !== undefined)
    return a.error?.replace(/\d+/g, "") === b.error?.replace(/\d+/g, "");
  return a.output.startsWith(b.output) || b.output.startsWith(a.output);
}
