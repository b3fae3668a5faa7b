import { join } from "node:path";
import { readJson } from "../../kernel/support/files.ts";
import { seedOf } from "../../kernel/support/hash.ts";
import type { Task } from "../../kernel/task/task.ts";
import { REFERENCE_FILE, type Reference, referenceSchema } from "../tasks/family.ts";

/** Every command that `sim` can write for one task. */
export interface Script {
  instruction: string;
  steps: Step[];
  check: string;
  /** Scales the chance of each fault. It is about 1 on average. */
  difficulty: number;
  moves: Move[];
}

export type Step = Reference["steps"][number] & {
  /** The command with quoting that lets the shell expand what was meant literally. */
  damaged?: string;
  /** What it writes when it does not know the values that the step needs. */
  guess?: string;
};

/** A command and what it does to the work. A check belongs to the step after the last. */
export interface Move {
  command: string;
  step: number;
  kind: "right" | "wrong" | "error" | "check";
}

export function scriptOf(task: Task): Script {
  const reference = readJson(join(task.dir, REFERENCE_FILE), referenceSchema);
  const steps = reference.steps.map((step) => ({ ...step, damaged: damaged(step.command), guess: guess(step) }));
  const moves = steps.flatMap(movesOf);
  moves.push({ command: reference.check, step: steps.length, kind: "check" });
  const difficulty = 0.3 + 0.9 * unit(task.family) + 0.5 * unit(task.instruction);
  return { instruction: task.instruction.trim(), steps, check: reference.check, difficulty, moves };
}

function movesOf({ command, slip, damaged, guess, error }: Step, step: number): Move[] {
  const versions = [
    [command, "right"],
    [slip, "wrong"],
    [damaged, "wrong"],
    [guess, "wrong"],
    [error, "error"],
  ] as const;
  return versions.flatMap(([version, kind]) => (version ? [{ command: version, step, kind }] : []));
}

function damaged(command: string): string | undefined {
  const unquoted = command.replace(/<<\s*'(\w+)'(?=[\s\S]*\$[\w{(])/, "<<$1");
  return unquoted === command ? undefined : unquoted;
}

function guess({ command, needs, slip }: Reference["steps"][number]): string | undefined {
  const madeUp = needs.reduce((text, need) => text.replaceAll(need, "unknown"), command);
  return madeUp === command ? slip : madeUp;
}

function unit(text: string): number {
  return seedOf("difficulty", text) / 2 ** 32;
}
