import { z } from "zod";
import type { Validator } from "../../corpus/validate/validate.ts";
import { converse, modelTool } from "../../kernel/model/converse.ts";
import type { Model } from "../../kernel/model/model.ts";
import { unique } from "../../kernel/support/collections.ts";
import { InputError } from "../../kernel/support/errors.ts";
import { renderPrompt } from "../../kernel/support/package.ts";
import { type Draft, isPlainPath, partOf, textOf } from "../draft.ts";
import type { Candidate, Outcome } from "../generate.ts";
import { isTestFile } from "../recipes/paths.ts";
import { commandOf, type RecipeOptions, recipeFor, runnableTests } from "../recipes/recipe.ts";
import { filesAt } from "../source/git.ts";
import { CODE } from "../source/material.ts";
import { provenance, type Source } from "../source/source.ts";
import { type Commit, candidateCommits } from "./commits.ts";
import { type Environment, environmentKey, openEnvironment } from "./environment.ts";
import { type Change, dictates, fairSubject, unguessable } from "./fairness.ts";
import { restorerOf } from "./grader.ts";
import { addedIn, diffOf } from "./patch.ts";
import { testFinder, wordsIn } from "./related.ts";
import { symptomOf } from "./symptom.ts";
import { type Difference, differenceOf, makeTask, type Repair, runTests } from "./task.ts";

export interface History {
  validator: Validator;
  source: Required<Pick<Source, "git">> & Source;
  /** That of the latest commit. */
  environment: Environment;
  options: RecipeOptions;
  /** Rewrites each commit as a bug report. */
  model?: Model;
}

/** For one repository. Each can take minutes to build, and hundreds of megabytes. */
const MAX_ENVIRONMENTS = 3;
const REPORT_TURNS = 4;
const DIFF_CHARACTERS = 20_000;

/** A task for each commit that changes code and tests, newest first. */
export async function commitCandidates(history: History): Promise<Candidate[]> {
  const { source } = history;
  const environmentsFor = environmentFinder(history);

  async function make(commit: Commit, dir: string): Promise<Outcome> {
    const [broken, fixed] = [await filesAt(source.git.dir, commit.parent), await filesAt(source.git.dir, commit.id)];
    if (![...broken.keys(), ...fixed.keys()].every(isPlainPath)) return unusable("A path in it is not safe to write.");
    const code = addedIn(diffOf(broken, fixed, codePathsOf(commit)));
    for await (const environment of environmentsFor(fixed)) {
      const { recipe } = environment;
      const own = runnableTests(recipe, commit.testPaths).filter((path) => fixed.has(path));
      if (own.length === 0) return unusable("It changes no test that can be run.");
      const testFiles = unique([...own, ...testFinder(recipe, fixed)(codePathsOf(commit)[0] ?? "", code)]);
      const repair = { environment, broken, fixed, restorer: await restorerOf(recipe, fixed, broken), testFiles };
      const after = await runTests(repair, fixed);
      if (after.passed.length <= after.failed.length) continue;
      const difference = await differenceOf(repair, await runTests(repair, broken));
      if (!difference.before.hasEnded) return unusable("Its tests hang without the fix.");
      if (difference.failToPass.length === 0) return { flaw: "passes-untouched", reason: "It makes no test pass." };
      return commitTask(history, commit, dir, repair, difference);
    }
    return unusable("Its tests fail even with the fix, in each image that was built for the repository.");
  }

  return (await candidateCommits(source.git.dir, source.git.head)).map((commit) => ({
    name: nameOf(source, commit),
    make: (dir) => make(commit, dir),
  }));
}

/** Gives the images that a commit may run in: those that there are, and last one from its own lock files. */
function environmentFinder({ validator, environment, options }: History): (tree: Draft) => AsyncIterable<Environment> {
  const opened = new Map<string, Promise<Environment | undefined>>();
  opened.set(environmentKey(environment.recipe, environment.base), Promise.resolve(environment));
  const unlessBroken = (error: unknown): undefined => {
    if (!(error instanceof InputError)) throw error;
  };
  return async function* (tree) {
    const recipe = recipeFor(tree, options);
    if (!recipe) return;
    for (const opening of opened.values()) {
      const known = await opening;
      if (known && commandOf(known.recipe) === commandOf(recipe)) yield known;
    }
    const key = environmentKey(recipe, tree);
    if (opened.has(key) || opened.size >= MAX_ENVIRONMENTS) return;
    opened.set(key, openEnvironment(validator, recipe, tree).catch(unlessBroken));
    const own = await opened.get(key);
    if (own) yield own;
  };
}

/**
 * A commit's message seldom gives all that its tests need. So they stay hidden only behind a model's report that
 * does, and otherwise the agent gets them.
 */
async function commitTask(
  { validator, source, model }: History,
  commit: Commit,
  dir: string,
  repair: Repair,
  difference: Difference,
): Promise<Outcome> {
  const { broken, fixed } = repair;
  const [codeDiff, testDiff] = [diffOf(broken, fixed, codePathsOf(commit)), diffOf(broken, fixed, commit.testPaths)];
  const textsOf = (paths: Iterable<string>): string => [...paths].map((path) => textOf(broken.get(path))).join("\n");
  const change = {
    code: addedIn(codeDiff),
    tests: addedIn(testDiff),
    oldCode: textsOf(codePathsOf(commit)),
    repository: textsOf(broken.keys()),
  };
  const symptom = symptomOf(difference.before.log, worthNaming(difference, change.tests));
  const diffs = { codeDiff: codeDiff.slice(0, DIFF_CHARACTERS), testDiff: testDiff.slice(0, DIFF_CHARACTERS) };
  const report = model && (await bugReport(model, change, { ...diffs, message: commit.message, symptom }));
  const values = {
    report,
    symptom,
    subject: fairSubject(commit.message, change),
    paths: commit.testPaths.filter((path) => fixed.has(path)).join(", "),
  };
  const withTests = new Map([...partOf(broken, (path) => !isTestFile(path)), ...partOf(fixed, isTestFile)]);
  const metadata = {
    family: nameOf(source, commit),
    generator: "history",
    ...(report && { reported_by: model.info.name }),
    ...provenance(source, broken, commit),
  };
  const instruction = renderPrompt("taskgen/prompts/commit.md", values);
  return makeTask(validator, dir, report ? repair : { ...repair, broken: withTests }, {
    ...difference,
    instruction,
    metadata,
  });
}

/** Gives `undefined` if the model writes none that is fair. */
function bugReport(model: Model, change: Change, values: object): Promise<string | undefined> {
  const submit = modelTool(
    "submit",
    "Hands in the report.",
    z.object({ report: z.string().trim().min(40) }),
    ({ report }) => {
      const missing = unguessable(report, change);
      if (missing.length > 0)
        return `The tests need these, and nothing gives them: ${JSON.stringify(missing)}. Add them.`;
      return dictates(report, change)
        ? "That gives the fix's code away. Say only what should happen."
        : { answer: report };
    },
  );
  return converse(model, {
    system: renderPrompt("taskgen/prompts/reporter.md"),
    prompt: renderPrompt("taskgen/prompts/report.md", values),
    tools: [submit],
    maxTurns: REPORT_TURNS,
  });
}

/** When the tests do not compile, none passes. Those that failed by name, or else the new ones, say what is wanted. */
function worthNaming({ before, failToPass }: Difference, newTests: string): string[] {
  const words = wordsIn(newTests);
  const isNew = (name: string): boolean => [...wordsIn(name.replace(/^.*::/, ""))].every((word) => words.has(word));
  const named = unique([...failToPass.filter(isNew), ...failToPass.filter((name) => before.failed.includes(name))]);
  return named.length > 0 ? named : failToPass;
}

function codePathsOf({ fixPaths }: Commit): string[] {
  return fixPaths.filter((path) => CODE.test(path));
}

function nameOf(source: Source, { id }: Commit): string {
  return `${source.name}-${id.slice(0, 8)}`;
}

function unusable(reason: string): Outcome {
  return { flaw: "unusable", reason };
}
