import { createRequire } from "node:module";
import { Command } from "commander";
import declareCorpus from "./commands/corpus.ts";
import declareDemo from "./commands/demo.ts";
import declareDoctor from "./commands/doctor.ts";
import declareEval from "./commands/eval.ts";
import declareEvolve from "./commands/evolve.ts";
import declareExport from "./commands/export.ts";
import declareGate from "./commands/gate.ts";
import declareImport from "./commands/import.ts";
import declareInit from "./commands/init.ts";
import declareLedger from "./commands/ledger.ts";
import declareLog from "./commands/log.ts";
import declareMakingTasks from "./commands/make-tasks.ts";
import declareMerge from "./commands/merge.ts";
import declareMine from "./commands/mine.ts";
import declareMinimize from "./commands/minimize.ts";
import declarePerturb from "./commands/perturb.ts";
import declarePlan from "./commands/plan.ts";
import declarePromote from "./commands/promote.ts";
import declareReplay from "./commands/replay.ts";
import declareReport from "./commands/report.ts";
import declareRun from "./commands/run.ts";
import declareSearch from "./commands/search.ts";
import declareStatus from "./commands/status.ts";
import declareVerify from "./commands/verify.ts";
import declareWorker from "./commands/worker.ts";
import { addExample } from "./options.ts";

/** Each command's file only declares it, and imports what does the work when it runs. That keeps `--help` quick. */
const GROUPS = {
  "Start:": [declareDemo, declareInit, declareDoctor, declarePlan],
  "Find what goes wrong:": [declareRun, declareImport, declareMine, declareSearch],
  "Evolve:": [declareEvolve, declareGate],
  "Release:": [declareMerge, declareEval, declareExport, declarePromote],
  "See what happened:": [declareStatus, declareLog, declareReport, declareLedger],
  "Experiment by hand:": [declareReplay, declarePerturb, declareMinimize, declareVerify],
  "Tasks and machines:": [declareCorpus, declareMakingTasks, declareWorker],
};

export function buildProgram(): Command {
  const program = new Command("lorimer")
    .description("Improves a command-line agent's harness from the agent's own traces.")
    .option("-C, --workspace <dir>", "the workspace", ".")
    .option("--json", "print the result as one JSON object")
    .version(createRequire(import.meta.url)("lorimer/package.json").version, "-V, --version", "print the version")
    .configureHelp({ showGlobalOptions: true, subcommandTerm: (command) => command.name() })
    .exitOverride();
  for (const [heading, declarations] of Object.entries(GROUPS)) {
    program.commandsGroup(heading);
    for (const declare of declarations) declare(program);
  }
  program.commandsGroup("Help:").helpCommand("help", "show a command's options and an example");
  return addExample(
    program,
    "lorimer demo",
    "lorimer evolve observation -p tasks/ -m openai/gpt-5-mini --max-usd 20",
    "lorimer evolve --help",
  );
}
