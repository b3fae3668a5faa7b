import type { Command } from "commander";
import { groupBy } from "../../../kernel/support/collections.ts";
import { StoppedError } from "../../../kernel/support/errors.ts";
import { counted, percent } from "../../../kernel/support/format.ts";
import { describeSpend, SIMULATED } from "../../../report/data/wording.ts";
import { findAgent, type RunResult, runTasks, tasksToRun } from "../../../workspace/run.ts";
import { next, typed } from "../../terminal/hints.ts";
import { announceCost, inLab } from "../../terminal/lab.ts";
import { flagsOf } from "../../terminal/options.ts";
import { say, show } from "../../terminal/output.ts";
import { workspaceFor } from "../../terminal/workspace.ts";

export async function run(command: Command): Promise<void> {
  const flags = flagsOf<{ agent?: string; attempts: number }>(command);
  const workspace = await workspaceFor(flags);
  const agent = await findAgent(workspace, flags.agent);
  const { tasks, sealed } = await tasksToRun(workspace, agent, flags);
  if (sealed.length > 0)
    say(`Leaving out ${counted(sealed.length, "test task")}, sealed until ${typed(command, "eval")}.`);
  const { result, spent } = await inLab(workspace, tasks, async (lab) => {
    lab.refuseUnsupported(tasks);
    if (typeof agent !== "string") announceCost(workspace, lab, tasks.length * flags.attempts);
    return { result: await runTasks(lab, agent, tasks, flags.attempts), spent: lab.budget.spent };
  });
  show(command, { ...result, spent }, [
    ...describeRun(result),
    `This workspace has spent ${describeSpend(spent)}. Trials are in ${workspace.trialsDir}.`,
    ...(typeof agent === "string" || result.stopped ? [] : [next(command, "mine", "report")]),
  ]);
  if (result.stopped) throw new StoppedError(result.stopped);
}

function describeRun({ trials, passed, failed, unscored, simulated, results }: RunResult): string[] {
  const rate = passed + failed > 0 ? ` Pass rate ${percent(passed / (passed + failed))}.` : "";
  const troubles = results.flatMap(({ task, fault, ending }) => {
    if (fault) return [{ task, what: `unscored (${fault.kind})`, why: fault.message }];
    return ending?.type === "crash" ? [{ task, what: "failed because the harness crashed", why: ending.reason }] : [];
  });
  return [
    `${counted(trials, "trial")}: ${passed} passed, ${failed} failed, ${unscored} unscored.${rate}`,
    ...[...groupBy(troubles, ({ what }) => what)].map(
      ([what, same]) => `  ${same.length} ${what}, such as ${same[0]?.task}: ${same[0]?.why}`,
    ),
    ...(simulated ? [SIMULATED] : []),
    ...(results.some(({ synthesizedTests }) => synthesizedTests)
      ? ["Some tasks were scored by synthesized tests."]
      : []),
  ];
}
