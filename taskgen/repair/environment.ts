import { join } from "node:path";
import { stateDirOf } from "../../corpus/state.ts";
import { isOutage } from "../../corpus/validate/runs.ts";
import type { Validator } from "../../corpus/validate/validate.ts";
import { InfrastructureError, InputError } from "../../kernel/support/errors.ts";
import { writeText } from "../../kernel/support/files.ts";
import { hashOf } from "../../kernel/support/hash.ts";
import type { Task } from "../../kernel/task/task.ts";
import { BUILD_SECONDS, below, type Draft, hashDraft, partOf, saveDraft, textFile } from "../draft.ts";
import { commandOf, type Recipe, runnableTests, setupLines } from "../recipes/recipe.ts";
import { graderOf, restorerOf } from "./grader.ts";
import { type Report, Workbench } from "./workbench.ts";

/** An image that is set up at one commit, and that the tasks of many commits start from. */
export interface Environment {
  recipe: Recipe;
  /** That commit's files. */
  base: Draft;
  workbench: Workbench;
  /** How long a run of some tests may take before it counts as stuck. */
  patience: number;
  /** The tests that were seen both to pass and to fail on the same code, as those that time themselves do. */
  unsteady: Set<string>;
}

/** The recipe does not work, so no task could. */
export class RecipeError extends InputError {
  constructor(
    message: string,
    readonly log: string,
  ) {
    super(message);
  }
}

/** The files that say what a project depends on. Many projects have no lock file. */
const DEPENDENCY_FILE =
  /^([^/]*[.-]lock(\.json|\.yaml)?|go\.(mod|sum)|(Cargo|pyproject)\.toml|setup\.(py|cfg)|package\.json|[^/]*requirements.*\.txt)$/;
const TRIAL_FILES = 24;
const TRIAL_SECONDS = 900;
/** A later run shares the processor with others, so it gets this many times as long as the trial took, and some. */
const SLOWDOWN = 8;
const SPARE_SECONDS = 20;
/** A bug can fill the memory. With no network, a test that needs one fails throughout, and so decides no task. */
const LIMITS = 'memory_mb = 8192\nnetwork_mode = "no-network"\n';

/** Builds the image, and tries a spread of the tests in it. Throws `RecipeError` unless most of them pass. */
export async function openEnvironment(validator: Validator, recipe: Recipe, base: Draft): Promise<Environment> {
  const task = imageTask(validator, recipe, base, LIMITS);
  const workbench = new Workbench(validator, task, base);
  const broken = (what: string, log: string): RecipeError => {
    writeText(`${task.dir}.log`, log);
    return new RecipeError(`${what}\nThe log is ${task.dir}.log`, log);
  };
  const all = runnableTests(recipe, base.keys());
  const files = all.filter((_, index) => index % Math.ceil(all.length / TRIAL_FILES) === 0);
  const grader = graderOf(await restorerOf(recipe, base), recipe.testCommand(files));
  const report = await workbench.run(base, grader, TRIAL_SECONDS).catch(async (error) => {
    if (!(error instanceof InfrastructureError) || isOutage(error)) throw error;
    throw broken(error.message, await setupLog(validator, recipe, base, error));
  });
  if (report.passed.length <= report.failed.length) throw broken(failureOf(report), report.log);
  const patience = Math.ceil(SPARE_SECONDS + SLOWDOWN * report.seconds);
  return { recipe, base, workbench, patience, unsteady: new Set() };
}

/** Commits with one key can share an image. */
export function environmentKey(recipe: Recipe, tree: Draft): string {
  const dependencies = partOf(tree, (path) => DEPENDENCY_FILE.test(path));
  return hashOf(setupLines(recipe, "base"), commandOf(recipe), hashDraft(dependencies));
}

function failureOf({ passed, failed, hasEnded, log }: Report): string {
  if (!hasEnded) return `The tests did not end within ${TRIAL_SECONDS} s.`;
  if (failed.length === 0)
    return `The runner reported no test. It ended: ${log.trim().split("\n").at(-1)?.slice(0, 200)}`;
  return `${failed.length} of ${failed.length + passed.length} tests fail with nothing changed, such as ${failed[0]}.`;
}

/** Only the end of a failed build's output is known, so the set-up runs again where all of it can be read. */
async function setupLog(validator: Validator, recipe: Recipe, base: Draft, { message }: Error): Promise<string> {
  const bare = imageTask(validator, { ...recipe, setup: undefined }, base, "");
  const sandbox = await validator.open(bare).catch(() => undefined);
  const ran = await sandbox?.exec(recipe.setup ?? "", { timeoutSeconds: BUILD_SECONDS });
  await sandbox?.close();
  return `${message}\n${ran?.output ?? ""}`;
}

/** A task that serves only to open the image. */
function imageTask({ corpus }: Validator, recipe: Recipe, base: Draft, limits: string): Task {
  const draft = new Map([
    ["task.toml", textFile(`[environment]\nbuild_timeout_sec = ${BUILD_SECONDS}\n${limits}`)],
    ["instruction.md", textFile("Look around.\n")],
    ["environment/Dockerfile", textFile(`${setupLines(recipe, "base").join("\n")}\n`)],
    ...below("environment/base/", base),
  ]);
  return saveDraft(join(stateDirOf(corpus), "environments", hashDraft(draft)), draft);
}
