import { basename } from "node:path";
import type { Command } from "commander";
import {
  type Funnel,
  findTasks,
  InputError,
  type PrepareOptions,
  prepareCorpus,
  type ScreenReport,
  SIMULATED,
  screenCorpus,
  type Task,
  unrunnableIn,
} from "../../index.ts";
import { sum, unique } from "../../kernel/support/collections.ts";
import { counted } from "../../kernel/support/format.ts";
import { next, quoted, withSameFlags } from "../terminal/hints.ts";
import { flagsOf, overridesOf } from "../terminal/options.ts";
import { describeSealing } from "../terminal/outcomes.ts";
import { type Line, show, styled, table } from "../terminal/output.ts";
import { listening, withLiveLine } from "../terminal/progress.ts";

const SHOWN_GROUPS = 10;
const SHOWN_MEMBERS = 6;

export async function list(command: Command, path: string): Promise<void> {
  const { tasks, problems } = findTasks(path);
  if (tasks.length + problems.length === 0) throw new InputError(`${path} holds no task.toml.`);
  const leftOut = await unrunnableIn(flagsOf(command).workspace, tasks);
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
  const families = counted(unique(tasks.map(({ family }) => family.toLowerCase())).length, "family", "families");
  const unrunnable = leftOut.length > 0 ? `; ${leftOut.length} cannot run here and will be left out` : "";
  show(command, { tasks: listed, problems, leftOut }, [
    ...(rows.length > 0 ? table([["task", "family", "category", "difficulty", "notes"], ...rows]) : []),
    ...problems.map(({ path, reason }) => [
      styled("red", "Refused "),
      reason.includes(path) ? reason : `${path}: ${reason}`,
    ]),
    ...leftOut.map(({ name, reason }) => [styled("red", "Cannot run here "), `${name}: ${reason}.`]),
    `${counted(tasks.length, "task")} in ${families}, ${counted(problems.length, "problem")}${unrunnable}.`,
    problems.length === 0 && next(command, `corpus validate ${quoted(path)}`),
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

export async function screen(command: Command, path: string): Promise<void> {
  const flags = command.opts<NonNullable<Parameters<typeof screenCorpus>[1]>>();
  const report = await withLiveLine(({ progress }) => screenCorpus(path, { ...flags, progress }));
  const { tasks, benchmarks, flagged, doubtful, duplicates, problems, semantic, remembered } = report;
  const against = counted(sum(benchmarks.map((benchmark) => benchmark.tasks)), "benchmark task");
  const isOpen = [...flagged, ...doubtful].some(({ decision }) => !decision);
  const groups = abridged(duplicates, SHOWN_GROUPS, (group) => abridged(group, SHOWN_MEMBERS, String).join(", "));
  const reasons = problems.map(({ reason }) => reason);
  show(command, report, [
    ...section("Flagged", overlapRows(flagged)),
    ...section("Doubtful", overlapRows(doubtful)),
    ...section("Near-duplicates, which split keeps together", groups),
    ...section("Not screened", reasons),
    `${counted(tasks, "task")} against ${against}: ${flagged.length} flagged, ${doubtful.length} doubtful, ` +
      `${counted(duplicates.length, "group")} of near-duplicates.`,
    !semantic && "No sentence model was used, so reworded tasks are not found.",
    remembered.length > 0 &&
      `Review and split will screen against ${remembered.map((one) => basename(one)).join(", ")}.`,
    remembered.length > 0 && next(command, `corpus ${isOpen ? "review" : "split"} ${quoted(path)}`),
  ]);
  if (problems.length > 0 || flagged.some(({ decision }) => decision !== "accept")) process.exitCode = 1;
}

function overlapRows(overlaps: ScreenReport["flagged"]): string[] {
  return table(
    overlaps.map(({ id, match, evidence, decision }) => [
      id,
      `~ ${match}`,
      evidence.map(({ detail }) => detail).join("; "),
      decision ? `${decision}ed in review` : "",
    ]),
  );
}

function section(title: string, lines: readonly string[]): Line[] {
  return lines.length === 0 ? [] : [[styled("bold", title)], ...lines.map((line) => `  ${line}`)];
}

function abridged<T>(items: readonly T[], most: number, describeOne: (item: T) => string): string[] {
  const shown = items.slice(0, most).map(describeOne);
  return items.length > most ? [...shown, `and ${items.length - most} more`] : shown;
}

export async function split(command: Command, corpus: string): Promise<void> {
  const flags = flagsOf<Pick<PrepareOptions, "attempts" | "measure" | "size" | "seed" | "sentenceModel">>(command);
  const { adopted, hasSolver, ...prepared } = await listening(command, (listeners) =>
    prepareCorpus(corpus, { ...flags, ...listeners, settings: overridesOf(flags) }),
  );
  const { manifest, excluded, screenedAgainst, difficulty, unvalidated } = prepared;
  const names = screenedAgainst.map(({ name, semantic }) => (semantic ? name : `${name} (with no sentence model)`));
  const missing = `${adopted ? "" : ` -p ${quoted(corpus)}`}${hasSolver ? "" : " -m MODEL"}`;
  show(command, prepared, [
    ...describeFunnel(prepared, difficulty !== undefined),
    names.length > 0 ? `Screened against ${names.join(", ")}.` : "Not screened against a benchmark: see corpus screen.",
    unvalidated > 0 && `${counted(unvalidated, "task")} not validated: see corpus validate.`,
    !difficulty && "Difficulty was not measured. With a solver (-m), it is.",
    difficulty?.simulated && SIMULATED,
    ...describeSealing(prepared),
    `The split is locked in ${manifest}${excluded.length > 0 ? ", with the reason for each task left out" : ""}.`,
    next(command, withSameFlags(command, `evolve observation${missing}`)),
  ]);
}

function describeFunnel(funnel: Funnel, isMeasured: boolean): string[] {
  const { found, valid, screenedOut, reviewedOut, mixedOut, chosen, splits } = funnel;
  const columns = (["tasks", "families", "easy", "medium", "hard"] as const).slice(0, isMeasured ? undefined : 2);
  return [
    `${counted(found, "task")} found: ${found - valid} invalid, ${screenedOut} screened out, ` +
      `${reviewedOut} rejected in review, ${mixedOut} left out to balance difficulty, ${chosen} chosen.`,
    ...table([
      ["", ...columns],
      ...Object.entries(splits).map(([name, counts]) => [name, ...columns.map((key) => `${counts[key]}`)]),
    ]),
  ];
}
