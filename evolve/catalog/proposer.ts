import type { Proposal } from "../../gates/verdict.ts";
import { moduleOf } from "../../kernel/harness/harness.ts";
import type { ModelInfo } from "../../kernel/model/model.ts";
import type { Finding } from "../../mining/detect/finding.ts";
import type { Brief, Proposer } from "../propose/proposer.ts";
import { catalogSource, changeFor } from "./edits.ts";
import { ENTRIES, type Entry, suits } from "./entries.ts";
import { paramsOf } from "./params.ts";

/** An edit that stays undecided this often is left alone. */
const MAX_TRIES = 2;

/** Proposes known mechanisms and parameter changes that match the findings. It needs no model. */
export function catalogProposer(solver?: ModelInfo): Proposer {
  const known = ENTRIES.filter((entry) => !solver || suits(entry, solver));
  return { name: "catalog", propose: async (brief) => proposalsFor(known, brief) };
}

interface Match {
  proposal: Proposal;
  fit: number;
  tries: number;
}

function proposalsFor(known: readonly Entry[], brief: Brief): Proposal[] {
  const entries = [...known.filter(({ path }) => moduleOf(path) === brief.module), ...blamedParams(brief)];
  return entries
    .flatMap((entry) => matchOf(entry, brief) ?? [])
    .sort((a, b) => a.tries - b.tries || b.fit - a.fit)
    .map(({ proposal }) => proposal)
    .slice(0, brief.wanted);
}

function matchOf(entry: Entry, { module, harness, findings, tried }: Brief): Match | undefined {
  const change = changeFor(entry, harness);
  const [best] = findings
    .map((finding) => ({ finding, fit: fitOf(entry, finding) * Math.max(1, finding.tasks.length) }))
    .sort((a, b) => b.fit - a.fit);
  if (!change || !best?.fit) return undefined;
  const earlier = tried.filter(({ title }) => title === change.title);
  if (earlier.length >= MAX_TRIES || earlier.some(({ decision }) => decision !== "undecided")) return undefined;
  const published = entry.published ? `\nPublished on Terminal-Bench 2.0 by ${entry.published}` : "";
  const rationale = `${best.finding.summary}\n${entry.why}${published}`;
  return {
    proposal: { ...change, module, author: "catalog", tasksRead: [], rationale, targets: best.finding.symptom },
    fit: best.fit,
    tries: earlier.length,
  };
}

/** From 1, for the entry's main symptom, to 0 for no match. A model's diagnosis of no known kind goes by its hook. */
function fitOf(entry: Entry, { symptom, hook }: Finding): number {
  const rank = entry.targets.indexOf(symptom);
  if (rank >= 0) return (entry.type === "scale" ? 0.25 : 1) / (1 + rank / 2);
  if (symptom !== "other" || entry.type !== "insert") return 0;
  return new RegExp(`\\b${hook}[(:]`).test(catalogSource(entry.path)) ? 0.1 : 0;
}

/** Each parameter of a mechanism that a finding blames is tried both ways, unless the catalog knows which way. */
function blamedParams({ harness, module, findings }: Brief): Entry[] {
  const known = (path: string): boolean => ENTRIES.some((entry) => entry.type === "scale" && entry.path === path);
  return paramsOf(harness, module).flatMap(({ path, mechanism, name }) => {
    const targets = findings.filter((finding) => finding.mechanism === mechanism).map(({ symptom }) => symptom);
    const why = `The finding blames ${mechanism}, so another value of ${name} may serve better.`;
    return known(path) ? [] : [2, 0.5].map((factor) => ({ type: "scale", path, param: name, factor, targets, why }));
  });
}
