import { join } from "node:path";
import type { Command } from "commander";
import { percent } from "../../../kernel/support/format.ts";
import { demoWorkspace, runDemo } from "../../../release/demo.ts";
import { describeSpend, SIMULATED } from "../../../report/data/wording.ts";
import type { LogEvent } from "../../../workspace/log.ts";
import { allTasks, splitsOf } from "../../../workspace/tasks.ts";
import { describeEvent } from "../../terminal/events.ts";
import { typed } from "../../terminal/hints.ts";
import { inLab } from "../../terminal/lab.ts";
import { flagsOf } from "../../terminal/options.ts";
import { say, show, styled } from "../../terminal/output.ts";
import { describeRace } from "../../terminal/race.ts";

export async function demo(command: Command, dir?: string): Promise<void> {
  const flags = flagsOf<{ seed?: number }>(command);
  const path = dir ?? join(flags.workspace, "lorimer-demo");
  const workspace = await demoWorkspace(path, flags.seed);
  const splits = await splitsOf(workspace);
  const { race, merge, evaluation, exported, spent } = await inLab(workspace, allTasks(splits), async (lab) => {
    const onStep = (step: string): void => say([styled("bold", `$ lorimer ${step}`)]);
    return { ...(await runDemo({ workspace, lab, splits, onEvent: sayVerdict }, onStep)), spent: lab.budget.spent };
  });
  const heldOut = evaluation
    ? { before: evaluation.base.score.passRate, after: evaluation.release.score.passRate }
    : null;
  const { accepted, rejected } = race;
  const data = { heldOut, accepted, rejected, simulated: true, workspace: workspace.dir, spent };
  show(command, { ...data, race, merge, eval: evaluation, export: exported }, [
    ...[describeRace(race), ...[merge, evaluation].map((event) => (event ? describeEvent(event) : []))].flatMap(
      (lines) => (lines.length > 0 ? ["", ...lines] : []),
    ),
    "",
    heldOut
      ? `On held-out families the pass rate went from ${percent(heldOut.before)} to ${percent(heldOut.after)}. Edits: ${accepted} accepted, ${rejected} rejected.`
      : "Nothing was released, so the held-out families stay sealed.",
    ...(evaluation?.verdict === "not shown"
      ? [`${evaluation.families} families are too few to prove that, so eval claims no gain.`]
      : []),
    `${SIMULATED} It took ${describeSpend(spent)}.`,
    ...(exported ? [`The release is in ${exported.path}.`] : []),
    `Next: ${typed(command, "report", path)}`,
  ]);
}

/** One line for each edit that is decided. The log has the rest. */
function sayVerdict(event: LogEvent): void {
  if (event.type !== "edit" || event.verdict === "undecided") return;
  if (event.module !== "integration" || event.verdict === "accepted") say(describeEvent(event)[0] ?? "");
}
