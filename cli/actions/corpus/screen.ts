import { basename } from "node:path";
import type { Command } from "commander";
import { type ScreenReport, screenCorpus } from "../../../corpus/review/screen.ts";
import type { ScreenSettings } from "../../../corpus/screen/settings.ts";
import { sum } from "../../../kernel/support/collections.ts";
import { counted } from "../../../kernel/support/format.ts";
import { next, quoted } from "../../terminal/hints.ts";
import { type Line, show, styled, table } from "../../terminal/output.ts";
import { withLiveLine } from "../../terminal/progress.ts";

const SHOWN_GROUPS = 10;
const SHOWN_MEMBERS = 6;

export async function screen(command: Command, path: string): Promise<void> {
  const flags = command.opts<Partial<ScreenSettings> & { forget?: boolean }>();
  const report = await withLiveLine(({ progress }) => screenCorpus(path, { ...flags, progress }));
  show(command, report, describe(command, report, path));
  if (report.problems.length > 0 || report.flagged.some(({ decision }) => decision !== "accept")) process.exitCode = 1;
}

function describe(command: Command, report: ScreenReport, path: string): Line[] {
  const { tasks, benchmarks, flagged, doubtful, duplicates, problems, semantic, remembered } = report;
  const against = counted(sum(benchmarks.map((benchmark) => benchmark.tasks)), "benchmark task");
  const isOpen = [...flagged, ...doubtful].some(({ decision }) => !decision);
  return [
    ...section("Flagged", overlapRows(flagged)),
    ...section("Doubtful", overlapRows(doubtful)),
    ...section(
      "Near-duplicates, which split keeps together",
      abridged(duplicates, SHOWN_GROUPS, (group) => abridged(group, SHOWN_MEMBERS, String).join(", ")),
    ),
    ...section(
      "Not screened",
      problems.map(({ reason }) => reason),
    ),
    `${counted(tasks, "task")} against ${against}: ${flagged.length} flagged, ${doubtful.length} doubtful, ` +
      `${counted(duplicates.length, "group")} of near-duplicates.`,
    ...(semantic ? [] : ["No sentence model was used, so reworded tasks are not found."]),
    ...(remembered.length > 0
      ? [
          `Review and split will screen against ${remembered.map((one) => basename(one)).join(", ")}.`,
          next(command, `corpus ${isOpen ? "review" : "split"} ${quoted(path)}`),
        ]
      : []),
  ];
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
  return [
    ...items.slice(0, most).map(describeOne),
    ...(items.length > most ? [`and ${items.length - most} more`] : []),
  ];
}
