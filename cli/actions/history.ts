import { pathToFileURL } from "node:url";
import type { Command } from "commander";
import {
  describeCaps,
  describeSpend,
  type ModuleName,
  openWorkspace,
  readLedger,
  readLog,
  SIMULATED,
  type Status,
  serveReport,
  statusOf,
  type Workspace,
  waitingEdits,
  writeReport,
} from "../../index.ts";
import { compact, counted, dollars } from "../../kernel/support/format.ts";
import { describeEvent, describePool } from "../terminal/events.ts";
import { addressed, next, quoted } from "../terminal/hints.ts";
import { flagsOf } from "../terminal/options.ts";
import { say, show, styled, table } from "../terminal/output.ts";
import { withLiveLine } from "../terminal/progress.ts";
import { evolveWords } from "../terminal/workspace.ts";

const COUNTS = ["rounds", "accepted", "rejected", "undecided", "pruned", "pending"] as const;

export async function status(command: Command): Promise<void> {
  const workspace = await openWorkspace(flagsOf(command).workspace);
  const status = await statusOf(workspace);
  const { solver, splits, trials, spent, caps, modules, releases, imported } = status;
  const roles = Object.entries(spent.byRole).map(([role, { inputTokens, cachedTokens, outputTokens, usd }]) => [
    `  ${role}`,
    `${compact(inputTokens)} in (${compact(cachedTokens)} cached), ${compact(outputTokens)} out${usd > 0 ? `, ${dollars(usd)}` : ""}`,
  ]);
  show(command, status, [
    ...table([
      ["Solver", solver ?? "none"],
      ["Tasks", splits ? `${splits.train} train, ${splits.validation} validation, ${splits.test} test` : "none"],
      [
        "Trials",
        `${trials.passed} passed, ${trials.failed} failed, ${trials.unscored} unscored${trials.refused ? `; the provider refused ${trials.refused} of them` : ""}`,
      ],
      ...(imported > 0 ? [["Imported", counted(imported, "trial")]] : []),
      ["Spent", describeSpend(spent)],
      ...roles,
      ["Caps", describeCaps(caps)],
      ["Releases", releases.join(", ") || "none"],
    ]),
    "",
    ...table([["module", ...COUNTS], ...modules.map((row) => [row.module, ...COUNTS.map((key) => `${row[key]}`)])]),
    ...(status.waiting.length > 0 ? ["", ...describePool(status.waiting)] : []),
    status.simulated && SIMULATED,
    next(command, ...nextCommands(workspace, status)),
  ]);
}

function nextCommands(workspace: Workspace, { modules, splits, solver, imported }: Status): string[] {
  const model = solver ? "" : " -m MODEL";
  const unfinished = modules.find((module) => module.unfinished);
  if (unfinished) return [evolveWords(workspace, unfinished.module)];
  const last = readLog(workspace).findLast(
    (event) => event.type !== "round" && (event.type !== "edit" || event.verdict === "accepted"),
  );
  if (last?.type === "eval") return ["report", `export ${quoted(last.release.name)}`];
  if (last?.type === "merge" && last.releases.length > 0) return [`eval${model}`, "report"];
  if (last?.type === "edit") return [`merge${model}`, "report"];
  return [...(splits ? [] : [imported > 0 ? "mine" : "import JOBS"]), evolveWords(workspace, "--all")];
}

export async function log(command: Command, module?: ModuleName): Promise<void> {
  const flags = flagsOf<{ diff?: boolean }>(command);
  const workspace = await openWorkspace(flags.workspace);
  const all = readLog(workspace);
  const waiting = waitingEdits(workspace).filter((edit) => !module || edit.module === module);
  const events = all.filter((event) => !module || ("module" in event && event.module === module));
  const last = events.at(-1);
  show(command, { events, waiting }, [
    ...events.flatMap((event) => [
      ...describeEvent(event, true),
      flags.diff && event.type === "edit" ? event.diff : "",
    ]),
    ...describePool(waiting),
    last
      ? `By then this workspace had spent ${describeSpend(last.spent)}.`
      : `Nothing has happened${module ? ` to ${module}` : ""} yet.`,
    events.some(({ simulated }) => simulated) && SIMULATED,
    next(command, last ? "report" : "status"),
  ]);
}

export async function report(command: Command): Promise<void> {
  const flags = flagsOf<{ out?: string; watch?: boolean; port?: number }>(command);
  if (flags.watch) {
    const { url } = await serveReport(flags.workspace, flags.port);
    process.removeAllListeners("SIGINT").on("SIGINT", () => process.exit());
    show(command, { path: null, url }, [`Next: open ${url} in a browser`]);
    return say("The page follows the workspace until you press Ctrl-C.");
  }
  const workspace = await openWorkspace(flags.workspace);
  const { out } = flags;
  const written = await withLiveLine(({ progress }) => writeReport(workspace, { out, progress }), "Reading trials");
  const { path, report, headline } = written;
  const { unsplit } = report.traces;
  show(command, { path, simulated: report.simulated }, [
    `${headline.answer}. ${addressed(command, headline.detail)}`,
    headline.claims,
    unsplit > 0 &&
      `It read the traces of ${counted(unsplit, "task")} in no split. A later split keeps those out of test.`,
    `Next: open ${pathToFileURL(path).href} in a browser`,
  ]);
}

export async function showLedger(command: Command, only?: ModuleName): Promise<void> {
  const workspace = await openWorkspace(flagsOf(command).workspace);
  const ledgers = await readLedger(workspace, only);
  const modules = ledgers.map(({ lines: _, ...data }) => data);
  const simulated = readLog(workspace).some((event) => event.simulated);
  const lines = ledgers.flatMap(({ module, lines }) => [[styled("bold", module)], ...lines, ""]);
  const ending = lines.length === 0 ? `The ledger is empty. ${next(command, "status")}` : "--json gives every entry.";
  show(command, { modules, simulated }, [...lines, ending, ...(simulated ? [SIMULATED] : [])]);
}
