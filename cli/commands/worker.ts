import { type Command, Option } from "commander";
import { positiveInteger, span } from "../../kernel/support/values.ts";
import { addExample, collect, queueOption } from "../terminal/options.ts";

export default function declareWorker(program: Command): void {
  const command = program
    .command("worker")
    .description("run rollouts for other machines, from a shared queue")
    .addOption(queueOption("the Redis or Valkey server").makeOptionMandatory())
    .option("-n, --concurrency <count>", "jobs at once (default: 4)", positiveInteger)
    .addOption(new Option("-e, --env <engine>", "the container engine").choices(["docker", "podman"]))
    .option(
      "--allow-server <url[=KEY_VARIABLE]>",
      "a model server that jobs may name, and its key; may be repeated",
      collect,
    )
    .option("--allow-env <name>", "let tasks read this host variable; may be repeated", collect)
    .option("--patience <seconds>", "silence after which its jobs go to other workers (default: 20)", span)
    .action(async () => (await import("../actions/worker.ts")).worker(command));
  addExample(command, "lorimer worker --queue redis://queue.example:6379 -n 8");
}
