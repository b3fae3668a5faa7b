import type { Command } from "commander";
import { addExample } from "../options.ts";

export default function declareStatus(program: Command): void {
  const command = program
    .command("status")
    .description("show where each module stands, and what was spent")
    .action(async () => (await import("../actions/status.ts")).status(command));
  addExample(command, "lorimer -C my-agent status");
}
