import type { Command } from "commander";
import { addDetails, addExample } from "../terminal/options.ts";

export default function declareClean(program: Command): void {
  const clean = program
    .command("clean")
    .description("free disk space that this workspace no longer needs")
    .option("--all-images", "also remove the images of its present tasks, which are built again when needed")
    .action(async () => (await import("../actions/clean.ts")).clean(clean));
  addDetails(
    clean,
    "It compresses the journals of finished trials, and removes those of test and multi-step tasks.",
    "It removes this workspace's images of tasks that are in no split. Results and trajectories stay.",
  );
  addExample(clean, "lorimer -C my-agent clean");
}
