import type { Command } from "commander";
import { addExample, positiveInteger } from "../options.ts";

export default function declareDemo(program: Command): void {
  const command = program
    .command("demo")
    .description("evolve, merge, evaluate and export with a simulated model: no key, container or download")
    .argument("[dir]", "where (default: lorimer-demo in the -C folder)")
    .option("--seed <number>", "another split of the starter tasks, and other batches", positiveInteger)
    .action(async (dir?: string) => (await import("../actions/demo.ts")).demo(command, dir));
  addExample(command, "lorimer demo");
}
