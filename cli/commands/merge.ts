import type { Command } from "commander";
import { addExample, addLabOptions, addProposerOptions, positiveInteger } from "../options.ts";

export default function declareMerge(program: Command): void {
  const command = program
    .command("merge")
    .description("measure the modules' branches together, integrate them, and tag lite, medium and heavy")
    .option(
      "--allowance <count>",
      "rollouts to spend (default: at most half of what the budget covers)",
      positiveInteger,
    )
    .action(async () => (await import("../actions/release.ts")).merge(command));
  addProposerOptions(addLabOptions(command));
  addExample(command, "lorimer merge");
}
