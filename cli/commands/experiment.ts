import type { Command } from "commander";
import { positiveInteger } from "../../kernel/support/values.ts";
import { addDetails, addExample, addLabOptions } from "../terminal/options.ts";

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
  addDetails(
    command,
    "It repeats shell commands, but not typed keys or what mechanisms did. Imported trials cannot be replayed.",
    "It exits with 1 if the outcome differs from the trial's.",
  );
  addExample(addLabOptions(command), "lorimer replay fix-git__3f9c2a7e5b1d8c40");
}

function declarePerturb(program: Command): void {
  const command = program
    .command("perturb")
    .description("change one step of a training trial, and let the model go on from there")
    .argument("<trial>", "a trial's name or folder")
    .argument("<step>", "its number, as mine --show prints it", positiveInteger)
    .argument("[command]", "runs in the step's place, in the sandbox (default: the step is left out)")
    .action(async (trial: string, step: number, replacement?: string) =>
      (await import("../actions/experiment.ts")).replay(command, trial, { step, command: replacement }),
    );
  addDetails(command, "It costs one rollout, even if the sandbox cannot be rebuilt up to that step.");
  addExample(addLabOptions(command), "lorimer perturb fix-git__3f9c2a7e5b1d8c40 7 'git stash pop'");
}

function declareMinimize(program: Command): void {
  const command = program
    .command("minimize")
    .description("find the fewest steps of a failed trial that fail the same tests")
    .argument("<trial>", "a trial's name or folder")
    .option("--max-replays <count>", "stop after this many (default: 60)", positiveInteger)
    .action(async (trial: string) => (await import("../actions/experiment.ts")).minimize(command, trial));
  addDetails(command, "It exits with 1 if no steps can be singled out, as when doing nothing fails the same tests.");
  addExample(addLabOptions(command), "lorimer minimize fix-git__3f9c2a7e5b1d8c40");
}

function declareVerify(program: Command): void {
  const command = program
    .command("verify")
    .description("try the uncommitted edit in harness/ on a few training tasks")
    .argument("<task...>", "up to three tasks that it should fix")
    .option("--canary <task>", "a task that should go on passing (default: one that has passed)")
    .action(async (tasks: string[]) => (await import("../actions/experiment.ts")).verify(command, tasks));
  addDetails(command, "Its rollouts count towards the caps. It exits with 1 if a task does not pass.");
  addExample(addLabOptions(command), "lorimer verify fix-git regex-log");
}
