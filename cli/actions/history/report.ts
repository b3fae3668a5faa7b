import { statSync } from "node:fs";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import type { Command } from "commander";
import { InputError } from "../../../kernel/support/errors.ts";
import { writeText } from "../../../kernel/support/files.ts";
import { counted } from "../../../kernel/support/format.ts";
import { headlineOf } from "../../../report/data/headline.ts";
import { gatherReport } from "../../../report/data/report.ts";
import { pageOf } from "../../../report/html.ts";
import { serveReport } from "../../../report/serve.ts";
import { openWorkspace } from "../../../workspace/workspace.ts";
import { addressed } from "../../terminal/hints.ts";
import { flagsOf } from "../../terminal/options.ts";
import { say, show } from "../../terminal/output.ts";
import { withLiveLine } from "../../terminal/progress.ts";

export async function report(command: Command): Promise<void> {
  const flags = flagsOf<{ out?: string; watch?: boolean; port?: number }>(command);
  if (flags.watch) return watch(command, flags.workspace, flags.port);
  const workspace = await openWorkspace(flags.workspace);
  const path = resolve(flags.out ?? join(workspace.dir, "report.html"));
  if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) {
    throw new InputError(`${path} is a folder. Give -o a file, such as ${join(path, "report.html")}.`);
  }
  const gathered = await withLiveLine(({ progress }) => gatherReport(workspace, progress), "Reading trials");
  writeText(path, pageOf(gathered));
  const { unsplit } = gathered.traces;
  const { answer, detail } = headlineOf(gathered);
  show(command, { path, simulated: gathered.simulated }, [
    `${answer}. ${addressed(command, detail)}`,
    ...(unsplit > 0
      ? [`It read the traces of ${counted(unsplit, "task")} in no split. A later split keeps those out of test.`]
      : []),
    `Next: open ${pathToFileURL(path).href} in a browser`,
  ]);
}

async function watch(command: Command, dir: string, port?: number): Promise<void> {
  const { url } = await serveReport(dir, port);
  process.removeAllListeners("SIGINT").on("SIGINT", () => process.exit());
  show(command, { path: null, url }, [`Next: open ${url} in a browser`]);
  say("The page follows the workspace until you press Ctrl-C.");
}
