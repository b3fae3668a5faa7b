import type { Command } from "commander";
import { positiveInteger } from "../../kernel/support/values.ts";
import { addExample, addLabOptions } from "../terminal/options.ts";

export default function declareExperimentCommands(program: Command): void {
  declareReplay(program);
  declarePerturb(program);
  declareMinimize(program);
  declareVerify(program);
}

function declareReplay(program: Command): void {
  const command = program
    .command("replay")
    .description("run a training trial's commands again, with no model")
    .argument("<trial>", "a trial's name or folder")
    .action(async (trial: string) => (await import("../actions/experiment.ts")).replay(command, trial));
  addExample(addLabOptions(command), "lorimer replay fix-git__3f9c2a7e5b1d8c40");
}

function declarePerturb(program: Command): void {
  const command = program
    .command("perturb")
    .description("replace or leave out one step of a training trial, and let the model go on from there")
    .argument("<trial>", "a trial's name or folder")
    .argument("<step>", "as findings cite it", positiveInteger)
    .argument("[command]", "runs in the step's place, in the sandbox")
    .action(async (trial: string, step: number, replacement?: string) =>
      (await import("../actions/experiment.ts")).replay(command, trial, { step, command: replacement }),
    );
  addExample(addLabOptions(command), "lorimer perturb fix-git__3f9c2a7e5b1d8c40 7 'git stash pop'");
}

function declareMinimize(program: Command): void {
  const command = program
    .command("minimize")
    .description("cut a failed training trial to the fewest steps that fail the same tests")
    .argument("<trial>", "a trial's name or folder")
    .option("--max-replays <count>", "stop after this many (default: 60)", positiveInteger)
    .action(async (trial: string) => (await import("../actions/experiment.ts")).minimize(command, trial));
  addExample(addLabOptions(command), "lorimer minimize fix-git__3f9c2a7e5b1d8c40");
}

function declareVerify(program: Command): void {
  const command = program
    .command("verify")
    .description("try the uncommitted edit in harness/ on a few training tasks")
    .argument("<task...>", "up to three that it should fix")
    .option("--canary <task>", "one that should go on passing (default: one that has passed)")
    .action(async (tasks: string[]) => (await import("../actions/experiment.ts")).verify(command, tasks));
  addExample(addLabOptions(command), "lorimer verify fix-git regex-log");
}
