import type { Command } from "commander";
import { attempts, positiveInteger, seed, share } from "../../kernel/support/values.ts";
import { addExample, addLabOptions, collect } from "../terminal/options.ts";
import { declareMakingTasks } from "./make-tasks.ts";

export default function declareCorpus(program: Command): void {
  const corpus = program.command("corpus").description("build a corpus of tasks that is disjoint from a benchmark");
  addExample(corpus, "lorimer corpus screen tasks/ --against benchmark/ && lorimer corpus split tasks/");

  const list = corpus
    .command("list <path>")
    .description("read task folders and say what is wrong with any; runs nothing")
    .action(async (path: string) => (await import("../actions/corpus.ts")).list(list, path));
  addExample(list, "lorimer corpus list tasks/");

  const screen = corpus
    .command("screen <path>")
    .description("find tasks that overlap a benchmark, and near-duplicates; exits with 1 if any is flagged")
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
    .option("--all", "ask again about tasks that are already decided")
    .action(async (path: string) => (await import("../actions/review.ts")).review(review, path));
  addExample(review, "lorimer corpus review tasks/", "lorimer corpus review tasks/ --export review.toml");

  const split = corpus
    .command("split <path>")
    .description("measure difficulty, choose a mix, and lock train, validation and test in splits.json")
    .option("-k, --attempts <count>", "rollouts of each task", attempts, 3)
    .option("--no-measure", "split without rollouts")
    .option("--size <count>", "how many tasks to choose", positiveInteger)
    .option("--seed <number>", "a new seed deals all families anew; otherwise earlier tasks keep their split", seed)
    .option("--sentence-model <name>", "the model that finds reworded tasks, from Hugging Face or a folder")
    .option("--no-sentence-model", "split with no download; misses rewordings")
    .action(async (path: string) => (await import("../actions/corpus.ts")).split(split, path));
  addExample(addLabOptions(split), "lorimer corpus split tasks/ -m provider/model --max-usd 20");

  declareMakingTasks(corpus);
}
