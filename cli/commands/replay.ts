import type { Command } from "commander";
import { addExample, addLabOptions } from "../options.ts";

export default function declareReplay(program: Command): void {
  const command = program
    .command("replay")
    .description("run a training trial's commands again, with no model")
    .argument("<trial>", "a trial's name or folder")
    .action(async (trial: string) => (await import("../actions/experiment.ts")).replayTrial(command, trial));
  addExample(addLabOptions(command), "lorimer replay fix-git__3f9c2a7e5b1d8c40");
}
