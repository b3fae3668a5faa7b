import type { Command } from "commander";
import { unique } from "../../../kernel/support/collections.ts";
import { InputError } from "../../../kernel/support/errors.ts";
import { counted } from "../../../kernel/support/format.ts";
import { findTasks } from "../../../kernel/task/read.ts";
import type { Task } from "../../../kernel/task/task.ts";
import { next, quoted } from "../../terminal/hints.ts";
import { show, styled, table } from "../../terminal/output.ts";

export function list(command: Command, path: string): void {
  const { tasks, problems } = findTasks(path);
  if (tasks.length + problems.length === 0) throw new InputError(`${path} holds no task.toml.`);
  const listed = tasks.map((task) => {
    const { name, dir, hash, family, hasSolution, hasTests, metadata } = task;
    return { name, dir, hash, family, hasSolution, hasTests, metadata, notes: notesOn(task) };
  });
  const rows = listed.map(({ name, family, metadata, notes }) => [
    name,
    family === name ? "" : family,
    ...[metadata.category, metadata.difficulty].map((value) => (typeof value === "string" ? value : "")),
    notes.join(", "),
  ]);
  const families = counted(unique(tasks.map(({ family }) => family)).length, "family", "families");
  show(command, { tasks: listed, problems }, [
    ...(rows.length > 0 ? table([["task", "family", "category", "difficulty", "notes"], ...rows]) : []),
    ...problems.map(({ path, reason }) => [
      styled("red", "Refused "),
      reason.includes(path) ? reason : `${path}: ${reason}`,
    ]),
    `${counted(tasks.length, "task")} in ${families}, ${counted(problems.length, "problem")}.`,
    ...(problems.length === 0 ? [next(command, `corpus validate ${quoted(path)}`)] : []),
  ]);
  if (problems.length > 0) process.exitCode = 1;
}

function notesOn({ hasSolution, hasTests, metadata, stages, environment }: Task): string[] {
  return [
    !hasTests && "no tests",
    metadata.synthesized_tests && "synthesized tests",
    !hasSolution && "no solution",
    metadata.embedded === true && "embedded",
    stages.length > 1 && `${stages.length} steps`,
    environment.unsupported.length > 0 && `needs ${environment.unsupported.join(" and ")}`,
  ].filter((note) => typeof note === "string");
}
