import type { Command } from "commander";
import { InputError } from "../../../kernel/support/errors.ts";
import type { Hit } from "../../../mining/lookup/lookup.ts";
import { SIMULATED } from "../../../report/data/wording.ts";
import { searchWorkspace } from "../../../workspace/mine.ts";
import { openWorkspace } from "../../../workspace/workspace.ts";
import { addressed, typed } from "../../terminal/hints.ts";
import { flagsOf } from "../../terminal/options.ts";
import { type Line, show, styled } from "../../terminal/output.ts";
import { withLiveLine } from "../../terminal/progress.ts";

export async function search(command: Command, text: string): Promise<void> {
  if (text.trim() === "") throw new InputError("Give some words to search for.");
  const flags = flagsOf<{ limit: number }>(command);
  const workspace = await openWorkspace(flags.workspace);
  const { steps, trials } = await withLiveLine((line) => searchWorkspace(workspace, text, flags.limit, line.progress));
  const lines = [
    ...section("Steps", steps),
    ...section("Trials", trials),
    steps.length > 0
      ? `Read one with: ${typed(command, "mine --show TRIAL:STEP")}`
      : addressed(command, "Nothing found. Trials come from lorimer import JOBS and lorimer run."),
    ...([...steps, ...trials].some(({ simulated }) => simulated) ? [SIMULATED] : []),
  ];
  show(command, { steps, trials }, lines);
}

function section(title: string, hits: readonly Hit[]): Line[] {
  const lines = hits.flatMap(({ trial, step, outcome, snippet }): Line[] => [
    `  ${trial}${step > 0 ? `:${step}` : ""} (${outcome})`,
    [styled("dim", `    ${snippet}`)],
  ]);
  return hits.length > 0 ? [[styled("bold", title)], ...lines, ""] : [];
}
