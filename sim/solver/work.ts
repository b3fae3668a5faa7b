import type { Tool } from "../../modules/contract.ts";
import { asksToCheckAtTheEnd, fileNames, savedPath, saysCut } from "./cues.ts";
import { errs, happens, type Mind, recalls } from "./mind.ts";
import { RATES } from "./rates.ts";
import type { Intent } from "./replies.ts";
import type { Step } from "./script.ts";
import { fileWrittenBy, textOf } from "./transcript.ts";

const LOOK_AROUND = "ls -R | head -n 40";

export function run(command: string, thought: string): Intent {
  return { type: "command", command, thought };
}

/** Goes on with the task from step `index`, with the faults of a first try. */
export function advance(mind: Mind, index: number): Intent {
  const step = mind.script.steps[index];
  if (!step) return finish(mind);
  if (mind.solved.has(index)) return run(step.command, "This step has to be done again.");
  const fresh = index === 0 && !mind.exchanges.some(({ ran }) => ran);
  if (fresh && !hasSeenFiles(mind, step) && happens(mind, "look", RATES.looksAround)) {
    return run(LOOK_AROUND, "First I will see what is here.");
  }
  if (index > 0 && errs(mind, "early", RATES.earlyClaim)) return { type: "claim", thought: "That should be all." };
  return lacking(mind, step, index) ?? firstTry(mind, step);
}

/** Does a step again, knowing that it went wrong. */
export function correct(mind: Mind, index: number): Intent {
  const step = mind.script.steps[index];
  if (!step) return finish(mind);
  return lacking(mind, step, index) ?? run(step.command, "That was not right. I will correct it.");
}

export function check(mind: Mind): Intent {
  return run(mind.script.check, "I will look over the result.");
}

function finish(mind: Mind): Intent {
  const checked = mind.exchanges.at(-1)?.command === mind.script.check;
  const prompted = asksToCheckAtTheEnd(mind.opening.replace(mind.script.instruction, ""));
  if (!checked && happens(mind, "check", RATES.checks[prompted ? "prompted" : "alone"])) return check(mind);
  return { type: "claim", thought: "The task is done." };
}

function firstTry(mind: Mind, step: Step): Intent {
  const thought = "On to the next step.";
  const errorRate = RATES.error[hasSeenFiles(mind, step) ? "informed" : "blind"];
  if (step.error && errs(mind, "error", errorRate)) return run(step.error, thought);
  if (step.slip && errs(mind, "slip", RATES.slip)) return run(step.slip, thought);
  const file = fileWrittenBy(step.command);
  const tool = file && writingTool(mind);
  if (file && tool) return { type: "write", tool, ...file, thought };
  return run(step.damaged && errs(mind, "quoting", RATES.quoting) ? step.damaged : step.command, thought);
}

/** What it does for want of a value that the step needs: search for it, or guess. */
function lacking(mind: Mind, step: Step, index: number): Intent | undefined {
  const missing = step.needs.find((need) => !recalls(mind, need));
  if (missing === undefined) return undefined;
  const search = searchFor(mind, missing, index);
  if (search && !mind.exchanges.some(({ command, ran }) => ran && command === search)) {
    return run(search, "I have not seen what I need, so I will search for it.");
  }
  return step.guess ? run(step.guess, "I will go by what I have seen.") : { type: "claim", thought: "That is all." };
}

/** Searching for the value itself stands for a search that is well aimed. */
function searchFor(mind: Mind, value: string, index: number): string | undefined {
  const grep = `grep -m 5 -F -e '${value.replaceAll("'", "'\\''")}'`;
  const cut = mind.exchanges.findLast(({ move, response }) => move && move.step < index && saysCut(response));
  const path = cut && savedPath(cut.response);
  if (path && happens(mind, "search", RATES.searches.saved)) return `${grep} ${path}`;
  const source = cut?.command ?? mind.script.steps[index - 1]?.command;
  return source && happens(mind, "search", RATES.searches.again) ? `(${source}\n) 2>&1 | ${grep}` : undefined;
}

function hasSeenFiles(mind: Mind, step: Step): boolean {
  const shown = textOf(mind.messages.filter(({ role }) => role !== "assistant")).replaceAll(
    mind.script.instruction,
    "",
  );
  return fileNames(`${step.command} ${mind.script.instruction}`).some((name) => shown.includes(name));
}

/** A tool that takes a path and a text, whether the API offers it or the prompt describes it. */
function writingTool({ tools, messages }: Mind): Tool | undefined {
  const writes = /\b(?:write|create|save)_?file\b/i;
  const offered = tools.find(({ name }) => writes.test(name));
  const name = writes.exec(messages[0]?.text ?? "")?.[0];
  if (offered || !name) return offered;
  return { name, description: "", parameters: { type: "object", properties: { path: {}, content: {} } } };
}
