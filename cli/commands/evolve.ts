import type { Command } from "commander";
import { attempts, positiveInteger, wholeNumber } from "../../kernel/support/values.ts";
import type { ModuleName } from "../../modules/contract.ts";
import {
  addDetails,
  addExample,
  addLabOptions,
  addProposerOptions,
  addTaskOptions,
  collect,
  EXAMPLE_MODEL,
  moduleName,
  PAPER_NAMES,
} from "../terminal/options.ts";

export default function declareEvolveCommands(program: Command): void {
  declareEvolve(program);
  declareGate(program);
}

function declareEvolve(program: Command): void {
  const command = program
    .command("evolve")
    .description("find edits that improve the harness, test them, and commit those that help")
    .argument("[module]", "loop, tools, observation, context or completion", moduleName)
    .option("--all", "all five modules, whose edits are tested in the same rollouts")
    .option("--idea <text>", "have the proposer write your own idea as one edit, and test it")
    .option("-k, --attempts <count>", "rollouts for each task in an epoch (default: 3)", attempts)
    .option("--batch <count>", "a round has this many times -k rollouts (default: 10)", positiveInteger)
    .option("--epochs <count>", "how many epochs new edits are proposed for (default: 3)", positiveInteger)
    .option("--proposer-command <command>", "your own coding agent writes the edits, confined to a scratch folder")
    .option("--proposer-env <name>", "give it this host variable, such as its key; may be repeated", collect)
    .option("--proposer-read <path>", "let it read this file or folder; may be repeated", collect)
    .option(
      "--experiments <units>",
      "the proposer's allowance for experiments in a round; most cost 1 (default: 12)",
      wholeNumber,
    )
    .option(
      "--warm-up <rounds>",
      "first try removing mechanisms and changing parameters, and make the result the base",
      wholeNumber,
    )
    .option("--blind", "show the proposer only outcomes and counts, and no text of any task")
    .option("--self-evolve", "let the proposer revise its own prompt, notes, skills, tools and hooks")
    .option("--optimizer <dir>", "use the optimizer/ folder that --self-evolve made in another workspace")
    .action(async (module?: ModuleName) => (await import("../actions/evolve.ts")).evolve(command, module));
  addProposerOptions(addLabOptions(addTaskOptions(command)));
  addDetails(command, "The modules also go by these names:", `  ${PAPER_NAMES.join(", ")}`);
  addExample(
    command,
    `lorimer evolve observation -p tasks/ -m ${EXAMPLE_MODEL} --max-usd 20`,
    "lorimer evolve --all --max-usd 150",
    'lorimer evolve --idea "Run the linter after each edit"',
  );
}

function declareGate(program: Command): void {
  const command = program
    .command("gate")
    .description("test your own edit in harness/, and commit it if it helps")
    .argument("[module]", "the module that you edited", moduleName)
    .option("--title <text>", "the commit's subject")
    .option("--allowance <count>", "the most rollouts to spend on evidence (default: 200)", positiveInteger)
    .option("--edit <id>", "test an undecided edit further; status lists them")
    .option("--keep", "accept the edit without measuring its benefit; the log says so")
    .action(async (module?: ModuleName) => (await import("../actions/evolve.ts")).gate(command, module));
  addProposerOptions(addLabOptions(addTaskOptions(command)));
  addExample(
    command,
    'lorimer gate observation --title "Keep error lines from the cut middle"',
    "lorimer gate --edit loop-2-1",
  );
}
