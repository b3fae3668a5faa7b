import { type Ending, isHarnessFault } from "../../kernel/trial/trial.ts";
import { complaintIn } from "../trace/results.ts";
import { actionOf, instructionOf, lineAt, matchingLine, type Step, textOf } from "../trace/trace.ts";
import type { Rollout, Sighting, Turn } from "./detector.ts";

/** How shells, compilers, interpreters and test runners begin or end a line about a failure. */
const ERROR =
  /^(?:\w+\.)*\w*(?:Error|Exception)(?::|$)|^(?:error|fatal|ERROR|FATAL|E)(?:\[\w+\])?:|^(?:<tool_use_error>|FAILED|FAIL|Error in|Segmentation fault|Killed$|make(?:\[\d+\])?: \*\*\*)|: (?:fatal error:|error:|command not found|No such file or directory|Permission denied|syntax error)/m;

export function rolloutOf(steps: readonly Step[], ending: Ending | undefined): Rollout {
  const turns: Turn[] = [];
  for (const step of steps) {
    if (step.subagent !== undefined) continue;
    if (step.source !== "agent") turns.at(-1)?.replies.push(step);
    else turns.push(turnOf(step));
  }
  for (const turn of turns) turn.malformed = malformedOf(turn);
  return { turns, ending, instruction: instructionOf(steps) };
}

/** Cites a turn by what it did, or else by what it said. */
export function sightingOf(turn: Step): Sighting {
  const words = turn.calls.find(({ kind, text }) => text !== "" && kind !== "wait")?.text ?? turn.message;
  return { step: turn.id, quote: lineAt(words.trim() || (turn.calls[0]?.tool ?? textOf(turn))) };
}

/** Cites the last turn, or no step if there is no trace. */
export function sightingAtEnd(turns: readonly Turn[]): Sighting {
  const last = turns.at(-1);
  return last ? sightingOf(last) : { step: 0, quote: "" };
}

/** The turns whose output was sent to the model. The last one's never is, unless sending it ended the rollout. */
export function shownTurns({ turns, ending }: Rollout): Turn[] {
  return isHarnessFault(ending) ? turns : turns.slice(0, -1);
}

/** Whether a turn ran something, and did not only speak, claim or send what could not be read. */
export function isWork({ only, calls, malformed }: Turn): boolean {
  return only !== "claim" && calls.length > 0 && malformed === undefined;
}

/** The stretches of consecutive turns that pass a test. */
export function streaks(turns: readonly Turn[], test: (turn: Turn) => boolean): Turn[][] {
  const found: Turn[][] = [];
  let streak: Turn[] | undefined;
  for (const turn of turns) {
    if (!test(turn)) streak = undefined;
    else if (streak) streak.push(turn);
    else {
      streak = [turn];
      found.push(streak);
    }
  }
  return found;
}

function turnOf(step: Step): Turn {
  return {
    action: actionOf(step),
    replies: [],
    only: onlyOf(step),
    error: errorOf(step),
    malformed: undefined,
    ...step,
  };
}

function onlyOf({ calls }: Step): Turn["only"] {
  if (calls.length === 0) return undefined;
  if (calls.every((call) => call.kind === "claim")) return "claim";
  return calls.every((call) => call.kind === "wait") ? "wait" : undefined;
}

/** An exit code settles it. Without one, only the end of the output is trusted: further up may be a file on show. */
function errorOf(step: Step): string | undefined {
  if (step.exitCode === 0 || step.calls.every((call) => call.kind === "claim")) return undefined;
  const line = matchingLine(step.output.slice(-400), ERROR);
  return step.exitCode === undefined ? line : (line ?? sightingOf(step).quote);
}

function malformedOf(turn: Turn): string | undefined {
  if (turn.calls.length === 0 && turn.needsCall) return lineAt((!turn.prose && turn.problems[0]) || turn.message);
  if (turn.refused && turn.only !== "claim") return lineAt(turn.output);
  const told = turn.replies.some(({ message }) => complaintIn(message));
  return (turn.needsCall ? undefined : turn.problems[0]) ?? (told ? sightingOf(turn).quote : undefined);
}
