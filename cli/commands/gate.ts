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

export default function declareGate(program: Command): void {
  const command = program
    .command("gate")
    .description("gate the uncommitted edit in harness/, and commit it if it passes")
    .argument("<module>", "the module that you edited", moduleName)
    .option("--title <text>", "the commit's subject")
    .option("--allowance <count>", "the most rollouts to spend on evidence (default: 200)", positiveInteger)
    .action(async (module: ModuleName) => (await import("../actions/gate.ts")).gate(command, module));
  addProposerOptions(addLabOptions(addTaskOptions(command)));
  addExample(command, 'lorimer gate observation --title "Keep error lines from the cut middle"');
}
