import { z } from "zod";
import { type Harness, mechanismIdOf } from "../../kernel/harness/harness.ts";
import { converse, modelTool } from "../../kernel/model/converse.ts";
import type { Model } from "../../kernel/model/model.ts";
import { renderPrompt } from "../../kernel/support/package.ts";
import { HOOKS } from "../../modules/contract.ts";
import { type Citation, type Finding, SYMPTOMS } from "../detect/finding.ts";
import { moduleOfHook } from "../pairs/rank.ts";
import { textOf } from "../trace/trace.ts";
import { type Case, digestOf, type Traces } from "./digest.ts";

const side = z.enum(["failure", "success"]);

export const claimSchema = z.object({
  hook: z.enum(Object.values(HOOKS).flat()),
  mechanism: z.string().nullish().describe("The mechanism to blame, if one is."),
  symptom: z.enum(SYMPTOMS),
  basis: z.enum(["observed", "predicted"]),
  summary: z.string().min(1).max(400).describe("One sentence: what the harness does wrong."),
  advice: z.string().max(400).describe("One sentence: what to change."),
  citations: z.array(z.object({ rollout: side, step: z.int(), quote: z.string().max(400) })).min(1),
});
/** A finding as a model reports it, before its citations are checked. */
export type Claim = z.infer<typeof claimSchema>;

const MAX_TURNS = 8;
const PAGE_CHARACTERS = 12_000;
/** A shorter quote would be found in any step. */
const MIN_QUOTE = 4;

export interface Question {
  one: Case;
  traces: Traces;
  similar: readonly string[];
  /** Of the failure. */
  grading?: string;
  harness?: Harness;
}

/** Gives nothing if the model never reports. */
export async function askForClaims(model: Model, question: Question): Promise<Claim[]> {
  const { one, traces, similar, grading, harness } = question;
  const readStep = modelTool(
    "read_step",
    "Gives a step in full. A long one comes in pages.",
    z.object({ rollout: side, step: z.int(), page: z.int().min(1).default(1) }),
    ({ rollout, step, page }) => pageOf(stepText(traces, { rollout, step }), page),
  );
  const report = modelTool(
    "report",
    "Ends the diagnosis.",
    z.object({ findings: z.array(claimSchema).max(3) }),
    ({ findings }) => ({ answer: findings }),
  );
  const mechanisms = Object.keys(harness?.files ?? {})
    .filter(mechanismIdOf)
    .map((path) => path.replace(/\.ts$/, ""));
  const claims = await converse(model, {
    system: renderPrompt("mining/diagnose/prompts/diagnose.md", {
      mechanisms: mechanisms.join(", "),
      subject: one.subject,
    }),
    prompt: digestOf(one, traces, similar, grading),
    tools: [readStep, report],
    maxTurns: MAX_TURNS,
  });
  return claims ?? [];
}

/** The claim as a finding, or `undefined` if any citation is not in the trace. */
export function checkedFinding(claim: Claim, { one, traces, harness }: Omit<Question, "similar">): Finding | undefined {
  const holds = claim.citations.every((citation) => {
    const quote = squeezed(citation.quote);
    return quote.length >= MIN_QUOTE && squeezed(stepText(traces, citation) ?? "").includes(quote);
  });
  const [ofSubject, others] = [true, false].map((is) =>
    claim.citations.filter(({ rollout }) => (rollout === one.subject) === is),
  );
  if (!holds || !ofSubject?.length) return undefined;
  const citations = [...ofSubject, ...(others ?? [])].map(
    ({ rollout, step, quote }): Citation => ({ trial: one.rollouts[rollout]?.name ?? "", task: one.task, step, quote }),
  );
  const { hook, symptom, basis, summary, advice } = claim;
  const module = moduleOfHook(hook);
  const id = claim.mechanism?.replace(/^\w+\//, "");
  const known = Object.keys(harness?.files ?? {}).some((path) => path === `${module}/${id}.ts`);
  return {
    module,
    hook,
    mechanism: known ? id : undefined,
    symptom,
    basis,
    source: "model",
    summary,
    advice,
    tasks: [one.task],
    citations,
  };
}

function stepText(
  traces: Traces,
  { rollout, step }: Pick<Claim["citations"][0], "rollout" | "step">,
): string | undefined {
  const found = traces[rollout]?.find(({ id }) => id === step);
  return found && textOf(found);
}

function pageOf(text: string | undefined, page: number): string {
  if (text === undefined) return "There is no such step.";
  const pages = Math.ceil(text.length / PAGE_CHARACTERS);
  const part = text.slice((page - 1) * PAGE_CHARACTERS, page * PAGE_CHARACTERS);
  return pages > 1 ? `${part}\n[page ${page} of ${pages}]` : part;
}

function squeezed(text: string): string {
  return text.replace(/\s+/g, " ").trim();
}
