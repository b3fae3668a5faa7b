import type { Command } from "commander";
import { addExample, addLabOptions, addTaskOptions, positiveInteger } from "../options.ts";

export default function declarePlan(program: Command): void {
  const command = program
    .command("plan")
    .description("from a small pilot: the cost, the time, and the smallest gain that could be shown")
    .option("--pilot <tasks>", "tasks to roll out twice, within 5% of the budget (default: 5)", positiveInteger)
    .option("--no-pilot", "spend nothing: use stored trials, or assume a typical task")
    .action(async () => (await import("../actions/plan.ts")).plan(command));
  addLabOptions(addTaskOptions(command));
  addExample(command, "lorimer plan -p tasks/ -m anthropic/claude-haiku-4-5 --max-usd 150 --deadline 48h");
}
