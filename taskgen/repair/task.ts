import type { Assessment } from "../../corpus/validate/assessments.ts";
import { type Validator, validateTask } from "../../corpus/validate/validate.ts";
import { below, configFile, type Draft, saveDraft, textFile } from "../draft.ts";
import type { Outcome } from "../generate.ts";
import { START_HISTORY, setupLines } from "../recipes/recipe.ts";
import { CODE } from "../source/material.ts";
import type { Environment } from "./environment.ts";
import { type Expected, graderOf } from "./grader.ts";
import { changedPaths, diffOf, patchFolder } from "./patch.ts";
import type { Report } from "./workbench.ts";

/** Two versions of a repository, and the tests that tell them apart. */
export interface Repair {
  environment: Environment;
  /** What the agent gets, and what the reference solution makes of it. */
  broken: Draft;
  fixed: Draft;
  /** From `restorerOf`. */
  restorer: Draft;
  testFiles: string[];
}

export interface Difference extends Expected {
  before: Report;
}

interface Brief extends Expected {
  instruction: string;
  metadata: Record<string, unknown>;
}

/** Where more tests than this fail with the fix, the fault is the task's. */
const MAX_UNSTEADY = 5;
const MAX_TRIES = 3;
/** A line this long is not in another file by chance. */
const TELLING_CHARACTERS = 30;
const APPLY_CHANGES = "bash /tmp/changes/apply.sh && rm -r /tmp/changes";

export function runTests({ environment, restorer, testFiles }: Repair, tree: Draft, first = ""): Promise<Report> {
  const { workbench, recipe, patience } = environment;
  return workbench.report(tree, graderOf(restorer, first + recipe.testCommand(testFiles)), patience);
}

/** In neither list is a test that fails with the fix too, is unsteady, or will have another name next time. */
export async function differenceOf(repair: Repair, before: Report): Promise<Difference> {
  const after = await runTests(repair, repair.fixed);
  const passed = new Set(before.passed);
  const known = new Set([...passed, ...before.failed, ...before.parents]);
  // A name that only the fix's run has may hold the time or a random value. A later run shows that, but not for a date.
  const again = after.passed.every((name) => known.has(name))
    ? after
    : await runTests(repair, repair.fixed, "sleep 1\n");
  const [lasting, year] = [new Set(again.passed), `${new Date().getFullYear()}`];
  const names = after.passed.filter(
    (name) => lasting.has(name) && !name.includes(year) && !repair.environment.unsteady.has(name),
  );
  return {
    before,
    failToPass: names.filter((name) => !passed.has(name) && !before.parents.includes(name)),
    passToPass: names.filter((name) => passed.has(name)),
  };
}

/** Writes the task into `dir`, and validates it. If a few other tests prove unsteady, it does without them. */
export async function makeTask(validator: Validator, dir: string, repair: Repair, brief: Brief): Promise<Outcome> {
  const copy = await copyOfFix(repair);
  if (copy) return { flaw: "answer-in-image", reason: `${copy} in the image holds the fixed code.` };
  const { unsteady } = repair.environment;
  for (let tries = 1; ; tries++) {
    const passToPass = brief.passToPass.filter((name) => !unsteady.has(name));
    const outcome = await validateTask(validator, saveDraft(dir, filesOf(repair, { ...brief, passToPass })));
    const failed = failedWithFix(outcome, [...brief.failToPass, ...passToPass]);
    if (failed.length === 0 || failed.length > MAX_UNSTEADY) return outcome;
    for (const name of failed) unsteady.add(name);
    if (tries === MAX_TRIES || brief.failToPass.some((name) => unsteady.has(name))) return outcome;
  }
}

/** The grader ends its output with the tests that it missed. */
function failedWithFix({ flaw, output = "" }: Assessment, names: readonly string[]): string[] {
  const isOfFix = flaw === "solution-fails" || flaw === "flaky";
  return isOfFix ? names.filter((name) => output.includes(`FAILED ${name}\n`)) : [];
}

/** The task's image is the environment's, with two small layers on top. */
function filesOf(repair: Repair, { instruction, metadata, ...expected }: Brief): Draft {
  const { environment, broken, fixed, restorer, testFiles } = repair;
  const { recipe, base, patience } = environment;
  const own = ["COPY changes/ /tmp/changes/", `RUN ${APPLY_CHANGES} && ${START_HISTORY}`];
  return new Map([
    ["task.toml", configFile({ category: "repair", ...metadata }, patience)],
    ["instruction.md", textFile(`${instruction}\n`)],
    ["environment/Dockerfile", textFile(`${[...setupLines(recipe, "base"), ...own].join("\n")}\n`)],
    ...below("environment/base/", base),
    ...below("environment/changes/", patchFolder(base, broken, "apply.sh")),
    ...below("solution/", patchFolder(broken, fixed, "solve.sh")),
    ["solution/fix.diff", textFile(diffOf(broken, fixed))],
    ...below("tests/", graderOf(restorer, recipe.testCommand(testFiles), expected)),
  ]);
}

/** Looks for the longest line in and around the fix of each file. */
async function copyOfFix({ environment, broken, fixed }: Repair): Promise<string | undefined> {
  for (const path of changedPaths(broken, fixed).filter((path) => CODE.test(path))) {
    const lines = diffOf(broken, fixed, [path]).match(/(?<=^[+ ])(?!\+\+ ).*/gm) ?? [];
    const [line = ""] = lines.map((line) => line.trim()).sort((a, b) => b.length - a.length);
    const copy = line.length >= TELLING_CHARACTERS && (await environment.workbench.copyOf(path, line));
    if (copy) return copy;
  }
  return undefined;
}
