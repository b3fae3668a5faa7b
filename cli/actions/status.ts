import type { Command } from "commander";
import { type Status, statusOf } from "../../evolve/status.ts";
import { openWorkspace } from "../../evolve/workspace/workspace.ts";
import { compact, dollars } from "../../kernel/support/format.ts";
import { describeCaps, describeSpend, SIMULATED } from "../lab.ts";
import { flagsOf } from "../options.ts";
import { show, table } from "../output.ts";

const COUNTS = ["rounds", "accepted", "rejected", "undecided", "pruned", "pending"] as const;

export async function status(command: Command): Promise<void> {
  const status = await statusOf(await openWorkspace(flagsOf(command).workspace));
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
      ["Caps", `${describeCaps(caps)} in lorimer.toml`],
      ["Releases", releases.join(", ") || "none"],
    ]),
    "",
    ...table([["module", ...COUNTS], ...modules.map((row) => [row.module, ...COUNTS.map((key) => `${row[key]}`)])]),
    ...(status.simulated ? [SIMULATED] : []),
    `Next: lorimer ${nextCommand(status)}`,
  ]);
}

function nextCommand({ modules, splits, releases }: Status): string {
  const unfinished = modules.find((module) => module.unfinished);
  if (unfinished) return `evolve ${unfinished.module}, to resume`;
  if (releases.length > 0) return "eval, or report";
  if (modules.some(({ accepted }) => accepted > 0)) return "merge, or log";
  return splits ? "evolve observation" : "import JOBS, or evolve observation -p TASKS";
}
