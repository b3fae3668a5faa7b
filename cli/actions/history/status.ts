import type { Command } from "commander";
import { compact, counted, dollars } from "../../../kernel/support/format.ts";
import { bundlePaths } from "../../../mining/store/store.ts";
import { describeCaps, describeSpend, SIMULATED } from "../../../report/data/wording.ts";
import { type Status, statusOf } from "../../../report/status.ts";
import { readLog } from "../../../workspace/log.ts";
import { openWorkspace, type Workspace } from "../../../workspace/workspace.ts";
import { next, quoted } from "../../terminal/hints.ts";
import { flagsOf } from "../../terminal/options.ts";
import { show, table } from "../../terminal/output.ts";
import { evolveWords } from "../../terminal/workspace.ts";

const COUNTS = ["rounds", "accepted", "rejected", "undecided", "pruned", "pending"] as const;

export async function status(command: Command): Promise<void> {
  const workspace = await openWorkspace(flagsOf(command).workspace);
  const status = await statusOf(workspace);
  const { solver, splits, trials, spent, caps, modules, releases } = status;
  const roles = Object.entries(spent.byRole).map(([role, { inputTokens, cachedTokens, outputTokens, usd }]) => [
    `  ${role}`,
    `${compact(inputTokens)} in (${compact(cachedTokens)} cached), ${compact(outputTokens)} out${usd > 0 ? `, ${dollars(usd)}` : ""}`,
  ]);
  const imported = bundlePaths(workspace.stateDir).length;
  show(command, { ...status, imported }, [
    ...table([
      ["Solver", solver ?? "none"],
      ["Tasks", splits ? `${splits.train} train, ${splits.validation} validation, ${splits.test} test` : "none"],
      ["Trials", `${trials.passed} passed, ${trials.failed} failed, ${trials.unscored} unscored`],
      ...(imported > 0 ? [["Imported", counted(imported, "trial")]] : []),
      ["Spent", describeSpend(spent)],
      ...roles,
      ["Caps", describeCaps(caps)],
      ["Releases", releases.join(", ") || "none"],
    ]),
    "",
    ...table([["module", ...COUNTS], ...modules.map((row) => [row.module, ...COUNTS.map((key) => `${row[key]}`)])]),
    ...(status.simulated ? [SIMULATED] : []),
    next(command, ...nextCommands(workspace, status, imported)),
  ]);
}

function nextCommands(workspace: Workspace, { modules, splits, solver }: Status, imported: number): string[] {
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
