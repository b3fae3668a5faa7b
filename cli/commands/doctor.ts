import type { Command } from "commander";
import { addExample, addLabOptions, addProposerOptions, addTaskOptions } from "../options.ts";

export default function declareDoctor(program: Command): void {
  const command = program
    .command("doctor")
    .description("check the harness, models, tasks and sandbox, and say how to fix each")
    .action(async () => (await import("../actions/doctor.ts")).doctor(command));
  addProposerOptions(addLabOptions(addTaskOptions(command)));
  addExample(command, "lorimer doctor -p tasks/ -m openai/gpt-5-mini");
}
