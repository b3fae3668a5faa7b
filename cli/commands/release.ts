import type { Command } from "commander";
import { attempts, positiveInteger } from "../../kernel/support/values.ts";
import {
  addDetails,
  addExample,
  addLabOptions,
  addProposerOptions,
  addTaskOptions,
  EXAMPLE_MODEL,
} from "../terminal/options.ts";

export default function declareReleaseCommands(program: Command): void {
  const merge = program
    .command("merge")
    .description("combine the accepted edits into releases: lite, medium and heavy")
    .option(
      "--allowance <count>",
      "rollouts to spend (default: what the budget covers once eval is paid for)",
      positiveInteger,
    )
    .action(async () => (await import("../actions/release.ts")).merge(merge));
  addProposerOptions(addLabOptions(merge));
  addExample(merge, "lorimer merge");

  const evaluate = program
    .command("eval")
    .description("compare a release with its base on tasks that the search never saw")
    .argument("[release]", "lite, medium, heavy, a module, a tag or a folder (default: medium)")
    .option(
      "-k, --attempts <count>",
      "rollouts of each task by each harness (default: 3, if the budget covers it)",
      attempts,
    )
    .option("--base <harness>", "compare with this one, not with what the release grew from")
    .option("--against <job>", "compare with a Harbor job folder too, or with an imported agent by name")
    .option("--sentence-model <name>", "the model that screens a benchmark by meaning, from Hugging Face or a folder")
    .option("--no-sentence-model", "screen a benchmark only by words, repositories and files; misses rewordings")
    .action(async (release?: string) => (await import("../actions/release.ts")).evalRelease(evaluate, release));
  addLabOptions(addTaskOptions(evaluate));
  addDetails(evaluate, "It runs the workspace's test tasks, unless -p or -d names a benchmark.");
  addExample(
    evaluate,
    "lorimer eval heavy",
    `lorimer eval heavy -p terminal-bench/ -m ${EXAMPLE_MODEL} --against jobs/my-agent`,
  );

  const exportFolder = program
    .command("export")
    .description("write a release as a folder that runs without Lorimer")
    .argument("[release]", "lite, medium, heavy, a module or a tag (default: medium)")
    .option("-o, --out <dir>", "where (default: releases/TAG in the workspace)")
    .action(async (release?: string) => (await import("../actions/release.ts")).exportFolder(exportFolder, release));
  addExample(exportFolder, "lorimer export heavy -o ../my-agent");

  const promote = program
    .command("promote")
    .description("make a release the starting point of the next search")
    .argument("[release]", "lite, medium, heavy or a tag such as v1-heavy (default: medium)")
    .action(async (release?: string) => (await import("../actions/release.ts")).promoteRelease(promote, release));
  addExample(promote, "lorimer promote heavy");
}
