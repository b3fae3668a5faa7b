import { z } from "zod";
import { StoppedError } from "../kernel/support/errors.ts";
import { evidenceSchema } from "../measure/decide/evidence.ts";
import { SYMPTOMS } from "../mining/detect/finding.ts";
import { MODULES } from "../modules/contract.ts";

/** An edit, with who wrote it and why. */
const proposalSchema = z.object({
  edit: z.record(z.string(), z.string().nullable()).readonly(),
  /** Left out, it is an integration edit, which may span modules. */
  module: z.enum(MODULES).optional(),
  /** Such as `model`, `catalog` or `hand`. Our code sets it, never the author. */
  author: z.string(),
  /** One imperative line, fit for a commit subject. */
  title: z.string(),
  /** The failure that it targets, and why this should help. */
  rationale: z.string(),
  /** The names of the tasks that its author read. */
  tasksRead: z.array(z.string()),
  targets: z.enum(SYMPTOMS).optional(),
  /** What should change, and the opaque ids of the failing training tasks that should pass. */
  prediction: z.object({ effect: z.string(), fixes: z.array(z.string()) }).optional(),
  /** Set if it only brings back the base's own code. */
  restoresBase: z.boolean().optional(),
  /** Set if it removes a copy of the mechanism at this path. */
  duplicateOf: z.string().optional(),
});
export type Proposal = z.infer<typeof proposalSchema>;

/** What one gate said. A gate that reaches no answer does not pass the edit. */
export const checkSchema = z.object({
  gate: z.enum(["static", "review", "live", "benefit"]),
  passed: z.boolean(),
  /** Why not, or what was checked. */
  reasons: z.array(z.string()),
});
export type Check = z.infer<typeof checkSchema>;

/** A proposal, with what the gates have said of it so far. */
export const verdictSchema = proposalSchema.extend({
  id: z.string(),
  /** A `pending` edit waits in the pool. `undecided` is not enough evidence, and closes no direction. */
  decision: z.enum(["pending", "accepted", "rejected", "undecided", "pruned"]),
  /** In order. Unless the edit is pending or accepted, the last one stopped it. */
  gates: z.array(checkSchema),
  /** The reasons, as far as a proposer may hear them. */
  reasons: z.array(z.string()),
  /** From the benefit gate. It names validation tasks, and selection inflates its estimates. */
  evidence: evidenceSchema.optional(),
  /** Whether every training trial replayed identically with it. */
  identical: z.boolean().optional(),
});
export type Verdict = z.infer<typeof verdictSchema>;

/** An outage or a cap kept a gate from its answer. That is no pass, but it says nothing of the edit either. */
export class NoVerdictError extends StoppedError {
  constructor(
    readonly gate: Check["gate"],
    cause: StoppedError,
  ) {
    super(`The ${gate} gate has no verdict. ${cause.message}`);
  }
}

/** Each edit's latest verdict, in the order in which the edits came. */
export function latestVerdicts<V extends Verdict>(verdicts: readonly V[]): V[] {
  return [...new Map(verdicts.map((verdict) => [verdict.id, verdict])).values()];
}
