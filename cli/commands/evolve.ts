import type { Command } from "commander";
import type { ModuleName } from "../../modules/contract.ts";
import {
  addExample,
  addLabOptions,
  addProposerOptions,
  addTaskOptions,
  moduleName,
  positiveInteger,
} from "../options.ts";

export default function declareEvolve(program: Command): void {
  const command = program
    .command("evolve")
    .description("roll out, mine, propose, gate and commit edits to one module")
    .argument("[module]", "loop, tools, observation, context or completion", moduleName)
    .option("-k, --attempts <count>", "rollouts of each training task in a batch (default: 3)", positiveInteger)
    .option("--batch <count>", "training tasks in a round (default: 10)", positiveInteger)
    .option("--epochs <count>", "passes over the training tasks (default: 3)", positiveInteger)
    .option("--proposer-command <command>", "your own coding agent writes the edits, in a scratch folder")
    .action(async (module?: ModuleName) => (await import("../actions/evolve.ts")).evolve(command, module));
  addProposerOptions(addLabOptions(addTaskOptions(command)));
  addExample(command, "lorimer evolve observation -p tasks/ -m openai/gpt-5-mini --max-usd 20");
}
