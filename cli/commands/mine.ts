import type { Command } from "commander";
import type { ModuleName } from "../../modules/contract.ts";
import { addExample, addLabOptions, addProposerOptions, moduleName, positiveInteger } from "../options.ts";

export default function declareMine(program: Command): void {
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
