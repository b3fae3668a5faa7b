import type { Proposal } from "../../gates/verdict.ts";
import { diffOf } from "../../kernel/harness/diff.ts";
import { moduleOf } from "../../kernel/harness/harness.ts";
import { readText } from "../../kernel/support/files.ts";
import { packagePath, renderPrompt } from "../../kernel/support/package.ts";
import { HOOKS } from "../../modules/contract.ts";
import type { Brief } from "./proposer.ts";

/** An edit that a gate stopped. */
export interface Stopped {
  proposal: Proposal;
  reasons: readonly string[];
}

const MAX_FINDINGS = 6;
const MAX_CITATIONS = 3;
const MAX_TRIED = 30;

/** The brief as a model or a coding agent reads it. */
export function briefText(brief: Brief, stopped?: Stopped): string {
  const { module, harness } = brief;
  const findings = brief.findings.slice(0, MAX_FINDINGS).map((finding, index) => ({
    ...finding,
    number: index + 1,
    mechanism: finding.mechanism ?? false,
    tasks: finding.tasks.join(", "),
    citations: finding.citations
      .slice(0, MAX_CITATIONS)
      .map((cited) => ({ ...cited, quote: cited.quote && `: ${JSON.stringify(cited.quote)}` })),
  }));
  const tried = brief.tried.slice(-MAX_TRIED).map(({ title, decision, edit, reasons }) => ({
    title,
    verdict: decision === "undecided" ? "under-explored" : decision,
    paths: Object.keys(edit).join(", "),
    reasons: reasons.join(" "),
  }));
  return renderPrompt("evolve/propose/prompts/brief.md", {
    module,
    hooks: HOOKS[module].join(", "),
    powers: "all that the contract lists",
    contract: contractText(),
    files: Object.entries(harness.files).flatMap(([path, source]) =>
      moduleOf(path) === module ? { path, source: source.trimEnd() } : [],
    ),
    others: Object.keys(harness.files)
      .filter((path) => moduleOf(path) !== module)
      .join(", "),
    findings,
    tried,
    notes: brief.notes,
    idea: brief.idea,
    stopped: stopped && { ...stopped.proposal, reasons: stopped.reasons, diff: diffOf(harness, stopped.proposal.edit) },
  });
}

export function contractText(): string {
  return readText(packagePath("modules/contract.ts")).trim();
}
