import type { Command } from "commander";
import { examine } from "../../evolve/doctor.ts";
import { workspaceFor } from "../lab.ts";
import { flagsOf } from "../options.ts";
import { type Line, show, styled } from "../output.ts";

export async function doctor(command: Command): Promise<void> {
  const flags = flagsOf(command);
  const checks = await examine(await workspaceFor(flags), flags);
  const ok = checks.every(({ fix }) => !fix);
  show(command, { ok, checks }, [
    ...checks.flatMap(({ name, found, fix }): Line[] => [
      [fix ? styled("red", "fix ") : styled("green", "ok  "), `${name}: ${found}`],
      ...(fix?.split("\n").map((line) => `    ${line}`) ?? []),
    ]),
    ok ? "Next: lorimer plan" : "Next: lorimer doctor, once these are fixed",
  ]);
  if (!ok) process.exitCode = 1;
}
