import { tokensOf } from "../../kernel/model/model.ts";
import { hashOf } from "../../kernel/support/hash.ts";
import { renderPrompt } from "../../kernel/support/package.ts";
import type { Task } from "../../kernel/task/task.ts";
import type { Trial } from "../../kernel/trial/trial.ts";
import { opaqueId } from "../../mining/blind.ts";
import { excerpt, type Step, textOf } from "../../mining/trace/trace.ts";
import { describeLedger } from "./ledger/review.ts";
import type { Study } from "./study.ts";

// All that a proposer is told of tasks and trials is worded here, so this is where `blind` and the opaque ids hold.

const INSTRUCTION_CHARACTERS = 240;
const TRACE_CHARACTERS = 14_000;
const MAX_TESTS = 12;

/** The batch and the ledger, for the brief. */
export function notesOf({ setup }: Study): string {
  const tasks = setup.tasks.map(({ name, instruction }) => ({
    id: opaqueId("task", name),
    instruction: !setup.blind && JSON.stringify(instruction.slice(0, INSTRUCTION_CHARACTERS)),
    trials: setup.trials.filter(({ task }) => task === name).map((trial) => trialView(trial, setup.blind)),
  }));
  return renderPrompt("evolve/experiment/prompts/notes.md", {
    tasks,
    ledger: describeLedger(setup.earlier).join("\n"),
  });
}

/** A crash's message is written by module code, which can put the task in it. */
export function trialView({ name, outcome, steps, usage, ending }: Trial, blind: boolean): string {
  const why = ending?.type === "crash" ? ` (${blind ? ending.mechanism : ending.reason})` : "";
  const end = ending ? `, ended by ${ending.type}${why}` : "";
  return `${opaqueId("trial", name)} ${outcome}, ${steps} steps, ${tokensOf(usage)} tokens${end}`;
}

/** The task's hash salts the ids, so that a guess at a test's name cannot be checked. */
export function testsView(task: Task, failedTests: readonly string[]): string {
  const ids = failedTests.map((name) => `test-${hashOf(task.hash, name).slice(0, 4)}`).sort();
  const more = ids.length > MAX_TESTS ? ` and ${ids.length - MAX_TESTS} more` : "";
  return ids.length === 0 ? "" : ` (failing ${ids.slice(0, MAX_TESTS).join(", ")}${more})`;
}

export function stepsView(steps: readonly Step[], blind: boolean): string {
  const views = steps.map((step) => {
    const counters = [
      step.source,
      ...step.calls.map(({ kind }) => kind),
      step.exitCode !== undefined && `exit code ${step.exitCode}`,
      step.running && "still running",
      step.output && `${step.output.length} characters shown`,
      step.hiddenBytes > 0 && `${step.hiddenBytes} bytes hidden`,
      step.problems.length > 0 && "unreadable call",
      step.fired.length > 0 && `fired: ${step.fired.join(" ")}`,
    ];
    const heading = `## step ${step.id}: ${counters.filter(Boolean).join(", ")}`;
    return blind ? heading : `${heading}\n${excerpt(textOf(step), TRACE_CHARACTERS / steps.length)}`;
  });
  return views.join("\n");
}
