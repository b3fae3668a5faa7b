import type { Command } from "commander";
import { type Validation, validateTasks } from "../../../corpus/validate/validate.ts";
import { InputError, StoppedError } from "../../../kernel/support/errors.ts";
import { counted } from "../../../kernel/support/format.ts";
import { type FoundTasks, findTasks } from "../../../kernel/task/read.ts";
import { corpusWorkspace, withValidator } from "../../../workspace/corpus/validate.ts";
import { nameFilter } from "../../../workspace/tasks.ts";
import { next, quoted } from "../../terminal/hints.ts";
import { flagsOf, overridesOf, type SharedFlags } from "../../terminal/options.ts";
import { type Line, show, styled } from "../../terminal/output.ts";
import { withLiveLine } from "../../terminal/progress.ts";

export async function validate(command: Command, path: string): Promise<void> {
  const flags = flagsOf<{ attempts: number }>(command);
  const { tasks, problems } = chosenTasks(path, flags);
  const workspace = await corpusWorkspace(path, flags.workspace, overridesOf(flags));
  const results = await withLiveLine((line) =>
    withValidator(workspace, path, flags.attempts, (validator) => validateTasks(validator, tasks, line.progress)),
  );
  const statuses = ["valid", "unverified", "rejected", "unchecked"] as const;
  const counts = statuses.map(
    (status) => [status, results.filter((result) => result.status === status).length] as const,
  );
  const known = results.filter((result) => "stored" in result && result.stored).length;
  const synthesized = tasks.filter(({ metadata }) => metadata.synthesized_tests === true).map(({ name }) => name);
  const totals = counts
    .filter(([status, count]) => count > 0 || status === "valid")
    .map(([status, count]) => `${count} ${status}`);
  show(command, { ...Object.fromEntries(counts), tasks: results, problems, synthesized }, [
    ...results.flatMap(describe),
    ...problems.map(({ reason }): Line => [styled("red", "unreadable"), ` ${reason}`]),
    `${counted(results.length, "task")}: ${totals.join(", ")}.${known > 0 ? ` ${known} had not changed and did not run.` : ""}`,
    ...(synthesized.length > 0 ? [`${counted(synthesized.length, "task has", "tasks have")} synthesized tests.`] : []),
    next(command, `corpus screen ${quoted(path)} --against BENCHMARK`),
  ]);
  const stopped = results.find((result) => result.status === "unchecked" && result.cause === "stopped");
  if (stopped)
    throw new StoppedError(`${stopped.reason}\nThat is no verdict on a task. Run the same command to resume.`);
  if (problems.length > 0 || results.some(({ status }) => status === "rejected" || status === "unchecked"))
    process.exitCode = 1;
}

/** The tasks, and the folders that cannot be read, that `-i` and `-x` leave. */
export function chosenTasks(path: string, flags: SharedFlags): FoundTasks {
  const found = findTasks(path);
  const isChosen = nameFilter(flags);
  const tasks = found.tasks.filter(isChosen);
  const problems = found.problems.filter((problem) => isChosen({ name: problem.path }));
  if (tasks.length + problems.length > 0) return { tasks, problems };
  throw new InputError(
    found.tasks.length > 0 ? `-i and -x leave none of the tasks in ${path}.` : `${path} holds no task.toml.`,
  );
}

function describe(result: Validation): Line[] {
  if (result.status === "valid" || (result.status === "unchecked" && result.cause === "stopped")) return [];
  if (result.status !== "rejected") return [[styled("yellow", result.status), ` ${result.task}: ${result.reason}`]];
  const ending = result.output?.split("\n").slice(-3) ?? [];
  return [
    [styled("red", "rejected"), ` ${result.task} (${result.flaw}): ${result.reason}`],
    ...ending.map((line): Line => [styled("dim", `    ${line.slice(0, 200)}`)]),
  ];
}
