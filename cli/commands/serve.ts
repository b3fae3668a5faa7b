import type { Command } from "commander";
import { port } from "../../kernel/support/values.ts";
import { addExample } from "../terminal/options.ts";

export default function declareServe(program: Command): void {
  const command = program
    .command("serve")
    .description("put a harness between your own agent and its model")
    .argument("[harness]", "lite, medium, heavy, a module, a tag or a folder (default: harness/ as it stands)")
    .option("--port <number>", "0 takes any free one", port, 4141)
    .option("--host <address>", "listen on this address, not loopback; needs LORIMER_GATEWAY_TOKEN")
    .option("-m, --model <name>", "provider/model (default: the workspace's)")
    .option("--base-url <url>", "that model's server")
    .action(async (harness?: string) => (await import("../actions/serve.ts")).serve(command, harness));
  addExample(command, "lorimer serve heavy --port 4141");
}
