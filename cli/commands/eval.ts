import type { Command } from "commander";
import { addExample, addLabOptions, addTaskOptions, positiveInteger } from "../options.ts";

export default function declareEval(program: Command): void {
  const command = program
    .command("eval")
    .description("run a release beside its base on the sealed split, or on a benchmark given with -p")
    .argument("[release]", "lite, medium, heavy, a module, a tag or a folder (default: medium)")
    .option(
      "-k, --attempts <count>",
      "rollouts of each task by each harness (default: 3, if the budget covers it)",
      positiveInteger,
    )
    .option("--base <harness>", "compare with this one, not with what the release grew from")
    .option("--against <job>", "compare with a Harbor job folder too, or with an imported agent by name")
    .option("--sentence-model <name>", "the model that screens by meaning, from Hugging Face or a folder")
    .option("--no-sentence-model", "screen only by words, repositories and files; misses rewordings")
    .action(async (release?: string) => (await import("../actions/release.ts")).evalRelease(command, release));
  addLabOptions(addTaskOptions(command));
  addExample(
    command,
    "lorimer eval heavy",
    "lorimer eval heavy -p terminal-bench/ -m openai/gpt-5-mini --against jobs/my-agent",
  );
}
