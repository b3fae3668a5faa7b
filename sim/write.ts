import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { stringify } from "smol-toml";
import { InputError } from "../kernel/support/errors.ts";
import { PRIMER_FAMILIES, STARTER_FAMILIES } from "./families.ts";
import { drawFor, MAX_PER_FAMILY } from "./tasks/draw.ts";
import { type Draft, type ListedFamily, REFERENCE_FILE, referenceSchema } from "./tasks/family.ts";
import { lines, text } from "./tasks/shell.ts";

export interface StarterOptions {
  /** 4 if left out. */
  perFamily?: number;
  /** The same seed gives the same bytes. */
  seed?: number;
  /** Names of families; all but the primer's if left out. */
  families?: readonly string[];
}

/** Writes Harbor task folders named `FAMILY-N` into `dir`, replacing any of those names, and gives their paths. */
export function writeStarterTasks(dir: string, { perFamily = 4, seed = 0, families }: StarterOptions = {}): string[] {
  if (!Number.isInteger(perFamily) || perFamily < 1 || perFamily > MAX_PER_FAMILY) {
    throw new InputError(`A starter family has 1 to ${MAX_PER_FAMILY} tasks, not ${perFamily}.`);
  }
  return (families?.map(familyNamed) ?? STARTER_FAMILIES).flatMap((family) =>
    Array.from({ length: perFamily }, (_, index) => {
      const folder = join(dir, `${family.name}-${index + 1}`);
      writeFolder(folder, taskFiles(family, family.generate(drawFor(family.name, seed, index))));
      return folder;
    }),
  );
}

/** The same for the primer, whose many families need only two tasks each. */
export function writePrimerTasks(dir: string, options: StarterOptions = {}): string[] {
  return writeStarterTasks(dir, { perFamily: 2, families: PRIMER_FAMILIES.map(({ name }) => name), ...options });
}

function familyNamed(name: string): ListedFamily {
  const families = [...STARTER_FAMILIES, ...PRIMER_FAMILIES];
  const family = families.find((known) => known.name === name);
  if (family) return family;
  const names = families.map((known) => known.name).join(", ");
  throw new InputError(`No starter family is named "${name}". Choose from: ${names}.`);
}

/** `task.toml` comes last, so a folder cut short by a kill is not taken for a task. */
function taskFiles({ name, category, difficulty }: ListedFamily, draft: Draft): Record<string, string> {
  const reference = referenceSchema.parse(draft);
  return {
    "instruction.md": draft.instruction,
    "environment/Dockerfile": lines(["FROM debian:bookworm-slim", "WORKDIR /app", "COPY app/ /app/"]),
    ...below("environment/app", draft.files),
    "tests/test.sh": testScript(draft.tests),
    ...below("tests", draft.unseen ?? {}),
    "solution/solve.sh": lines(["#!/bin/bash", "cd /app", ...reference.steps.map((step) => step.command)]),
    [REFERENCE_FILE]: lines([JSON.stringify(reference, null, 2)]),
    "task.toml": stringify({
      metadata: { family: name, category, difficulty, embedded: true, source: "Lorimer", license: "same as Lorimer" },
      agent: { timeout_sec: 600 },
      verifier: { timeout_sec: 60 },
    }),
  };
}

function testScript(tests: Draft["tests"]): string {
  const checks = Object.entries(tests).map(
    ([name, condition]) => `( ${condition} ) < /dev/null &> /dev/null || fail ${name}`,
  );
  return text`
    #!/bin/bash
    cd /app
    reward=1
    fail() { echo "FAILED $1"; reward=0; }

    ${lines(checks)}
    mkdir -p /logs/verifier
    echo "$reward" > /logs/verifier/reward.txt`;
}

function below(folder: string, files: Record<string, string>): Record<string, string> {
  return Object.fromEntries(Object.entries(files).map(([path, content]) => [`${folder}/${path}`, content]));
}

function writeFolder(folder: string, files: Record<string, string>): void {
  rmSync(folder, { recursive: true, force: true });
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content, { mode: content.startsWith("#!") ? 0o755 : 0o644 });
  }
}
