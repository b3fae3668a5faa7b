import type { Command } from "commander";
import { addExample } from "../options.ts";

export default function declareExport(program: Command): void {
  const command = program
    .command("export")
    .description("write a release as a folder that runs with no workspace")
    .argument("[release]", "lite, medium, heavy, a module or a tag (default: medium)")
    .option("-o, --out <dir>", "where (default: releases/TAG in the workspace)")
    .action(async (release?: string) => (await import("../actions/release.ts")).exportFolder(command, release));
  addExample(command, "lorimer export heavy -o ../my-agent");
}
