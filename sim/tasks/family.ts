import type { z } from "zod";
import type { Draw } from "./draw.ts";
import type { referenceSchema } from "./reference.ts";

/** One kind of starter task. Its tasks differ in names and values, not in the skill that they ask for. */
export interface Family {
  name: string;
  category: string;
  difficulty: "easy" | "medium" | "hard";
  generate(draw: Draw): Draft;
}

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
