import type { Command } from "commander";
import { addExample } from "../options.ts";

export default function declarePromote(program: Command): void {
  const command = program
    .command("promote")
    .description("make a release the base of this workspace's next cycle")
    .argument("[release]", "lite, medium, heavy or a tag such as v1-heavy (default: medium)")
    .action(async (release?: string) => (await import("../actions/release.ts")).promoteRelease(command, release));
  addExample(command, "lorimer promote heavy");
}
