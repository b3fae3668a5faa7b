import type { Command } from "commander";
import { examine } from "../../../workspace/doctor.ts";
import { addressed, next, withSameFlags } from "../../terminal/hints.ts";
import { flagsOf } from "../../terminal/options.ts";
import { type Line, show, styled } from "../../terminal/output.ts";
import { withLiveLine } from "../../terminal/progress.ts";
import { workspaceFor } from "../../terminal/workspace.ts";

export async function doctor(command: Command): Promise<void> {
  const flags = flagsOf(command);
  const workspace = await workspaceFor(flags);
  const checks = await withLiveLine(() => examine(workspace, flags), "Checking");
  const ok = checks.every(({ fix }) => !fix);
  show(command, { ok, checks }, [
    ...checks.flatMap(({ name, found, fix }): Line[] => [
      [fix ? styled("red", "fix ") : styled("green", "ok  "), `${name}: ${addressed(command, found)}`],
      ...(fix?.split("\n").map((line) => `    ${addressed(command, line)}`) ?? []),
    ]),
    ok
      ? next(command, withSameFlags(command, "plan"))
      : `Fix these. ${next(command, withSameFlags(command, "doctor"))}`,
  ]);
  if (!ok) process.exitCode = 1;
}
