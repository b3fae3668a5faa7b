import { z } from "zod";
import { sum } from "../../kernel/support/collections.ts";
import { readRecords, recordWriter } from "../../kernel/support/files.ts";

/** The units that one round may spend on experiments, shared by all its candidates. */
export interface Purse {
  left(): number;
  /** Pays for all of the experiments or for none, before they run. One that was already paid for is free. */
  pay(charges: readonly Charge[]): boolean;
}

export interface Charge {
  /** Names what is asked, so the same experiment has the same key. */
  key: string;
  units: number;
}

const chargeSchema = z.object({ format: z.literal(1), round: z.string(), key: z.string(), units: z.number() });

/**
 * Opens a round's purse. A resumed round walks through its experiments again, and `left` counts down as it did the first
 * time, so that the model's requests are the same. What was paid is on disk, so a walk that differs cannot overspend.
 */
export function openPurse(path: string, round: string, size: number): Purse {
  const earlier = readRecords(path, chargeSchema).filter((charge) => charge.round === round);
  const paid = new Map(earlier.map(({ key, units }) => [key, units]));
  const walked = new Map<string, number>();
  const record = recordWriter<z.infer<typeof chargeSchema>>(path);

  return {
    left: () => size - sum([...walked.values()]),
    pay(charges) {
      const asked = new Map(charges.map(({ key, units }) => [key, units]));
      if ([walked, paid].some((spent) => sum([...new Map([...spent, ...asked]).values()]) > size)) return false;
      for (const [key, units] of asked) {
        if (!paid.has(key)) record({ format: 1, round, key, units });
        paid.set(key, units);
        walked.set(key, units);
      }
      return true;
    },
  };
}
