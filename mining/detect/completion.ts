import { basename } from "node:path/posix";
import { matchingLine } from "../trace/trace.ts";
import type { Detector, Rollout, Turn } from "./detector.ts";
import { isWork, sightingOf, streaks } from "./rollout.ts";
import { effectsOf } from "./shell.ts";

const GIVES_UP =
  /\b(?:I|we) (?:cannot|can't|could not|couldn't|(?:was|am|were|are) unable to) (?:get|complete|finish|solve|fix|make)\b|\bgiv(?:e|ing) up\b/i;
const REFUSALS = 4;
/** A file that an instruction asks for, as in "save the totals to /app/out.csv" or "create /app/run.py". */
const ASKED_FILE =
  /\b(?:write|written|saved?|stored?|create|output|put|produce|generate)\b(?:(?:(?!\. ).){0,160}? (?:to|into|called|named)(?: (?:a |the )?file)?)? ["'`]?(\/[\w./-]{1,200}\.\w{1,8})\b/gi;
const ASKED_FILES = 20;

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
    symptom: "early-claim",
    hook: "doneClaim",
    alsoAt: "afterModel",
    summary: "Right after a failed command, the agent stops working and only claims or talks",
    advice: "Answer such a claim or reply with the error, and ask for a command that mends it.",
    find(rollout) {
      const last = rollout.turns.findLastIndex(isWork);
      const next = rollout.turns.slice(last + 1).find(speaksOnly);
      return next && !finalClaim(rollout) && hasFailed(rollout.turns[last]) ? [sightingOf(next)] : [];
    },
  },
  {
    symptom: "early-claim",
    hook: "doneClaim",
    alsoAt: "stepEnd",
    summary: "The agent stops without writing a file that the task asks for",
    advice: "Check that the files which the task names exist, and say which is missing.",
    find(rollout) {
      const end = finalClaim(rollout)?.turn ?? rollout.turns.slice(-2).find(speaksOnly);
      return end && !isTakenOver(rollout) && lacksAskedFile(rollout) ? [sightingOf(end)] : [];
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
  const turn = confirmations[0] ?? last;
  return { turn, work: turns.filter(isWork), admission: matchingLine(turn.message, GIVES_UP) };
}

export function isEarly({ work, admission }: Claim): boolean {
  const last = work.at(-1);
  if (!last || admission) return true;
  return last.running || hasFailed(last) || work.every(onlyLooks);
}

/** A look that finds nothing is an answer, not a failure. */
function hasFailed(turn: Turn | undefined): boolean {
  return turn?.error !== undefined && effectsOf(turn.calls).at(-1) !== "look";
}

function onlyLooks({ calls }: Turn): boolean {
  return effectsOf(calls).every((effect) => effect === "look");
}

function speaksOnly({ only, prose }: Turn): boolean {
  return only === "claim" || prose;
}

/** A mechanism that stops a rollout may have done the work itself, which no step shows. */
function isTakenOver({ turns, ending }: Rollout): boolean {
  return ending?.type === "stop" && Boolean(turns.at(-1)?.fired.length);
}

function lacksAskedFile({ instruction, turns }: Rollout): boolean {
  const names = [...instruction.matchAll(ASKED_FILE)].slice(0, ASKED_FILES).map(([, path = ""]) => basename(path));
  return names.some((name) => !turns.some((turn) => isWork(turn) && showsWritten(turn, name)));
}

/** A program may write a file that no command names, so any step that finds the file counts too. */
function showsWritten(turn: Turn, name: string): boolean {
  if (turn.error === undefined) return turn.action.includes(name) || turn.output.includes(name);
  return turn.action.includes(name) && !onlyLooks(turn);
}
