import { createRequire } from "node:module";
import { Command } from "commander";
import { inert } from "../kernel/support/text.ts";
import declareClean from "./commands/clean.ts";
import declareCorpus from "./commands/corpus.ts";
import declareEvolveCommands from "./commands/evolve.ts";
import declareExperimentCommands from "./commands/experiment.ts";
import declareHistoryCommands from "./commands/history.ts";
import declareMiningCommands from "./commands/mining.ts";
import declareReleaseCommands from "./commands/release.ts";
import declareServe from "./commands/serve.ts";
import declareStartCommands from "./commands/start.ts";
import declareWorker from "./commands/worker.ts";
import { addDetails, addExample, EXAMPLE_MODEL } from "./terminal/options.ts";

/** These only declare commands, and import what does the work when one runs. That keeps `--help` quick. */
const DECLARATIONS = [
  declareStartCommands,
  declareEvolveCommands,
  declareReleaseCommands,
  declareHistoryCommands,
  declareMiningCommands,
  declareServe,
  declareExperimentCommands,
  declareCorpus,
  declareWorker,
  declareClean,
];

/** The headings of `--help`. Most users need only the first. */
const GROUPS = {
  "Main commands:": ["demo", "init", "evolve", "merge", "eval", "report"],
  "Before and during a search:": ["corpus", "doctor", "plan", "status", "log", "ledger"],
  "Use a release:": ["export", "serve", "promote"],
  "Learn why an agent fails:": ["run", "import", "mine", "search"],
  "Edit and experiment by hand:": ["gate", "verify", "replay", "perturb", "minimize"],
  "Machines:": ["worker", "clean"],
};

export function buildProgram(): Command {
  const program = new Command("lorimer")
    .description("Improves the harness of a command-line agent: the prompt, tools and loop around its model.")
    .option("-C, --workspace <dir>", "the folder with the settings, harness and results", ".")
    .option("--json", "print the result as one JSON object")
    .version(createRequire(import.meta.url)("lorimer/package.json").version, "-V, --version", "print the version")
    .configureHelp({ showGlobalOptions: true, subcommandTerm: (command) => command.name() })
    .configureOutput({ outputError: (text, write) => write(inert(text)) })
    .exitOverride();
  for (const declare of DECLARATIONS) declare(program);
  arrange(program);
  program.commandsGroup("Help:").helpCommand("help", "show a command's options and an example");
  addDetails(program, "New here? docs/overview.md follows one edit from start to end, and explains the words.");
  return addExample(
    program,
    "lorimer demo",
    `lorimer evolve observation -p tasks/ -m ${EXAMPLE_MODEL} --max-usd 20`,
    "lorimer evolve --help",
  );
}

/** Commander lists commands and their headings in the order of `commands`. */
function arrange(program: Command): void {
  const order = Object.values(GROUPS).flat();
  (program.commands as Command[]).sort((a, b) => order.indexOf(a.name()) - order.indexOf(b.name()));
  for (const [heading, names] of Object.entries(GROUPS))
    for (const command of program.commands) if (names.includes(command.name())) command.helpGroup(heading);
}
