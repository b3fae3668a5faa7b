import type { Command } from "commander";
import { attempts, positiveInteger } from "../../kernel/support/values.ts";
import type { ModuleName } from "../../modules/contract.ts";
import {
  addExample,
  addLabOptions,
  addProposerOptions,
  addTaskOptions,
  EXAMPLE_MODEL,
  moduleName,
} from "../terminal/options.ts";

export default function declareMiningCommands(program: Command): void {
  const run = program
    .command("run")
    .description("run a harness on tasks, and store the trials")
    .option(
      "-a, --agent <name>",
      "base, a module, a release or a folder; oracle runs the solutions, and nop does nothing (default: harness/ as it stands)",
    )
    .option("-k, --attempts <count>", "rollouts of each task", attempts, 1)
    .action(async () => (await import("../actions/traces.ts")).run(run));
  addLabOptions(addTaskOptions(run));
  addExample(run, `lorimer run -p tasks/ -m ${EXAMPLE_MODEL} -k 3 --max-usd 5`);

  const importJobs = program
    .command("import")
    .description("read any agent's runs and logs into the workspace")
    .argument("<paths...>", "folders of runs, or trajectory and log files")
    .action(async (paths: string[]) => (await import("../actions/traces.ts")).importPaths(importJobs, paths));
  addExample(importJobs, "lorimer import jobs/ && lorimer mine");

  const mine = program
    .command("mine")
    .description("say why the stored trials fail, and which module to fix")
    .argument("[module]", "only what this module could cure", moduleName)
    .option("-a, --agent <text>", "only trials whose agent, harness hash or model has this in its name")
    .option("--pair <names...>", "show a success beside a failure: give a task, a trial, or two trials")
    .option("--show <trial[:step]>", "print a trial and its tests' output, or one step, in full")
    .option("--detectors", "ask no model, even if one is set")
    .option("--cases <count>", "the most tasks to ask a model about (default: 20)", positiveInteger)
    .action(async (module?: ModuleName) => (await import("../actions/mine.ts")).mine(mine, module));
  addProposerOptions(addLabOptions(mine));
  addExample(mine, "lorimer mine", `lorimer mine observation -m ${EXAMPLE_MODEL}`, "lorimer mine --pair regex-log");

  const search = program
    .command("search")
    .description("find stored steps and trials that resemble a text")
    .argument("<text...>", "words, a command or an error")
    .option("-l, --limit <count>", "the most steps, and the most trials, to show", positiveInteger, 10)
    .action(async (words: string[]) => (await import("../actions/traces.ts")).search(search, words.join(" ")));
  addExample(search, 'lorimer search "event not found"');
}
