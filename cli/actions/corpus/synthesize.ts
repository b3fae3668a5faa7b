import type { Command } from "commander";
import { StoppedError } from "../../../kernel/support/errors.ts";
import { counted } from "../../../kernel/support/format.ts";
import { describeSpend } from "../../../report/data/wording.ts";
import type { Synthesis } from "../../../taskgen/writer/tests.ts";
import { synthesizeAll } from "../../../workspace/corpus/generate.ts";
import { corpusWorkspace, withValidator } from "../../../workspace/corpus/validate.ts";
import { next, quoted } from "../../terminal/hints.ts";
import { announceCap } from "../../terminal/lab.ts";
import { flagsOf } from "../../terminal/options.ts";
import { show } from "../../terminal/output.ts";
import { writerOverrides } from "./generate.ts";
import { chosenTasks } from "./validate.ts";

const PROOFS = {
  reference: "the reference solution passes them",
  writer: "a solution of the writer's own passes them",
  none: "no solution shows that they can be passed",
};

export async function synthesize(command: Command, path: string): Promise<void> {
  const flags = flagsOf<{ attempts: number }>(command);
  const { tasks, problems } = chosenTasks(path, flags);
  const untested = tasks.filter(({ hasTests }) => !hasTests);
  const unreadable = problems.map(({ reason }) => `unreadable: ${reason}`);
  if (problems.length > 0) process.exitCode = 1;
  if (untested.length === 0) return show(command, { tasks: [], problems }, [...unreadable, "No task lacks tests."]);
  const workspace = await corpusWorkspace(path, flags.workspace, writerOverrides(flags));
  const { results, stopped, spent } = await withValidator(workspace, path, flags.attempts, async (validator) => {
    if (await validator.lab.model("writer")) announceCap(validator.lab);
    return { ...(await synthesizeAll(validator, untested)), spent: validator.lab.budget.spent };
  });
  const frozen = results.filter(({ status }) => status === "frozen").length;
  show(command, { tasks: results, problems, stopped, spent }, [
    ...unreadable,
    ...results.map(describe),
    `Tests are frozen for ${frozen} of ${counted(untested.length, "task")}. Their scores will be marked as synthesized.`,
    `This workspace has spent ${describeSpend(spent)}.`,
    next(command, `corpus validate ${quoted(path)}`),
  ]);
  if (stopped) throw new StoppedError(stopped);
  if (frozen < untested.length) process.exitCode = 1;
}

function describe(result: Synthesis): string {
  return `${result.task}: ${result.status === "frozen" ? `tests written; ${PROOFS[result.passedBy]}.` : `left as it was. ${result.reason}`}`;
}
