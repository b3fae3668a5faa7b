import { type Command, Option } from "commander";
import { attempts, positiveInteger, seed, share } from "../../kernel/support/values.ts";
import { addExample, addLabOptions, addNameOptions, collect } from "../terminal/options.ts";

/** Shared options that are about a solver, which generate, validate and synthesize do not run. */
const SOLVER_FLAGS = ["--max-steps", "--max-rollouts"];
const MODEL_FLAGS = ["--model", "--base-url", "--protocol", "--max-usd", "--max-tokens"];

export default function declareCorpus(program: Command): void {
  const corpus = program
    .command("corpus")
    .description("make and check tasks, and keep them apart from your benchmarks");
  addExample(corpus, "lorimer corpus screen tasks/ --against benchmark/ && lorimer corpus split tasks/");

  const list = corpus
    .command("list <path>")
    .description("read task folders and say what is wrong with any; runs nothing")
    .action(async (path: string) => (await import("../actions/corpus.ts")).list(list, path));
  addExample(list, "lorimer corpus list tasks/");

  const screen = corpus
    .command("screen <path>")
    .description("find tasks that overlap a benchmark or each other; exits with 1 if any is flagged")
    .option("--against <path>", "a benchmark: task folders, or files of {id, instruction}; may be repeated", collect)
    .option(
      "--sentence-model <name>",
      "an ONNX model on Hugging Face, or its folder (default: Xenova/all-MiniLM-L6-v2)",
    )
    .option("--no-sentence-model", "compare only words, repositories and files; misses rewordings")
    .option("--threshold <likeness>", "the likeness in meaning that flags a task, from 0 to 1", share)
    .option("--forget", "drop the benchmarks that this corpus was screened against before")
    .action(async (path: string) => (await import("../actions/corpus.ts")).screen(screen, path));
  addExample(screen, "lorimer corpus screen tasks/ --against terminal-bench/ --against swe-bench.jsonl");

  const review = corpus
    .command("review <path>")
    .description("accept or reject each flagged or doubtful task beside its nearest match")
    .option("--export <file>", "write the questions to a TOML file to fill in")
    .option("--import <file>", "take the decisions from that file")
    .option("--accept <repository>", "keep its tasks, except those worded like a benchmark's; may be repeated", collect)
    .option("--reject <repository>", "leave out all its tasks that are under review; may be repeated", collect)
    .option("--all", "ask again about tasks that are already decided")
    .action(async (path: string) => (await import("../actions/review.ts")).review(review, path));
  addExample(
    review,
    "lorimer corpus review tasks/",
    "lorimer corpus review tasks/ --reject pallets/flask",
    "lorimer corpus review tasks/ --export review.toml",
  );

  const split = corpus
    .command("split <path>")
    .description("choose tasks by difficulty, and split them into train, validation and test")
    .option("-k, --attempts <count>", "rollouts of each task", attempts, 3)
    .option("--no-measure", "do not run the tasks to measure their difficulty")
    .option("--size <count>", "how many tasks to choose", positiveInteger)
    .option("--seed <number>", "a new seed splits all tasks afresh; otherwise earlier tasks keep their split", seed)
    .option("--sentence-model <name>", "the model that finds reworded tasks, from Hugging Face or a folder")
    .option("--no-sentence-model", "split with no download; misses rewordings")
    .action(async (path: string) => (await import("../actions/corpus.ts")).split(split, path));
  addExample(addLabOptions(split), "lorimer corpus split tasks/ -m provider/model --max-usd 20");

  const kinds = ["repairs", "history", "bugs", "repository", "documents", "data"];
  const generate = corpus
    .command("generate <source...>")
    .description("make validated tasks from git repositories (paths or URLs), documents or data files")
    .option("-o, --output <dir>", "where the tasks go", "tasks")
    .option("--count <count>", "how many tasks each source should have there", positiveInteger, 10)
    .addOption(
      new Option(
        "--from <kind>",
        "history (commits), bugs (injected) and repairs (both) need no model (default: by the source)",
      ).choices(kinds),
    )
    .option("--category <label>", "the kind of task for the model to write; may be repeated", collect)
    .option("--license <name>", "the source's licence (default: read from the source)")
    .option("--base-image <image>", "the image that the tasks start from")
    .option("--setup <command>", "installs a repository's dependencies in the image")
    .option("--test-command <command>", "runs a repository's tests; {files} stands for a test file")
    .action(async (sources: string[]) => (await import("../actions/make-tasks.ts")).generate(generate, sources));
  addExample(
    addValidationOptions(generate, SOLVER_FLAGS),
    "lorimer corpus generate path/to/repository path/to/another --count 50",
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
    option.description = option.description.replace(/solves tasks.*/, "writes tasks or tests: provider/model");
  }
  return command;
}
