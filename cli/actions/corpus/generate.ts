import { join } from "node:path";
import type { Command } from "commander";
import { groupBy } from "../../../kernel/support/collections.ts";
import { StoppedError } from "../../../kernel/support/errors.ts";
import { counted } from "../../../kernel/support/format.ts";
import { readTask } from "../../../kernel/task/read.ts";
import { describeSpend } from "../../../report/data/wording.ts";
import { type Generation, generateTasks } from "../../../taskgen/generate.ts";
import type { RecipeOptions } from "../../../taskgen/history/recipes.ts";
import { UNKNOWN_LICENSE } from "../../../taskgen/source/license.ts";
import { openSource } from "../../../taskgen/source/source.ts";
import type { Overrides } from "../../../workspace/config.ts";
import { candidatesFor, type Route, routeFor } from "../../../workspace/corpus/generate.ts";
import { corpusWorkspace, withValidator } from "../../../workspace/corpus/validate.ts";
import { next, quoted } from "../../terminal/hints.ts";
import { announceCap } from "../../terminal/lab.ts";
import { flagsOf, overridesOf, type SharedFlags } from "../../terminal/options.ts";
import { say, show } from "../../terminal/output.ts";

interface Flags extends RecipeOptions {
  output: string;
  count: number;
  attempts: number;
  from?: Route;
  category?: string[];
  license?: string;
}

export async function generate(command: Command, address: string): Promise<void> {
  const flags = flagsOf<Flags>(command);
  const { output, count, baseImage, setup, testCommand } = flags;
  const source = await openSource(address, output, flags.license);
  const route = flags.from ?? (await routeFor(source, Boolean(flags.model ?? flags.category)));
  const workspace = await corpusWorkspace(output, flags.workspace, writerOverrides(flags));
  const options = {
    count,
    baseImage,
    setup,
    testCommand,
    categories: flags.category,
    embedded: workspace.config.sandbox === "embedded",
  };
  const { result, spent } = await withValidator(workspace, output, flags.attempts, async (validator) => {
    const candidates = await candidatesFor(validator, source, route, options);
    say(
      `Making ${counted(count, "task")} from the ${route} of ${source.origin}, out of ${counted(candidates.length, "candidate")}.`,
    );
    if (route !== "history") announceCap(validator.lab);
    const result = await generateTasks(validator, candidates, count, (event) =>
      say("flaw" in event ? `dropped ${event.task} (${event.flaw}): ${event.reason}` : `made ${event.task}`),
    );
    return { result, spent: validator.lab.budget.spent };
  });
  const isUnlicensed = result.tasks.some((name) => readTask(join(output, name)).metadata.license === UNKNOWN_LICENSE);
  show(command, { route, output, ...result, spent }, [
    ...describe(result, output, count),
    ...(isUnlicensed
      ? ["No licence was found, so the tasks say unknown. Check it before you share them; --license records it."]
      : []),
    ...(route === "history" ? [] : [`This workspace has spent ${describeSpend(spent)}.`]),
    ...(result.tasks.length > 0 && !result.stopped
      ? [next(command, `corpus screen ${quoted(output)} --against BENCHMARK`)]
      : []),
  ]);
  if (result.stopped) throw new StoppedError(result.stopped);
  if (result.tasks.length === 0) process.exitCode = 1;
}

/** In these commands `-m` names the writer. */
export function writerOverrides(flags: SharedFlags): Overrides {
  const { solver, ...others } = overridesOf(flags);
  return { ...others, writer: solver };
}

function describe({ tasks, kept, dropped, stopped }: Generation, output: string, count: number): string[] {
  const flaws = [...groupBy(dropped, ({ flaw }) => flaw)].map(([flaw, same]) => `${same.length} ${flaw}`);
  const isBroken =
    tasks.length === 0 && dropped.some(({ flaw }) => flaw === "broken-environment" || flaw === "solution-fails");
  return [
    `${counted(tasks.length, "valid task")} in ${output}${kept > 0 ? `, ${kept} of them from an earlier run` : ""}.`,
    ...(dropped.length > 0 ? [`Dropped: ${flaws.join(", ")}.`] : []),
    ...(tasks.length < count && !stopped
      ? [`That is fewer than ${count}. A higher --count tries more candidates, if the source has them.`]
      : []),
    ...(isBroken ? ["If the image is at fault, set it with --base-image, --setup and --test-command."] : []),
  ];
}
