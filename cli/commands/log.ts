import type { Command } from "commander";
import type { ModuleName } from "../../modules/contract.ts";
import { addExample, moduleName } from "../options.ts";

export default function declareLog(program: Command): void {
  const command = program
    .command("log")
    .description("show each round and edit, with its verdict and the reasons")
    .argument("[module]", "only this module", moduleName)
    .option("--diff", "show each edit's diff too")
    .action(async (module?: ModuleName) => (await import("../actions/log.ts")).log(command, module));
  addExample(command, "lorimer log observation --diff");
}
