import { basename } from "node:path/posix";
import { printOf, similarity } from "../trace/print.ts";
import { matchingLine } from "../trace/trace.ts";
import { forcesRewrite, rewrittenNear, swamps } from "./context.ts";
import type { Detector, Turn } from "./detector.ts";
import { shownTurns, sightingOf } from "./rollout.ts";
import { effectsOf } from "./shell.ts";

const CUT_MARK =
  /(?<!\d)\d+ (?:interior )?(?:bytes|characters|chars|lines|tokens) (?:omitted|truncated|elided)|omitted \d+ of \d+ lines|Observation truncated|[oO]utput truncated|<response clipped>|<elided_chars>|\.\.\.\(truncated\)|\[truncated/;
/** A quick test for the above. */
const CUT_WORDS = /omitted|truncated|elided|clipped/;
const ACKNOWLEDGES =
  /error|fail|not (?:found|exist|install|availab|work|right)|n't|\bno\b|miss|issue|problem|wrong|\bfix|correct|again|instead|crash|\bbug|need|unavailab|differen|debug|denied|killed/i;
/** No harness that caps its output shows this much. */
const FLOOD_CHARACTERS = 32_000;
const NARROWS = /\b(?:e?grep|rg|head|tail|sed -n|awk|less)\b/;
/** So few bytes are white space that was trimmed, or too little to matter. */
const TRIMMED_BYTES = 100;
const OUT_OF_MEMORY = /^Killed$|^\[\d+\][+-]? +Killed |Killed signal terminated|^\w*MemoryError\b|std::bad_alloc/m;
/** In a terminal, a `cat` with the next prompt right below it. */
const EMPTY_CAT = /[#$] cat ([\w./-]+)\n[^\s@]+@\S+[#$](?: |$)/;
/** What `ls -l` or `wc -c` prints before the name of a file that is not empty. */
const SIZED = /^(?:-\S+ +\d+ +\S+ +\S+ +[1-9].* |[1-9]\d* )(?:\S*\/)?$/;
/** How far back a job that writes a file is looked for. */
const JOB_TURNS = 100;

export const OBSERVATION_DETECTORS: Detector[] = [
  {
    symptom: "output-cut",
    hook: "afterTool",
    summary: "Output is cut, and the agent goes on without the rest",
    advice: "Keep the lines that matter, save the whole output to a file, and say where it is.",
    find: (rollout) =>
      shownTurns(rollout).flatMap((turn, index) => {
        const { turns } = rollout;
        const quote = cutMarkOf(turn);
        // Once the history is shortened, even what was shown is gone, and the cut no longer matters.
        return quote === undefined ||
          soughtRest(turn, turns.slice(index + 1, index + 4)) ||
          rewrittenNear(turns, index + 1, 2)
          ? []
          : { step: turn.id, quote, suspects: turn.fired };
      }),
  },
  {
    symptom: "output-flood",
    hook: "afterTool",
    alsoAt: "beforeModel",
    summary: "One output floods the context",
    advice: "Cap the output, and fold lines that repeat.",
    find: (rollout) =>
      shownTurns(rollout).flatMap((turn, index) =>
        turn.output.length > FLOOD_CHARACTERS || forcesRewrite(rollout.turns, index)
          ? { ...sightingOf(turn), grave: swamps(rollout.turns, index) }
          : [],
      ),
  },
  {
    symptom: "output-cut",
    hook: "afterTool",
    summary: "A file that is not empty prints as nothing",
    advice: "Keep a last line that has no newline when taking prompts and markers out of the output.",
    costsOnly: "a step or two",
    find: ({ turns }) =>
      turns.flatMap((turn, index) => {
        const path = turn.action.includes("cat ") ? EMPTY_CAT.exec(turn.output)?.[1] : undefined;
        return path && hadContent(path, turns, index) ? { step: turn.id, quote: `cat ${path}` } : [];
      }),
  },
  {
    symptom: "other",
    hook: "afterTool",
    alsoAt: "taskStart",
    summary: "A command is killed, most likely for lack of memory",
    advice: "Tell the agent the sandbox's memory limit, at the start and when a command is killed.",
    find: ({ turns }) =>
      turns.flatMap(({ id, output }, index) => {
        const quote = OUT_OF_MEMORY.test(output.slice(-400)) ? matchingLine(output, OUT_OF_MEMORY) : undefined;
        if (quote === undefined) return [];
        const byAgent = turns.slice(Math.max(0, index - 2), index + 1).some(({ action }) => /kill|reset/.test(action));
        return byAgent ? [] : { step: id, quote };
      }),
  },
  {
    symptom: "ignored-error",
    hook: "afterTool",
    summary: "A command fails, and what the model is shown does not say so",
    advice: "Show the exit code and the error text.",
    find: ({ turns }) =>
      turns.flatMap((turn, index) => {
        const { exitCode, output, hiddenBytes, fired } = turn;
        if (!exitCode || output.includes(String(exitCode)) || /error|fail/i.test(output)) return [];
        const grave = output === "" && hiddenBytes > 0 && !isRetried(turn, turns.slice(index + 1, index + 7));
        return { ...sightingOf(turn), suspects: fired.toReversed(), grave };
      }),
  },
  {
    symptom: "ignored-error",
    hook: "afterTool",
    alsoAt: "stepEnd",
    summary: "A command fails and the agent goes on as if it had worked",
    advice: "Make a failure stand out: show the exit code and repeat the error at the end of the output.",
    find: ({ turns }) =>
      turns.flatMap((turn, index) =>
        turn.error !== undefined &&
        turns[index - 1]?.action !== turn.action &&
        isIgnored(turn, turns.slice(index + 1, index + 7))
          ? { step: turn.id, quote: turn.error }
          : [],
      ),
  },
];

function cutMarkOf(turn: Turn): string | undefined {
  const { output, hiddenBytes } = turn;
  if (hiddenBytes > TRIMMED_BYTES) return matchingLine(output, CUT_MARK) ?? sightingOf(turn).quote;
  const mark = CUT_WORDS.test(output) ? matchingLine(output, CUT_MARK) : undefined;
  const lost = /(\d+) (?:interior )?(?:bytes|char\w+) (?:omitted|truncated|elided)/.exec(mark ?? "")?.[1];
  return Number(lost) <= TRIMMED_BYTES ? undefined : mark;
}

/** Whether the agent ran the command again through a filter, or searched a file that the cut output names. */
function soughtRest({ action, output }: Turn, later: readonly Turn[]): boolean {
  const [command] = action.split(/[|\n]/, 1) as [string];
  const edges = output.slice(-400) + matchingLine(output, CUT_MARK);
  const paths = `${command.slice(0, 400)} ${edges}`.match(/[\w.-]*\/[\w./-]*\w|\w+\.\w{2,4}\b/g) ?? [];
  return later.some(
    (next) =>
      NARROWS.test(next.action) &&
      next.action !== action &&
      [command, ...paths].some((name) => next.action.includes(name)),
  );
}

/** A failed look is an answer, not a failure. Looking into an error, or trying again, is a response to it. */
function isIgnored(turn: Turn, later: readonly Turn[]): boolean {
  const next = later.find(({ only, malformed }) => only !== "wait" && malformed === undefined);
  if (!next || turn.only || turn.malformed !== undefined || ACKNOWLEDGES.test(next.message + next.reasoning))
    return false;
  if (next.only === "claim" || next.calls.length === 0 || isRetried(turn, later)) return false;
  return effectsOf(turn.calls).at(-1) !== "look" && effectsOf(next.calls)[0] !== "look";
}

function isRetried(turn: Turn, later: readonly Turn[]): boolean {
  const print = printOf(turn.action);
  return later.some(({ action }) => similarity(print, printOf(action)) > 0.6);
}

/** Whether `ls -l` or `wc -c` gives the file a size by the next turn. A background job's log may have grown since. */
function hadContent(path: string, turns: readonly Turn[], index: number): boolean {
  const name = basename(path);
  const shown = turns.slice(index, index + 2).flatMap(({ output }) => output.split(/\r?\n/));
  if (!shown.some((line) => line.endsWith(name) && SIZED.test(line.slice(0, -name.length)))) return false;
  const recent = turns.slice(Math.max(0, index - JOB_TURNS), index + 1);
  return !recent.some(({ action }) => action.split("\n").some((line) => line.endsWith("&") && line.includes(name)));
}
