import { type Command, Option } from "commander";
import { attempts, positiveInteger } from "../../kernel/support/values.ts";
import { addExample, addLabOptions, addNameOptions, collect } from "../terminal/options.ts";

/** Shared options that are about a solver, which these commands do not run. */
const SOLVER_FLAGS = ["--max-steps", "--max-rollouts"];
const MODEL_FLAGS = ["--model", "--base-url", "--protocol", "--max-usd", "--max-tokens"];

export function declareMakingTasks(corpus: Command): void {
  const kinds = ["history", "repository", "documents", "data"];
  const generate = corpus
    .command("generate <source>")
    .description("make validated tasks from a git repository (path or URL), documents or data files")
    .option("-o, --output <dir>", "where the tasks go", "tasks")
    .option("--count <count>", "how many tasks this source should have there", positiveInteger, 10)
    .addOption(
      new Option("--from <kind>", "what to use; only history needs no model (default: by the source)").choices(kinds),
    )
    .option("--category <label>", "the kind of task for the model to write; may be repeated", collect)
    .option("--license <name>", "the source's licence (default: read from the source)")
    .option("--base-image <image>", "the image that the tasks start from")
    .option("--setup <command>", "installs a repository's dependencies in the image")
    .option("--test-command <command>", "runs a repository's tests; {files} stands for the test files")
    .action(async (source: string) => (await import("../actions/make-tasks.ts")).generate(generate, source));
  addExample(
    addValidationOptions(generate, SOLVER_FLAGS),
    "lorimer corpus generate path/to/repository --count 20",
    "lorimer corpus generate datasets/ --category data-science -m provider/model --max-usd 5",
  );

  const validate = corpus
    .command("validate <path>")
    .description("check that tasks build, can be solved and cannot be cheated; exits with 1 if any is rejected")
    .action(async (path: string) => (await import("../actions/make-tasks.ts")).validate(validate, path));
  addExample(
    addValidationOptions(addNameOptions(validate), [...SOLVER_FLAGS, ...MODEL_FLAGS]),
    "lorimer corpus validate tasks/ -n 8",
  );

  const synthesize = corpus
    .command("synthesize <path>")
    .description("have a model write tests for tasks that lack them, and freeze those tests")
    .action(async (path: string) => (await import("../actions/make-tasks.ts")).synthesize(synthesize, path));
  addExample(
    addValidationOptions(addNameOptions(synthesize), SOLVER_FLAGS),
    "lorimer corpus synthesize tasks/ -m provider/model",
  );
}

function addValidationOptions(command: Command, hidden: readonly string[]): Command {
  command.option("-k, --attempts <count>", "how many times a reference solution must pass", attempts, 3);
  for (const option of addLabOptions(command).options) {
    option.hideHelp(hidden.includes(option.long ?? ""));
    option.description = option.description.replace("the solver", "the writer");
  }
  return command;
}
