import type { Command } from "commander";
import { attempts, positiveInteger } from "../../kernel/support/values.ts";
import type { ModuleName } from "../../modules/contract.ts";
import { addExample, addLabOptions, addProposerOptions, addTaskOptions, moduleName } from "../terminal/options.ts";

export default function declareMiningCommands(program: Command): void {
  declareRun(program);
  declareImport(program);
  declareMine(program);
  declareSearch(program);
}

function declareRun(program: Command): void {
  const command = program
    .command("run")
    .description("roll a harness out on tasks")
    .option("-a, --agent <name>", "base, a module, a release, a folder, oracle or nop (default: harness/ as it stands)")
    .option("-k, --attempts <count>", "rollouts of each task", attempts, 1)
    .action(async () => (await import("../actions/traces.ts")).run(command));
  addLabOptions(addTaskOptions(command));
  addExample(command, "lorimer run -p tasks/ -m openai/gpt-5-mini -k 3 --max-usd 5");
}

function declareImport(program: Command): void {
  const command = program
    .command("import")
    .description("read any agent's Harbor jobs and ATIF files into the workspace")
    .argument("<paths...>", "job folders, trial folders or trajectory files")
    .action(async (paths: string[]) => (await import("../actions/traces.ts")).importPaths(command, paths));
  addExample(command, "lorimer import jobs/ && lorimer mine");
}

function declareMine(program: Command): void {
  const command = program
    .command("mine")
    .description("say why the stored trials fail, and which module to fix")
    .argument("[module]", "only what this module could cure", moduleName)
    .option("-a, --agent <text>", "only trials whose agent, harness hash or model has this in its name")
    .option("--pair <names...>", "show a pair side by side: give a task, a trial, or two trials")
    .option("--show <trial[:step]>", "print a trial, or one step of it, in full")
    .option("--detectors", "ask no model, even if one is set")
    .option("--cases <count>", "the most tasks to ask a model about (default: 20)", positiveInteger)
    .action(async (module?: ModuleName) => (await import("../actions/mine.ts")).mine(command, module));
  addProposerOptions(addLabOptions(command));
  addExample(
    command,
    "lorimer mine",
    "lorimer mine observation -m anthropic/claude-sonnet-4-5",
    "lorimer mine --pair regex-log",
  );
}

function declareSearch(program: Command): void {
  const command = program
    .command("search")
    .description("find steps and trials that are like a text")
    .argument("<text...>", "words, a command or an error")
    .option("-l, --limit <count>", "the most steps, and the most trials, to show", positiveInteger, 10)
    .action(async (words: string[]) => (await import("../actions/traces.ts")).search(command, words.join(" ")));
  addExample(command, 'lorimer search "event not found"');
}
