import type { Command } from "commander";
import { addExample, addLabOptions, positiveInteger } from "../options.ts";

export default function declareMinimize(program: Command): void {
  const command = program
    .command("minimize")
    .description("cut a failed training trial to the fewest steps that fail the same tests")
    .argument("<trial>", "a trial's name or folder")
    .option("--max-replays <count>", "stop after this many (default: 60)", positiveInteger)
    .action(async (trial: string) => (await import("../actions/experiment.ts")).minimizeTrial(command, trial));
  addExample(addLabOptions(command), "lorimer minimize fix-git__3f9c2a7e5b1d8c40");
}
