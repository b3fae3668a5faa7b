import { z } from "zod";
import { applyEdits, type Edit, type Harness } from "../../kernel/harness/harness.ts";
import { trialSchema } from "../../kernel/trial/trial.ts";
import { ledgerSchema } from "../../measure/decide/ledger.ts";
import { newLedger } from "../../measure/decide/round.ts";

export const benefitStateSchema = z.object({
  format: z.literal(1),
  /** The hash of the base harness, the solver and the tasks. The evidence holds for these alone. */
  setting: z.string(),
  /** The source of each edit that is kept, pending or recorded under. */
  edits: z.record(z.string(), z.record(z.string(), z.string().nullable())),
  /** By task number. */
  recordings: z.array(z.object({ take: z.number(), trial: trialSchema })),
  /** The edits of the harness that the recordings stand for. */
  recordedUnder: z.array(z.string()),
  ledger: ledgerSchema,
});
/** All that the gate carries from one round to the next. Plain JSON. */
export type BenefitState = z.infer<typeof benefitStateSchema>;

export function newBenefitState(): BenefitState {
  return { format: 1, setting: "", edits: {}, recordings: [], recordedUnder: [], ledger: newLedger([]) };
}

export function editOf({ edits }: BenefitState, id: string): Edit {
  return edits[id] as Edit;
}

export function harnessWith(state: BenefitState, base: Harness, ids: readonly string[]): Harness {
  return applyEdits(base, ...ids.map((id) => editOf(state, id)));
}
