import { z } from "zod";
import type { Draw } from "./draw.ts";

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

/** One kind of starter task. Its tasks differ in names and values, not in the skill that they ask for. */
export interface Family {
  name: string;
  difficulty: "easy" | "medium" | "hard";
  generate(draw: Draw): Draft;
}

export type ListedFamily = Family & { category: string };

/**
 * A task before it is written as a folder. Its commands use only what both sandboxes have: bash, coreutils, grep, sed,
 * find and POSIX awk. A step's `command` repairs its `slip` both at once and after all the later steps.
 */
export interface Draft extends z.input<typeof referenceSchema> {
  /** Names `draw.project`, which makes it unique. */
  instruction: string;
  /** What the agent finds, by path below /app. */
  files: Record<string, string>;
  /** Inputs that only the tests see, by path below /tests. */
  unseen?: Record<string, string>;
  /** Shell conditions by name, run in /app. The task is passed when all of them hold. */
  tests: Record<string, string>;
}
