import { stripVTControlCharacters } from "node:util";
import { Runs } from "../../corpus/validate/runs.ts";
import { shellWord } from "../../corpus/validate/text.ts";
import { type Validator, validateTask } from "../../corpus/validate/validate.ts";
import { InputError } from "../../kernel/support/errors.ts";
import { renderPrompt } from "../../kernel/support/package.ts";
import { APP, below, configFile, type Draft, type DraftFile, isPlainPath, saveDraft, textFile } from "../draft.ts";
import type { Candidate, Outcome } from "../generate.ts";
import { filesAt } from "../source/git.ts";
import { provenance, type Source } from "../source/source.ts";
import { type Commit, candidateCommits } from "./commits.ts";
import { dockerfileOf, type RecipeOptions, recipeFor } from "./recipes.ts";

const REPORT_LINES = 60;
const REPORT_LINE_CHARACTERS = 200;
const FAILURE = /^\s*(not ok |(--- )?FAIL|ERROR |failures:|[✖●] )/;

/** A repair task for each commit that changes code and tests. No model takes part. */
export async function repairCandidates(
  validator: Validator,
  source: Source,
  options: RecipeOptions,
): Promise<Candidate[]> {
  if (!source.git)
    throw new InputError(`${source.origin} is not the top of a git repository, so it has no history to use.`);
  const { dir, head } = source.git;
  if (!recipeFor(await source.files("committed"), options)) {
    throw new InputError(
      `${source.origin} is not a Python, Node, Go or Rust project. Say how to test it with --test-command, and with --base-image and --setup if it needs them.`,
    );
  }
  const commits = await candidateCommits(dir, head);
  if (commits.length === 0) {
    throw new InputError(
      `No small commit of ${source.origin} changes both code and tests. If the clone is shallow, run git fetch --unshallow.`,
    );
  }
  return commits.map((commit) => ({
    name: `${source.name}-${commit.id.slice(0, 8)}`,
    async make(draftDir) {
      const changed = new Set([...commit.testPaths, ...commit.fixPaths]);
      const [before, after] = await Promise.all([
        filesAt(dir, commit.parent),
        filesAt(dir, commit.id, (path) => changed.has(path)),
      ]);
      const draft = repairDraft(source, commit, before, after, options);
      return typeof draft === "string"
        ? { flaw: "unusable", reason: draft }
        : withReport(validator, draftDir, draft, commit);
    },
  }));
}

/** The image holds the parent commit alone: no fix, no new test and no history. Gives the reason if there can be no task. */
function repairDraft(
  source: Source,
  commit: Commit,
  before: Draft,
  after: Draft,
  options: RecipeOptions,
): Draft | string {
  const recipe = recipeFor(before, options);
  const command = recipe?.testCommand(commit.testPaths.filter((path) => after.has(path)));
  if (!recipe || !command) return "It changes no test that can be run.";
  if (![...before.keys(), ...after.keys()].every(isPlainPath)) return "It holds a path that is not safe to write.";
  if ([...after.values()].some(({ type }) => type === "link")) return "It changes a link.";
  const partOf = (paths: readonly string[]): Draft =>
    new Map(paths.flatMap((path) => (after.has(path) ? [[path, after.get(path) as DraftFile]] : [])));
  const applying = (folder: string, paths: readonly string[]): string[] => [
    "#!/bin/bash",
    "cd /app",
    ...paths.filter((path) => !after.has(path)).map((path) => `rm -f -- ${shellWord(path)}`),
    ...(partOf(paths).size > 0 ? [`cp -R ${folder}/files/. /app/`] : []),
  ];
  const tests = [
    ...applying("/tests", commit.testPaths),
    `(\n${command}\n)`,
    "if [ $? = 0 ]; then echo 1; else echo 0; fi > /logs/verifier/reward.txt",
  ];
  return new Map([
    ["task.toml", configFile({ category: "repair", generator: "history", ...provenance(source, before, commit.id) })],
    ["instruction.md", textFile(instructionOf(commit))],
    ["environment/Dockerfile", textFile(dockerfileOf(recipe))],
    ...below(APP, before),
    ["solution/solve.sh", textFile(`${applying("/solution", commit.fixPaths).join("\n")}\n`)],
    ...below("solution/files/", partOf(commit.fixPaths)),
    ["tests/test.sh", textFile(`${tests.join("\n")}\n`)],
    ...below("tests/files/", partOf(commit.testPaths)),
  ]);
}

/** A commit's message seldom says enough to work from, so the instruction also shows how the new tests fail. */
async function withReport(validator: Validator, dir: string, draft: Draft, commit: Commit): Promise<Outcome> {
  const { lab, corpus } = validator;
  const bare = saveDraft(dir, draft);
  lab.refuseUnsupported([bare]);
  const runs = new Runs(lab, corpus, bare);
  const untouched = await runs.of("nop");
  if (untouched.fault?.kind === "SandboxBuildFailedError")
    return { flaw: "broken-environment", reason: untouched.fault.message };
  if (untouched.fault) return { flaw: "broken-tests", reason: untouched.fault.message };
  if (untouched.passed) return { flaw: "passes-untouched", reason: "Its tests pass without the fix." };
  draft.set("instruction.md", textFile(instructionOf(commit, reportOf(untouched.testOutput))));
  return validateTask(validator, saveDraft(dir, draft));
}

function instructionOf({ message }: Commit, report?: string): string {
  return `${renderPrompt("taskgen/prompts/repair.md", { message, report })}\n`;
}

/** Most runners sum the failures up at the end. Where one does not, the report starts at the first. */
export function reportOf(output: string): string {
  const lines = stripVTControlCharacters(output)
    .replace(/ in \d+\.\d+s$/m, "")
    .split(/\r?\n/)
    .filter((line) => line.trim() && !/^[.sxFE]+ +\[ *\d+%\]$/.test(line));
  const isFailure = (line: string): boolean => FAILURE.test(line);
  const tail = lines.slice(-REPORT_LINES);
  const first = tail.some(isFailure) ? -1 : lines.findIndex(isFailure);
  return (first < 0 ? tail : lines.slice(first, first + REPORT_LINES))
    .map((line) => `    ${line.slice(0, REPORT_LINE_CHARACTERS)}`)
    .join("\n");
}
