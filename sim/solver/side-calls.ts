import type { Luck } from "./mind.ts";
import { RATES } from "./rates.ts";
import type { Script } from "./script.ts";
import { movesListedIn } from "./transcript.ts";

/** Answers a question that a mechanism asks outside the history: for a summary, a verdict or advice. */
export function answerSideCall(prompt: string, script: Script | undefined, luck: Luck): string {
  const question = script ? prompt.replace(script.instruction, "") : prompt;
  // What is asked stands before or after the material that it is asked about.
  const request = `${question.slice(0, 600)}\n${question.slice(-600)}`;
  const wantsVerdict = /\byes\b.{1,12}\bno\b/i.test(request);
  if (!script) return wantsVerdict ? "No." : "I cannot tell from this what the task is.";
  if (wantsVerdict) return verdict(prompt, script, luck);
  if (/summar|compress|condense|hand-?(off|over)/i.test(request)) return summary(prompt, request, script, luck);
  return `Take a different approach where a command failed, and meet each part of the task:\n${script.instruction}`;
}

function summary(prompt: string, request: string, script: Script, luck: Luck): string {
  const chance = RATES.keepsValue[/\b(exact\w*|verbatim|values?)\b/i.test(request) ? "asked" : "alone"];
  const values = script.steps.flatMap(({ needs }) => needs).filter((need) => prompt.includes(need));
  return [
    `The task: ${script.instruction}`,
    ...movesListedIn(prompt, script).map(({ command }) => `I ran \`${command}\``),
    ...values.filter((value) => luck(value) < chance).map((value) => `I found ${value}`),
  ].join("\n");
}

/** As a judge of its own work it sees half of what is wrong. */
function verdict(prompt: string, script: Script, luck: Luck): string {
  const lastTries = new Map(movesListedIn(prompt, script).map(({ step, kind }) => [step, kind]));
  const sound = script.steps.every((_, step) => lastTries.get(step) === "right");
  return sound || luck("verdict") < 0.5
    ? "Yes."
    : "No. Run a command that prints the result, and compare it with the task.";
}
