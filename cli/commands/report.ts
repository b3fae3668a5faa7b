import { type Command, Option } from "commander";
import { addExample, positiveInteger } from "../options.ts";

export default function declareReport(program: Command): void {
  const command = program
    .command("report")
    .description("write the evidence as one HTML page that works offline")
    .option("-o, --out <file>", "where to write it (default: report.html in the workspace)")
    .addOption(new Option("--watch", "serve it on this machine instead, and keep it up to date").conflicts("out"))
    .addOption(
      new Option("--port <number>", "the port for --watch (default: any free one)")
        .argParser(positiveInteger)
        .implies({ watch: true })
        .conflicts("out"),
    )
    .action(async () => (await import("../actions/report.ts")).report(command));
  addExample(command, "lorimer report", "lorimer -C my-agent report --watch");
}
