import { join } from "node:path";
import type { Command } from "commander";
import {
  CONFIG_FILE,
  demoWorkspace,
  describeCaps,
  describeSpend,
  examine,
  initWorkspace,
  type LogEvent,
  type Plan,
  planWorkspace,
  runDemo,
  SIMULATED,
  withSetting,
} from "../../index.ts";
import { sum } from "../../kernel/support/collections.ts";
import { compact, counted, dollars, duration, percent } from "../../kernel/support/format.ts";
import { describeEvent } from "../terminal/events.ts";
import { addressed, next, typed, withSameFlags } from "../terminal/hints.ts";
import { flagsOf, overridesOf } from "../terminal/options.ts";
import { describeRace, describeSealing } from "../terminal/outcomes.ts";
import { type Line, say, show, styled, table } from "../terminal/output.ts";
import { listening, withLiveLine } from "../terminal/progress.ts";
import { evolveWords, workspaceFor } from "../terminal/workspace.ts";

export async function demo(command: Command, dir?: string): Promise<void> {
  const flags = flagsOf<{ seed?: number }>(command);
  const path = dir ?? join(flags.workspace, "lorimer-demo");
  const workspace = await demoWorkspace(path, flags.seed);
  const onStep = (step: string): void => say([styled("bold", `$ lorimer ${step}`)]);
  const { race, merge, evaluation, exported, spent } = await listening(command, ({ onRollouts }) =>
    withSetting(workspace, { onRollouts, onEvent: sayVerdict }, async (setting) => ({
      ...(await runDemo(setting, onStep)),
      spent: setting.lab.budget.spent,
    })),
  );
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
      ? `On tasks that the search never saw, the pass rate went from ${percent(heldOut.before)} to ${percent(heldOut.after)}. Edits: ${accepted} accepted, ${rejected} rejected.`
      : "Nothing was released, so the test tasks were not run.",
    evaluation?.verdict === "not shown" &&
      `${evaluation.families} families of tasks are too few to prove that, so eval claims no gain on new tasks.`,
    `${SIMULATED} It took ${describeSpend(spent)}.`,
    exported && `The release is in ${exported.path}.`,
    `Next: ${typed(command, "report", path)}`,
  ]);
}

/** One line for each edit that is decided. The log has the rest. */
function sayVerdict(event: LogEvent): void {
  if (event.type !== "edit" || event.verdict === "undecided") return;
  if (event.module !== "integration" || event.verdict === "accepted") say(describeEvent(event)[0] ?? "");
}

interface InitFlags {
  base?: string;
  sentenceModel?: string | false;
  agent?: string;
  agentOption?: Record<string, string | number | boolean>;
}

export async function init(command: Command, given?: string): Promise<void> {
  const flags = flagsOf<InitFlags>(command);
  const settings = { ...overridesOf(flags), agent: { name: flags.agent, options: flags.agentOption } };
  const dir = given ?? flags.workspace;
  const { workspace, ...result } = await withLiveLine(({ progress }) =>
    initWorkspace(dir, settings, { ...flags, progress, onNote: say }),
  );
  const { splits: sizes, added, excluded } = result;
  const hasGrown = sizes && added > 0 && added < sum(Object.values(sizes));
  const choices =
    sizes && workspace.config.solver ? ["doctor"] : ["import JOBS", evolveWords(workspace, "observation")];
  show(command, { workspace: workspace.dir, ...result }, [
    `The workspace is ${workspace.dir}: settings in ${CONFIG_FILE}, the harness in harness/.`,
    sizes && `Tasks: ${sizes.train} train, ${sizes.validation} validation, ${sizes.test} test.`,
    hasGrown && `Added ${counted(added, "task")}. The others keep their split.`,
    ...excluded.flatMap(({ name, stage, reason }) => (stage === "screen" ? `Left out ${name}: ${reason}.` : [])),
    ...(sizes ? describeSealing(result) : []),
    `Next: ${choices.map((choice) => typed(command, choice, dir)).join(", or ")}`,
  ]);
}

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

export async function plan(command: Command): Promise<void> {
  const flags = flagsOf<{ pilot?: number | false }>(command);
  const workspace = await workspaceFor(flags);
  const plan = await listening(command, (listeners) =>
    planWorkspace(workspace, { ...flags, ...listeners, pilot: flags.pilot === false ? 0 : flags.pilot }),
  );
  const { pilot, rollout, caps } = plan;
  show(command, plan, [
    rollout.trials > 0
      ? `From ${counted(rollout.trials, "trial")}, of which ${pilot.passed} passed. Caps: ${describeCaps(caps)}.`
      : `Nothing is measured yet, so this assumes a typical task of 25 steps. Caps: ${describeCaps(caps)}.`,
    "",
    ...table([
      ["", "rollouts", "cost", "tokens", `time at -n ${workspace.config.concurrency}`],
      row("one rollout", { ...rollout, rollouts: 1 }),
      row("one module, all epochs", plan.full),
      row(`evolving within the caps: about ${counted(plan.evolve.edits, "edit")}`, plan.evolve),
      row(plan.merge.rollouts > 0 ? "merge" : "merge: releases what was accepted, unmeasured", plan.merge),
      row(`eval: ${counted(plan.eval.attempts, "attempt")} on ${counted(plan.eval.tasks, "test task")}`, plan.eval),
    ]),
    "The proposer's calls and the sandbox's start come on top.",
    "",
    ...describePower(plan),
    plan.simulated && SIMULATED,
    next(command, withSameFlags(command, "evolve observation")),
  ]);
}

function row(label: string, { rollouts, usd, tokens, seconds }: Plan["full"]): string[] {
  return [
    label,
    `${rollouts}`,
    usd === undefined ? "no price" : dollars(usd),
    compact(tokens),
    seconds > 0 ? duration(seconds) : "-",
  ];
}

function describePower({
  smallestGain,
  smallestGainOnTheseTasks,
  eval: { attempts, tasks, families },
}: Plan): string[] {
  if (attempts === 0)
    return ["The budget does not cover one attempt on each test task, so no gain could be shown. Raise the cap."];
  const size = (gain: number | null): string =>
    gain === null ? "no gain, however large" : `a gain of about ${Math.round(100 * gain)} points or more`;
  return [
    "Four times in five, eval would show:",
    `  on the ${counted(tasks, "test task")}, ${size(smallestGainOnTheseTasks)}`,
    `  on new tasks like them, from ${counted(families, "test family", "test families")}, ${size(smallestGain)}`,
    "More tasks of other families lower both, and more attempts hardly lower the second.",
  ];
}
