import { z } from "zod";

/** Where a starter task keeps its reference steps. `solve.sh` runs the same commands. */
export const REFERENCE_FILE = "solution/steps.json";

/** How a competent person would solve a starter task, and the ways to go wrong. `sim` acts on it. */
export const referenceSchema = z.object({
  steps: z.array(
    z.object({
      command: z.string(),
      /** Text that an earlier step prints and the instruction does not hold. Who was not shown it cannot write `command`. */
      needs: z.array(z.string()).default([]),
      /** A plausible wrong version that exits with 0 and makes the tests fail. Running `command` after it repairs it. */
      slip: z.string().optional(),
      /** A plausible wrong version that exits with an error and changes nothing. */
      error: z.string().optional(),
    }),
  ),
  /** A read-only command with which a careful person would look over the finished work. */
  check: z.string(),
});
export type Reference = z.infer<typeof referenceSchema>;
