import { z } from "zod";
import { applyEdits, type Edit, type Harness } from "../../kernel/harness/harness.ts";
import { trialSchema } from "../../kernel/trial/trial.ts";
import { idsOf, ledgerSchema } from "../../measure/decide/ledger.ts";
import { newLedger } from "../../measure/decide/round.ts";

export const poolSchema = z.object({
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
/** The edits that wait or are kept, with the evidence on them: all that the gate carries between rounds. Plain JSON. */
export type Pool = z.infer<typeof poolSchema>;

export function newPool(): Pool {
  return { format: 1, setting: "", edits: {}, recordings: [], recordedUnder: [], ledger: newLedger([]) };
}

export function editOf({ edits }: Pool, id: string): Edit {
  return edits[id] as Edit;
}

export function harnessWith(pool: Pool, base: Harness, ids: readonly string[]): Harness {
  return applyEdits(base, ...ids.map((id) => editOf(pool, id)));
}

/** The base with all the edits that are kept. */
export function keptHarness(pool: Pool, base: Harness): Harness {
  return harnessWith(pool, base, idsOf(pool.ledger.kept));
}
