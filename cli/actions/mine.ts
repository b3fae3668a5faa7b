import type { Command } from "commander";
import {
  actionOf,
  type Comparison,
  comparePair,
  diagnoseWorkspace,
  type Finding,
  InputError,
  lineAt,
  type ModuleName,
  openWorkspace,
  readTrace,
  SIMULATED,
  type Step,
  StoppedError,
  textOf,
  type Workspace,
  type WorkspaceFindings,
} from "../../index.ts";
import { counted, percent } from "../../kernel/support/format.ts";
import { oneLine } from "../../kernel/support/text.ts";
import { addressed, next, quoted, typed } from "../terminal/hints.ts";
import { flagsOf } from "../terminal/options.ts";
import { type Line, type Lines, show, styled } from "../terminal/output.ts";
import { listening } from "../terminal/progress.ts";
import { evolveWords, existingWorkspace } from "../terminal/workspace.ts";

interface Flags {
  agent?: string;
  pair?: string[];
  show?: string;
  detectors?: boolean;
  cases?: number;
}

const SHOWN = { observed: 8, predicted: 3, citations: 2, agents: 3 };

export async function mine(command: Command, module?: ModuleName): Promise<void> {
  const flags = flagsOf<Flags>(command);
  const workspace = await existingWorkspace(flags);
  if (flags.show) return showTrace(command, workspace, flags.show);
  if (flags.pair) {
    const comparison = await comparePair(workspace, flags.pair);
    return show(command, comparison, describeComparison(comparison, process.stdout.columns || 140));
  }
  const detectors = flags.detectors || flags.proposer === "catalog";
  const { askedModel, ...mined } = await listening(command, (listeners) =>
    diagnoseWorkspace(workspace, { ...listeners, module, agent: flags.agent, maxCases: flags.cases, detectors }),
  );
  const top = mined.stopped ? undefined : mined.findings[0];
  show(command, mined, [
    ...describeFindings(command, mined, askedModel),
    top && next(command, evolveWords(await openWorkspace(workspace.dir), top.module)),
  ]);
  if (mined.stopped) throw new StoppedError(mined.stopped);
}

async function showTrace(command: Command, workspace: Workspace, address: string): Promise<void> {
  const [, name = address, id] = /^(.+):(\d+)$/.exec(address) ?? [];
  const { trial, steps: all } = await readTrace(workspace, name);
  const steps = all.filter((step) => id === undefined || step.id === Number(id));
  if (steps.length === 0) throw new InputError(`${name} has no ${id ? `step ${id}` : "trajectory"}.`);
  show(command, { trial, steps }, [
    ...steps.flatMap((step) => [
      [styled("bold", `Step ${step.id} (${step.subagent ?? step.source})`)],
      textOf(step),
      "",
    ]),
    trial.simulated && SIMULATED,
  ]);
}

function describeFindings(command: Command, mined: WorkspaceFindings, askedModel: boolean): Lines {
  const { trials, passed, failed, unscored, buckets, pairs, findings, agents, withheld, unexplained } = mined;
  const held = withheld > 0 ? [`Left out: ${counted(withheld, "trial")} of validation and test tasks.`] : [];
  if (trials === 0)
    return [...held, addressed(command, "No trials to mine. Get some with lorimer import JOBS or lorimer run.")];
  const more = agents.length > SHOWN.agents ? ` and ${agents.length - SHOWN.agents} more` : "";
  const [closest] = pairs.toSorted((a, b) => b.closeness - a.closeness);
  return [
    `${counted(trials, "trial")} of ${agents.slice(0, SHOWN.agents).join("; ")}${more}${agents.length > 1 ? " (choose with --agent)" : ""}`,
    `${passed} passed, ${failed} failed, ${unscored} unscored. Tasks: ${buckets.allSuccess} all-success, ${buckets.mixed} mixed, ${buckets.allFail} all-fail.`,
    ...held,
    "",
    ...section("Observed causes", findings, "observed"),
    ...section("Risks, not shown to cause failures", findings, "predicted"),
    findings.length === 0 && "No findings.",
    unexplained > 0 &&
      !askedModel &&
      `The detectors do not explain ${unexplained} of the ${failed} failures. A model can look closer: -m provider/model`,
    findings.length > 0 && `Read a cited step: ${typed(command, "mine --show TRIAL:STEP")}`,
    closest &&
      `See ${pairs.length > 1 ? `the closest of ${pairs.length} pairs` : "the pair"}: ${typed(command, `mine --pair ${quoted(closest.task)}`)}`,
    mined.simulated && SIMULATED,
  ];
}

/** The success on the left and the failure on the right: each step's action, and under it the end of its result. */
function describeComparison(comparison: Comparison, columns: number): Line[] {
  const { task, agent, model, closeness, success, failure, rows, borrowed } = comparison;
  const width = Math.max(20, Math.floor((columns - 3) / 2));
  const fit = (text: string): string => {
    const line = text.replace(/\s+$/, "").replace(/[\n\t]+/g, " ");
    return (line.length > width ? `${line.slice(0, width - 1)}…` : line).padEnd(width);
  };
  const across = (left: string, mark: string, right: string): string => `${fit(left)} ${mark} ${fit(right)}`.trimEnd();
  const action = (step?: Step): string =>
    step ? `${String(step.id).padStart(3)} ${actionOf(step).slice(0, 2 * width)}` : "";
  return [
    `${task}: ${agent} with ${model}, ${percent(closeness)} alike${borrowed ? "; the success ran under another harness" : ""}`,
    [styled("bold", across(`passed: ${success}`, " ", `failed: ${failure}`))],
    ...rows.flatMap((row): Line[] => [
      ...(row.parts ? [[styled("yellow", "── they part here ".padEnd(2 * width + 3, "─"))]] : []),
      across(action(row.success), markOf(row.similarity), action(row.failure)),
      [styled("dim", across(resultOf(row.success), " ", resultOf(row.failure)))],
    ]),
    ...(comparison.simulated ? [SIMULATED] : []),
  ];
}

function section(title: string, findings: readonly Finding[], basis: Finding["basis"]): Line[] {
  const all = findings.filter((finding) => finding.basis === basis);
  if (all.length === 0) return [];
  const rest = all.length > SHOWN[basis] ? [`${all.length - SHOWN[basis]} more with --json.`, ""] : [];
  return [[styled("bold", title)], ...all.slice(0, SHOWN[basis]).flatMap(describeFinding), ...rest];
}

function describeFinding(finding: Finding, index: number): Line[] {
  const { module, hook, mechanism, summary, tasks, contrast, advice, citations, source, error } = finding;
  const rates =
    contrast &&
    `; in ${contrast.failures.showing} of ${contrast.failures.of} failures and ${contrast.successes.showing} of ${contrast.successes.of} successes`;
  return [
    [
      `${index + 1}. `,
      styled("cyan", `${module}.${hook}${mechanism ? ` (${mechanism})` : ""}`),
      `: ${oneLine(summary)}`,
    ],
    `   ${counted(tasks.length, "task")}${rates ?? ""}${source === "model" ? "; diagnosed by the model" : ""}`,
    ...citations
      .slice(0, SHOWN.citations)
      .map(({ trial, step, quote }) => [styled("dim", `   ${trial}:${step}  ${oneLine(quote).slice(0, 80)}`)]),
    ...(error ? [`   ${oneLine(error)}`] : []),
    ...(advice ? [`   Try: ${oneLine(advice)}`] : []),
    "",
  ];
}

function markOf(similarity: number): string {
  if (similarity === 1) return "=";
  return similarity >= 0.5 ? "~" : "|";
}

/** The last line that is more than a prompt. */
function resultOf(step?: Step): string {
  const line = step?.output.split("\n").findLast((one) => one.trim() !== "" && !/[$#>]\s*$/.test(one));
  return line ? `      ${lineAt(line)}` : "";
}
