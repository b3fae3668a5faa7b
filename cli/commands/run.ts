import type { Command } from "commander";
import { addExample, addLabOptions, addTaskOptions, positiveInteger } from "../options.ts";

export default function declareRun(program: Command): void {
  const command = program
    .command("run")
    .description("roll a harness out on tasks")
    .option("-a, --agent <name>", "base, a module, a release, a folder, oracle or nop (default: harness/ as it stands)")
    .option("-k, --attempts <count>", "rollouts of each task", positiveInteger, 1)
    .action(async () => (await import("../actions/run.ts")).run(command));
  addLabOptions(addTaskOptions(command));
  addExample(command, "lorimer run -p tasks/ -m openai/gpt-5-mini -k 3 --max-usd 5");
}
