import type { Command } from "commander";
import { addExample, addLabOptions, addProposerOptions, addTaskOptions } from "../options.ts";

export default function declareInit(program: Command): void {
  const command = program
    .command("init")
    .description("make a workspace with the baseline harness and a split of the tasks")
    .argument("[dir]", "where (default: the -C folder)")
    .option("--base <dir>", "start from this harness or exported release, not the baseline")
    .action(async (dir?: string) => (await import("../actions/init.ts")).init(command, dir));
  addProposerOptions(addLabOptions(addTaskOptions(command)));
  addExample(command, "lorimer init my-agent -m anthropic/claude-haiku-4-5 -p tasks/ --max-usd 150");
}
