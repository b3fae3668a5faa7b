import type { Command } from "commander";
import { addExample } from "../options.ts";

export default function declareImport(program: Command): void {
  const command = program
    .command("import")
    .description("read any agent's Harbor jobs and ATIF files into the workspace")
    .argument("<paths...>", "job folders, trial folders or trajectory files")
    .action(async (paths: string[]) => (await import("../actions/import.ts")).importPaths(command, paths));
  addExample(command, "lorimer import jobs/ && lorimer mine");
}
