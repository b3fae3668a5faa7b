import { type Command, Option } from "commander";
import { port } from "../../kernel/support/values.ts";
import type { ModuleName } from "../../modules/contract.ts";
import { addExample, moduleName } from "../terminal/options.ts";

export default function declareHistoryCommands(program: Command): void {
  const status = program
    .command("status")
    .description("show where each module stands, and what was spent")
    .action(async () => (await import("../actions/history.ts")).status(status));
  addExample(status, "lorimer -C my-agent status");

  const log = program
    .command("log")
    .description("show each round and edit, with its verdict and the reasons")
    .argument("[module]", "only this module", moduleName)
    .option("--diff", "show each edit's diff too")
    .action(async (module?: ModuleName) => (await import("../actions/history.ts")).log(log, module));
  addExample(log, "lorimer log observation --diff");

  const report = program
    .command("report")
    .description("write the results as one HTML page")
    .option("-o, --out <file>", "where to write it (default: report.html in the workspace)")
    .addOption(new Option("--watch", "serve it on this machine instead, and keep it up to date").conflicts("out"))
    .addOption(
      new Option("--port <number>", "the port for --watch (default: any free one)")
        .argParser(port)
        .implies({ watch: true })
        .conflicts("out"),
    )
    .action(async () => (await import("../actions/history.ts")).report(report));
  addExample(report, "lorimer report", "lorimer -C my-agent report --watch");

  const ledger = program
    .command("ledger")
    .description("show the proposer's notes: what it saw, predicted and learnt")
    .argument("[module]", "only this module's", moduleName)
    .action(async (module?: ModuleName) => (await import("../actions/history.ts")).showLedger(ledger, module));
  addExample(ledger, "lorimer ledger observation");
}
