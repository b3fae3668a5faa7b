import type { Command } from "commander";
import { type Status, statusOf } from "../../evolve/status.ts";
import { type LogEvent, readLog } from "../../evolve/workspace/log.ts";
import { openWorkspace } from "../../evolve/workspace/workspace.ts";
import { compact, dollars } from "../../kernel/support/format.ts";
import { describeCaps, describeSpend, SIMULATED } from "../lab.ts";
import { flagsOf } from "../options.ts";
import { next, quoted, show, table } from "../output.ts";

const COUNTS = ["rounds", "accepted", "rejected", "undecided", "pruned", "pending"] as const;

export async function status(command: Command): Promise<void> {
  const workspace = await openWorkspace(flagsOf(command).workspace);
  const status = await statusOf(workspace);
  const { solver, splits, trials, spent, caps, modules, releases } = status;
  const roles = Object.entries(spent.byRole).map(([role, { inputTokens, cachedTokens, outputTokens, usd }]) => [
    `  ${role}`,
    `${compact(inputTokens)} in (${compact(cachedTokens)} cached), ${compact(outputTokens)} out${usd > 0 ? `, ${dollars(usd)}` : ""}`,
  ]);
  show(command, status, [
    ...table([
      ["Solver", solver ?? "none"],
      ["Tasks", splits ? `${splits.train} train, ${splits.validation} validation, ${splits.test} test` : "none"],
      ["Trials", `${trials.passed} passed, ${trials.failed} failed, ${trials.unscored} unscored`],
      ["Spent", describeSpend(spent)],
      ...roles,
      ["Caps", describeCaps(caps)],
      ["Releases", releases.join(", ") || "none"],
    ]),
    "",
    ...table([["module", ...COUNTS], ...modules.map((row) => [row.module, ...COUNTS.map((key) => `${row[key]}`)])]),
    ...(status.simulated ? [SIMULATED] : []),
    next(command, ...nextCommands(status, readLog(workspace))),
  ]);
}

function nextCommands({ modules, splits, solver }: Status, events: readonly LogEvent[]): string[] {
  const model = solver ? "" : " -m MODEL";
  const unfinished = modules.find((module) => module.unfinished);
  if (unfinished) return [`evolve ${unfinished.module}${model}`];
  const last = events.findLast(
    (event) => event.type !== "round" && (event.type !== "edit" || event.verdict === "accepted"),
  );
  if (last?.type === "eval") return ["report", `export ${quoted(last.release.name)}`];
  if (last?.type === "merge" && last.releases.length > 0) return [`eval${model}`, "report"];
  if (last?.type === "edit") return [`merge${model}`, "report"];
  return splits ? [`evolve --all${model}`] : ["import JOBS", `evolve observation -p TASKS${model}`];
}
