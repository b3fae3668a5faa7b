import type { Command } from "commander";
import { addExample, addLabOptions, positiveInteger } from "../options.ts";

export default function declarePerturb(program: Command): void {
  const command = program
    .command("perturb")
    .description("replay a training trial with one step replaced or left out")
    .argument("<trial>", "a trial's name or folder")
    .argument("<step>", "as findings cite it", positiveInteger)
    .argument("[command]", "runs in the step's place, in the sandbox")
    .action(async (trial: string, step: number, replacement?: string) =>
      (await import("../actions/experiment.ts")).replayTrial(command, trial, { step, replacement }),
    );
  addExample(addLabOptions(command), "lorimer perturb fix-git__3f9c2a7e5b1d8c40 7 'git stash pop'");
}
