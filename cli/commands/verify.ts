import type { Command } from "commander";
import { addExample, addLabOptions } from "../options.ts";

export default function declareVerify(program: Command): void {
  const command = program
    .command("verify")
    .description("try the uncommitted edit in harness/ on a few training tasks")
    .argument("<task...>", "up to three that it should fix")
    .option("--canary <task>", "one that should go on passing (default: one that has passed)")
    .action(async (tasks: string[]) => (await import("../actions/experiment.ts")).verifyDraft(command, tasks));
  addExample(addLabOptions(command), "lorimer verify fix-git regex-log");
}
