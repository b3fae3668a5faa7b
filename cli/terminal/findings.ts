import type { Command } from "commander";
import { SIMULATED, type WorkspaceFindings } from "../../index.ts";
import { counted } from "../../kernel/support/format.ts";
import { oneLine } from "../../kernel/support/text.ts";
import { addressed, quoted, typed } from "./hints.ts";
import { type Line, type Lines, styled } from "./output.ts";

type Finding = WorkspaceFindings["findings"][number];
type Loss = WorkspaceFindings["losses"][number];

const SHOWN = { findings: 8, citations: 2, agents: 3, reasons: 3, characters: 80 };
const KINDS: Record<Finding["kind"], string> = {
  cause: "Observed cause",
  crash: "Crash",
  diagnosis: "The model's diagnosis",
  waste: "Waste",
  risk: "Risk",
};

/** What `mine` prints: the counts, where the trials that did not pass went, and the findings. */
export function describeFindings(command: Command, mined: WorkspaceFindings, askedModel: boolean): Lines {
  const { trials, passed, failed, unscored, buckets, pairs, findings, losses, agents, withheld, unexplained } = mined;
  const held = withheld > 0 ? [`Left out: ${counted(withheld, "trial")} of validation and test tasks.`] : [];
  if (trials === 0)
    return [...held, addressed(command, "No trials to mine. Get some with lorimer import JOBS or lorimer run.")];
  const more = agents.length > SHOWN.agents ? ` and ${agents.length - SHOWN.agents} more` : "";
  const [closest] = pairs.toSorted((a, b) => b.closeness - a.closeness);
  return [
    `${counted(trials, "trial")} of ${agents.slice(0, SHOWN.agents).join("; ")}${more}${agents.length > 1 ? " (choose with --agent)" : ""}`,
    `${passed} passed, ${failed} failed, ${unscored} unscored. Tasks: ${buckets.allSuccess} always passed, ${buckets.mixed} sometimes, ${buckets.allFail} never.`,
    ...held,
    "",
    ...(losses.length > 0 ? [[styled("bold", "What did not pass")], ...losses.flatMap(describeLoss), ""] : []),
    ...describeAll(findings),
    unexplained > 0 &&
      `Unexplained: ${unexplained} of the ${counted(failed, "failure")}.${askedModel ? "" : " A model can look closer: -m provider/model"}`,
    findings.length + losses.length > 0 &&
      `Read a trial and its tests, or a step: ${typed(command, "mine --show TRIAL[:STEP]")}`,
    closest &&
      `See ${pairs.length > 1 ? `the closest of ${pairs.length} pairs` : "the pair"}: ${typed(command, `mine --pair ${quoted(closest.task)}`)}`,
    mined.simulated && SIMULATED,
  ];
}

function describeAll(findings: readonly Finding[]): Line[] {
  if (findings.length === 0) return ["No findings."];
  const shown = findings.filter((finding, index) => index < SHOWN.findings || finding.kind === "cause");
  return [
    [styled("bold", "Findings"), ": only an observed cause goes with failure more than chance would allow"],
    ...shown.flatMap(describeFinding),
    ...(shown.length < findings.length ? [`${findings.length - shown.length} more with --json.`, ""] : []),
  ];
}

function describeLoss({ summary, failed, unscored, reasons, causes }: Loss): Line[] {
  const outcomes = failed > 0 ? `${unscored} unscored` : "unscored";
  const under = (count: number): string => `${String(count).padStart(10)}  `;
  return [
    `${String(failed + unscored).padStart(5)}  ${summary}${unscored > 0 ? ` (${outcomes})` : ""}`,
    ...reasons
      .slice(0, SHOWN.reasons)
      .map(({ text, trials, trial }) => [under(trials), shortened(text), styled("dim", `, as in ${oneLine(trial)}`)]),
    ...causes.map((cause) => `${under(cause.trials)}Cause: ${cause.summary}`),
  ];
}

function describeFinding(finding: Finding, index: number): Line[] {
  const { module, hook, mechanism, summary, tasks, contrast, advice, citations, error, kind } = finding;
  const rates =
    contrast &&
    `; in ${contrast.failures.showing} of ${contrast.failures.of} failures and ${contrast.successes.showing} of ${contrast.successes.of} successes`;
  return [
    [
      `${index + 1}. `,
      styled("cyan", `${module}.${hook}${mechanism ? ` (${mechanism})` : ""}`),
      `: ${oneLine(summary)}`,
    ],
    [
      "   ",
      styled(kind === "cause" ? "yellow" : "dim", KINDS[kind]),
      `: ${counted(tasks.length, "task")}${rates ?? ""}`,
    ],
    ...citations
      .slice(0, SHOWN.citations)
      .map(({ trial, step, quote }) => [styled("dim", `   ${trial}:${step}  ${shortened(quote)}`)]),
    ...(error ? [`   ${oneLine(error)}`] : []),
    ...(advice ? [`   Try: ${oneLine(advice)}`] : []),
    "",
  ];
}

function shortened(text: string): string {
  const line = oneLine(text);
  return line.length > SHOWN.characters ? `${line.slice(0, SHOWN.characters - 1)}…` : line;
}
