import { existsSync } from "node:fs";
import { stringify } from "smol-toml";
import { z } from "zod";
import { InputError } from "../../kernel/support/errors.ts";
import { checked, writeText } from "../../kernel/support/files.ts";
import { hashOf } from "../../kernel/support/hash.ts";
import { readToml } from "../../kernel/support/toml.ts";
import { type Case, type Choice, choiceSchema, describeCase } from "./decisions.ts";

const HEADER = `# Set each decision to "accept" (keep the task) or "reject" (leave it out), or leave it empty for later.
# Then run: lorimer corpus review CORPUS --import THIS_FILE
format = 1
`;

const decision = z
  .string()
  .trim()
  .toLowerCase()
  .pipe(z.enum(["", ...choiceSchema.options], 'write "accept" or "reject", or leave it empty'));
const sheetSchema = z.object({
  format: z.literal(1),
  task: z.array(z.object({ name: z.string(), key: z.string(), decision })).default([]),
});

/** Writes a TOML file for a person to fill in. The texts to compare are comments. */
export function writeSheet(path: string, cases: readonly Case[]): void {
  if (existsSync(path)) throw new InputError(`${path} exists, and may hold decisions. Import it, or name a new file.`);
  const sections = cases.map((one) =>
    [
      stringify({ task: [{ name: one.task.id, key: keyOf(one), decision: one.choice ?? "" }] }).trim(),
      comment(describeCase(one), "# "),
      ...[one.task, one.match].flatMap(({ id, instruction }, isMatch) => [
        comment(`\n${isMatch ? "Its nearest match" : "The task"}, ${id}:`, "# "),
        comment(instruction.trim(), "#   "),
      ]),
    ].join("\n"),
  );
  writeText(path, `${[HEADER, ...sections].join("\n\n")}\n`);
}

/** The decisions in a sheet. Refuses all of it if one is about a task or a match that has changed since. */
export function readSheet(path: string, cases: readonly Case[]): [Case, Choice][] {
  const byKey = new Map(cases.map((one) => [keyOf(one), one]));
  return checked(sheetSchema, readToml(path, { hint: "A decision goes in double quotes." }), path).task.flatMap(
    ({ name, key, decision }): [Case, Choice][] => {
      if (decision === "") return [];
      const one = byKey.get(key);
      if (one?.task.id.normalize() === name.normalize()) return [[one, decision]];
      throw new InputError(
        `${path}: ${name} or its matches changed after the export. Empty its decision, and import again.`,
      );
    },
  );
}

function keyOf({ task, matches }: Case): string {
  return hashOf(task.id, task.hash, matches.toSorted());
}

/** TOML allows no control character in a comment but the tab. */
function comment(text: string, prefix: string): string {
  const lines = text.split("\n").map((line) => prefix + line.replace(/(?!\t)\p{Cc}/gu, " "));
  return lines.map((line) => line.trimEnd()).join("\n");
}
