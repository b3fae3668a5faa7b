import { printOf, similarity } from "../trace/print.ts";

import type { Detector, Turn } from "./detector.ts";
import { matchingLine, sightingOf } from "./rollout.ts";
import { effectsOf } from "./shell.ts";

const CUT_MARK =
  /\d+ (?:interior )?(?:bytes|characters|chars|lines|tokens) (?:omitted|truncated|elided)|omitted \d+ of \d+ lines|Observation truncated|[oO]utput truncated|<response clipped>|<elided_chars>|\.\.\.\(truncated\)|\[truncated/;
const CUT_WORDS = ["omitted", "truncated", "elided", "clipped"];
const ACKNOWLEDGES =
  /error|fail|not (?:found|exist|install|availab|work|right)|n't|\bno\b|miss|issue|problem|wrong|\bfix|correct|again|instead|crash|\bbug|need|unavailab|differen|debug|denied|killed/i;
/** No harness that caps its output shows this much. */
const FLOOD_CHARACTERS = 32_000;
/** Shorter output is hardly ever cut, and trimming white space hides a few bytes. */
const CUT_CHARACTERS = 1000;
const TRIMMED_BYTES = 100;

export const OBSERVATION_DETECTORS: Detector[] = [
  {
    symptom: "output-cut",
    hook: "afterTool",
    summary: "Output is cut before the model sees it",
    advice: "Keep the lines that matter, save the whole output to a file, and say where it is.",
    find: ({ turns }) =>
      turns.flatMap((turn) => {
        const quote = cutMarkOf(turn);
        return quote === undefined ? [] : { step: turn.id, quote, suspects: turn.fired };
      }),
  },
  {
    symptom: "output-flood",
    hook: "afterTool",
    alsoAt: "beforeModel",
    summary: "One output floods the context",
    advice: "Cap the output, and fold lines that repeat.",
    find: ({ turns }) => turns.filter((turn) => turn.output.length > FLOOD_CHARACTERS).map(sightingOf),
  },
  {
    symptom: "ignored-error",
    hook: "afterTool",
    alsoAt: "stepEnd",
    summary: "A command fails and the agent goes on as if it had worked",
    advice: "Make a failure stand out: show the exit code and repeat the error at the end of the output.",
    find: ({ turns }) =>
      turns.flatMap((turn, index) =>
        turn.error !== undefined && isIgnored(turn, turns.slice(index + 1, index + 7))
          ? { step: turn.id, quote: turn.error }
          : [],
      ),
  },
];

function cutMarkOf(turn: Turn): string | undefined {
  const { output, hiddenBytes } = turn;
  if (hiddenBytes > TRIMMED_BYTES) return matchingLine(output, CUT_MARK) ?? sightingOf(turn).quote;
  if (output.length < CUT_CHARACTERS || !CUT_WORDS.some((word) => output.includes(word))) return undefined;
  return matchingLine(output, CUT_MARK);
}

/** A failed look is an answer, not a failure. Looking into an error, or trying again, is a response to it. */
function isIgnored(turn: Turn, later: readonly Turn[]): boolean {
  const next = later.find(({ only, malformed }) => only !== "wait" && malformed === undefined);
  if (!next || turn.only || turn.malformed !== undefined || ACKNOWLEDGES.test(next.message + next.reasoning))
    return false;
  const last = effectsOf(turn.calls).at(-1);
  if (last === "look" || next.only === "claim" || effectsOf(next.calls)[0] === "look") return false;
  const print = printOf(turn.action);
  return !later.some(({ action }) => similarity(print, printOf(action)) > 0.6);
}
