import { join } from "node:path";
import { writeText } from "../../kernel/support/files.ts";
import { pick, type Random, shuffled } from "../../kernel/support/random.ts";

/** Terminal-Bench 2.0's instructions average about 1,000 characters. */
const MEAN_CHARACTERS = 1000;

/**
 * An instruction spliced from three of `seeds`, with a long tail of lengths. No two are the same, and many are on
 * one topic, which is the slow case for screening.
 */
export function madeUpInstruction(seeds: readonly string[], random: Random): string {
  const words = shuffled(seeds, random).slice(0, 3).join(" ").split(/\s+/);
  const length = MEAN_CHARACTERS * (0.2 - 0.8 * Math.log(1 - random()));
  const run = (): string[] => {
    const start = Math.floor(random() * words.length);
    return words.slice(start, start + pick([2, 3, 4], random));
  };
  let text = "";
  while (text.length < length) {
    const name = Math.floor(random() * 36 ** 4).toString(36);
    text += `${[...run(), ...run(), name, ...run(), ...run()].join(" ").replace(/[.!?](?= |$)/g, "")}.\n`;
  }
  return text;
}

export function writeTask(dir: string, instruction: string): void {
  writeText(join(dir, "task.toml"), "[metadata]\n");
  writeText(join(dir, "instruction.md"), instruction);
  writeText(join(dir, "environment/Dockerfile"), "FROM debian:bookworm-slim\nCOPY data.txt /app/\n");
  writeText(join(dir, "environment/data.txt"), instruction.toUpperCase());
  writeText(join(dir, "solution/solve.sh"), "touch /app/done\n");
  writeText(join(dir, "tests/test.sh"), "ls /app/done | wc -l > /logs/verifier/reward.txt\n");
}
