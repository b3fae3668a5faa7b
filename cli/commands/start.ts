import { type Command, InvalidArgumentError } from "commander";
import { positiveInteger, seed } from "../../kernel/support/values.ts";
import { addExample, addLabOptions, addProposerOptions, addTaskOptions, EXAMPLE_MODEL } from "../terminal/options.ts";

export default function declareStartCommands(program: Command): void {
  const demo = program
    .command("demo")
    .description("try it all with a simulated model: no key, container or download")
    .argument("[dir]", "where (default: lorimer-demo in the -C folder)")
    .option("--seed <number>", "split and order the tasks another way", seed)
    .action(async (dir?: string) => (await import("../actions/start.ts")).demo(demo, dir));
  addExample(demo, "lorimer demo");

  const init = program
    .command("init")
    .description("make a workspace and split your tasks, or add tasks to one")
    .argument("[dir]", "where (default: the -C folder)")
    .option("--base <dir>", "start from this harness or exported release, not the baseline")
    .option("--agent <name>", "improve your own agent: its name in Harbor, or module:Class")
    .option("--agent-option <key=value>", "as Harbor's --ak; may be repeated", option)
    .option("--sentence-model <name>", "the model that finds reworded tasks, from Hugging Face or a folder")
    .option("--no-sentence-model", "split with no download; misses rewordings")
    .action(async (dir?: string) => (await import("../actions/start.ts")).init(init, dir));
  addProposerOptions(addLabOptions(addTaskOptions(init)));
  addExample(
    init,
    "lorimer init my-agent -m anthropic/claude-haiku-4-5 -p tasks/ --max-usd 150",
    `lorimer init my-agent --agent mini-swe-agent -m ${EXAMPLE_MODEL} -p tasks/`,
  );

  const doctor = program
    .command("doctor")
    .description("check the harness, models, tasks and sandbox, and say how to fix each")
    .action(async () => (await import("../actions/start.ts")).doctor(doctor));
  addProposerOptions(addLabOptions(addTaskOptions(doctor)));
  addExample(doctor, `lorimer doctor -p tasks/ -m ${EXAMPLE_MODEL}`);

  const plan = program
    .command("plan")
    .description("estimate the cost, the time and the smallest gain that could be shown")
    .option(
      "--pilot <tasks>",
      "tasks to run twice for the estimate, within 5% of the budget (default: 5)",
      positiveInteger,
    )
    .option("--no-pilot", "spend nothing: use stored trials, or assume a typical task")
    .action(async () => (await import("../actions/start.ts")).plan(plan));
  addLabOptions(addTaskOptions(plan));
  addExample(plan, "lorimer plan -p tasks/ -m anthropic/claude-haiku-4-5 --max-usd 150 --deadline 48h");
}

/** As in Harbor, a value is JSON where it can be. A version such as 2.10 is no number. */
function option(text: string, earlier: object = {}): object {
  const [, key, value = ""] = /^(\w+)=(.*)$/s.exec(text) ?? [];
  if (!key) throw new InvalidArgumentError("Give key=value.");
  try {
    return { ...earlier, [key]: key === "version" ? value : JSON.parse(value) };
  } catch {
    return { ...earlier, [key]: value };
  }
}
