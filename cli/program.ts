import { readdirSync } from "node:fs";
import { createRequire } from "node:module";
import { Command } from "commander";

/** Each command's file only declares it, and imports what does the work when it runs. That keeps `--help` quick. */
export async function buildProgram(): Promise<Command> {
  const program = new Command("lorimer")
    .description("Improves a command-line agent's harness from the agent's own traces.")
    .version(createRequire(import.meta.url)("lorimer/package.json").version, "-V, --version", "print the version")
    .option("-C, --workspace <dir>", "the workspace", ".")
    .option("--json", "print the result as one JSON object")
    .configureHelp({ showGlobalOptions: true })
    .exitOverride();
  for (const file of readdirSync(new URL("commands", import.meta.url)).filter((name) => name.endsWith(".js"))) {
    (await import(`./commands/${file}`)).default(program);
  }
  return program;
}
