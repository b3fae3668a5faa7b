import type { Command } from "commander";
import {
  describeSpend,
  generateCorpus,
  type Overrides,
  type SourceOptions,
  StoppedError,
  type SynthesizedCorpus,
  synthesizeCorpus,
  type Validation,
  validateCorpus,
} from "../../index.ts";
import { groupBy } from "../../kernel/support/collections.ts";
import { counted } from "../../kernel/support/format.ts";
import { next, quoted } from "../terminal/hints.ts";
import { flagsOf, overridesOf, type SharedFlags } from "../terminal/options.ts";
import { type Line, show, styled } from "../terminal/output.ts";
import { listening } from "../terminal/progress.ts";

/** These are dropped without a line that gives the reason. */
const PLAINLY: Record<string, string> = {
  unnoticed: "that broke no test",
  "breaks-too-much": "that broke too many tests",
};

const PROOFS = {
  reference: "the reference solution passes them",
  writer: "a solution of the writer's own passes them",
  none: "no solution shows that they can be passed",
};

export async function generate(command: Command, addresses: string[]): Promise<void> {
  const flags = flagsOf<SourceOptions & { output: string; category?: string[] }>(command);
  const { output, count } = flags;
  const { isUnlicensed, ...result } = await listening(command, (listeners) =>
    generateCorpus(addresses, output, {
      ...flags,
      ...listeners,
      categories: flags.category,
      settings: writerOverrides(flags),
    }),
  );
  const { sources, spent, tasks, kept, dropped, stopped } = result;
  const flaws = [...groupBy(dropped, ({ flaw }) => flaw)].map(
    ([flaw, same]) => `${same.length} ${PLAINLY[flaw] ?? flaw}`,
  );
  const hasBarren = sources.some((source) => source.tasks.length === 0);
  const isBroken = hasBarren && dropped.some(({ flaw }) => flaw === "broken-environment" || flaw === "solution-fails");
  show(command, { output, ...result }, [
    ...sources.flatMap(({ origin, tasks: own, failure }) => {
      if (failure) return `${origin}: ${failure}`.split("\n");
      return sources.length > 1 ? `${origin}: ${counted(own.length, "task")}.` : [];
    }),
    `${counted(tasks.length, "valid task")} in ${output}${kept > 0 ? `, ${kept} of them from an earlier run` : ""}.`,
    dropped.length > 0 && `Dropped: ${flaws.join(", ")}.`,
    sources.some((source) => source.tasks.length < count && !source.failure) &&
      !stopped &&
      `A source gave fewer than ${count}. A higher --count tries more candidates, if the source has them.`,
    isBroken &&
      "If the image is at fault, set it with --base-image, --setup and --test-command, or have a model do that with --from repairs -m MODEL.",
    isUnlicensed &&
      "No licence was found, so the tasks say unknown. Check it before you share them; --license records it.",
    spent.tokens > 0 && `This workspace has spent ${describeSpend(spent)}.`,
    tasks.length > 0 && !stopped && next(command, `corpus screen ${quoted(output)} --against BENCHMARK`),
  ]);
  if (stopped) throw new StoppedError(stopped);
  if (hasBarren) process.exitCode = 1;
}

/** In these commands `-m` names the writer. */
function writerOverrides(flags: SharedFlags): Overrides {
  const { solver, ...others } = overridesOf(flags);
  return { ...others, writer: solver };
}

export async function validate(command: Command, path: string): Promise<void> {
  const flags = flagsOf<{ attempts: number }>(command);
  const validation = await listening(command, (listeners) =>
    validateCorpus(path, { ...flags, ...listeners, settings: overridesOf(flags) }),
  );
  const { tasks: results, problems, synthesized } = validation;
  const statuses = ["valid", "unverified", "rejected", "unchecked"] as const;
  const counts = statuses.map(
    (status) => [status, results.filter((result) => result.status === status).length] as const,
  );
  const known = results.filter((result) => "stored" in result && result.stored).length;
  const totals = counts
    .filter(([status, count]) => count > 0 || status === "valid")
    .map(([status, count]) => `${count} ${status}`);
  show(command, { ...Object.fromEntries(counts), tasks: results, problems, synthesized }, [
    ...results.flatMap(describeValidation),
    ...problems.map(({ reason }): Line => [styled("red", "unreadable"), ` ${reason}`]),
    `${counted(results.length, "task")}: ${totals.join(", ")}.${known > 0 ? ` ${known} had not changed and did not run.` : ""}`,
    synthesized.length > 0 && `${counted(synthesized.length, "task has", "tasks have")} synthesized tests.`,
    next(command, `corpus screen ${quoted(path)} --against BENCHMARK`),
  ]);
  const stopped = results.find((result) => result.status === "unchecked" && result.cause === "stopped");
  if (stopped)
    throw new StoppedError(`${stopped.reason}\nThat is no verdict on a task. Run the same command to resume.`);
  if (problems.length > 0 || results.some(({ status }) => status === "rejected" || status === "unchecked"))
    process.exitCode = 1;
}

function describeValidation(result: Validation): Line[] {
  if (result.status === "valid" || (result.status === "unchecked" && result.cause === "stopped")) return [];
  if (result.status !== "rejected") return [[styled("yellow", result.status), ` ${result.task}: ${result.reason}`]];
  const ending = result.output?.split("\n").slice(-3) ?? [];
  return [
    [styled("red", "rejected"), ` ${result.task} (${result.flaw}): ${result.reason}`],
    ...ending.map((line): Line => [styled("dim", `    ${line.slice(0, 200)}`)]),
  ];
}

export async function synthesize(command: Command, path: string): Promise<void> {
  const flags = flagsOf<{ attempts: number }>(command);
  const { untested, ...result } = await listening(command, (listeners) =>
    synthesizeCorpus(path, { ...flags, ...listeners, settings: writerOverrides(flags) }),
  );
  const { tasks: results, problems, stopped, spent } = result;
  const unreadable = problems.map(({ reason }) => `unreadable: ${reason}`);
  if (problems.length > 0) process.exitCode = 1;
  if (!spent) return show(command, result, [...unreadable, "No task lacks tests."]);
  const frozen = results.filter(({ status }) => status === "frozen").length;
  show(command, result, [
    ...unreadable,
    ...results.map(describeSynthesis),
    `Tests are frozen for ${frozen} of ${counted(untested, "task")}. Their scores will be marked as synthesized.`,
    `This workspace has spent ${describeSpend(spent)}.`,
    next(command, `corpus validate ${quoted(path)}`),
  ]);
  if (stopped) throw new StoppedError(stopped);
  if (frozen < untested) process.exitCode = 1;
}

function describeSynthesis(result: SynthesizedCorpus["tasks"][number]): string {
  return `${result.task}: ${result.status === "frozen" ? `tests written; ${PROOFS[result.passedBy]}.` : `left as it was. ${result.reason}`}`;
}
