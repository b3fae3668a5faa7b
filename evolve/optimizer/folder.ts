import { existsSync, mkdirSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { globSync } from "tinyglobby";
import { staticGate } from "../../gates/static.ts";
import { editBetween, type Harness, harnessOf } from "../../kernel/harness/harness.ts";
import { sum } from "../../kernel/support/collections.ts";
import { InputError } from "../../kernel/support/errors.ts";
import { readText, writeText } from "../../kernel/support/files.ts";
import { renderPrompt } from "../../kernel/support/package.ts";
import { initGit } from "../../workspace/git.ts";
import { Repository } from "../../workspace/repository.ts";

/**
 * The proposer's own harness: `prompt.md`, `notes.md`, `skills/NAME.md`, and mechanisms under `tools/` and
 * `observation/`. No grader, split, gate or budget is among its files, so none can be revised.
 */
export type Optimizer = Harness;

const PATH = /^(prompt\.md|notes\.md|skills\/[a-z0-9-]{1,60}\.md|(tools|observation)\/(shared\/)?[a-z0-9-]{1,60}\.ts)$/;
const MAX_PROSE_CHARACTERS = 20_000;
const GIT_SETTINGS = ["user.name=Lorimer", "user.email=lorimer@localhost"];

export function stockOptimizer(): Optimizer {
  return harnessOf({ "prompt.md": `${renderPrompt("evolve/optimizer/prompts/habits.md")}\n`, "notes.md": "" });
}

/** Gives `undefined` if the folder is missing or empty. */
export function readOptimizer(dir: string): Optimizer | undefined {
  if (!existsSync(dir) || readdirSync(dir).every((name) => name.startsWith("."))) return undefined;
  if (!existsSync(join(dir, "prompt.md"))) throw new InputError(`${dir} has no prompt.md, so it is not an optimizer.`);
  const paths = globSync("**", { cwd: dir, deep: 3 }).filter((path) => PATH.test(path));
  return harnessOf(Object.fromEntries(paths.map((path) => [path, readText(join(dir, path))])));
}

/** Makes the folder hold `optimizer`, and commits it unless that changes nothing. Other files are left alone. */
export async function commitOptimizer(dir: string, optimizer: Optimizer, message: string): Promise<void> {
  const edit = editBetween(readOptimizer(dir) ?? harnessOf({}), optimizer);
  mkdirSync(dir, { recursive: true });
  // Reversed, a new folder gets prompt.md first, by which it is known after a kill.
  for (const [path, text] of Object.entries(edit).reverse()) {
    if (text === null) rmSync(join(dir, path));
    else writeText(join(dir, path), text);
  }
  const repository = new Repository(dir);
  await initGit(dir, "main");
  await repository.recover();
  const status = await repository.git().status(["--no-renames"]);
  const changed = status.files.map(({ path }) => path).filter((path) => PATH.test(path));
  if (changed.length === 0) return;
  await repository.change(["add", "--", ...changed]);
  const settings = GIT_SETTINGS.flatMap((setting) => ["-c", setting]);
  await repository.change(
    [...settings, "commit", "--no-verify", "--no-gpg-sign", "--file=-", "--", ...changed],
    message,
  );
}

export function optimizerPathProblem(path: string): string | undefined {
  return PATH.test(path)
    ? undefined
    : "Only prompt.md, notes.md, skills/NAME.md, tools/NAME.ts and observation/NAME.ts are yours, with a lower-case NAME.";
}

/** Why it may not be used. Its code must pass the static gate, as a module's does. */
export async function optimizerProblems(optimizer: Optimizer): Promise<string[]> {
  const prose = Object.entries(optimizer.files).flatMap(([path, text]) => (path.endsWith(".md") ? text.length : []));
  if (sum(prose) > MAX_PROSE_CHARACTERS) return [`Its Markdown files hold over ${MAX_PROSE_CHARACTERS} characters.`];
  if (optimizer.files["prompt.md"] === undefined) return ["It has no prompt.md."];
  const { files } = partOf(optimizer, ".ts");
  if (Object.keys(files).length === 0) return [];
  const verdict = await staticGate({ parent: harnessOf({}), edit: files, tasks: [] });
  return verdict.passed ? [] : verdict.reasons;
}

export function partOf({ files }: Optimizer, ending: ".ts" | ".md"): Optimizer {
  return harnessOf(Object.fromEntries(Object.entries(files).filter(([path]) => path.endsWith(ending))));
}
