import { type Draft, textOf } from "../draft.ts";
import { byExitStatus, words } from "./commands.ts";
import { GO } from "./go.ts";
import { nodeRecipe } from "./node.ts";
import { isAside, isTestData, isTestFile } from "./paths.ts";
import { pythonRecipe } from "./python.ts";

/** How a repository is installed and tested. */
export interface Recipe {
  baseImage: string;
  /** Dockerfile lines that come before the repository's files. */
  prelude: string[];
  setup?: string;
  /** Which of the test files the runner can be given. */
  runnable: RegExp;
  /** A bash script that runs these test files, and prints each test's result in a form that `results.awk` reads. */
  testCommand(files: readonly string[]): string;
  /** Commands that it runs in turn, such as a script of `package.json`. */
  delegatesTo?: string;
}

/** What the user, or a model, says in place of a recipe's parts. */
export interface RecipeOptions {
  baseImage?: string;
  setup?: string;
  /** `{files}` stands for the test files. */
  testCommand?: string;
}

export const PLAIN_IMAGE = "debian:bookworm-slim";

const RUST: Recipe = {
  baseImage: "rust:1-bookworm",
  // Outside /app, the build is neither committed nor taken for the task's own files.
  prelude: ["ENV CARGO_TARGET_DIR=/var/cache/cargo-target CARGO_PROFILE_DEV_DEBUG=0"],
  setup: "cargo test --workspace --tests --no-run",
  runnable: /\.rs$/,
  // Cargo goes by files' dates, so an old date would get the build that the set-up made.
  testCommand: () => "find . -name '*.rs' -exec touch {} +\ncargo test --workspace --tests --offline --no-fail-fast",
};

const UNKNOWN = { baseImage: PLAIN_IMAGE, prelude: [], runnable: /^/ };

/** Gives `undefined` if the kind of project is not known and no test command is given. */
export function recipeFor(files: Draft, { baseImage, setup, testCommand }: RecipeOptions): Recipe | undefined {
  const known = knownRecipe(files);
  const recipe = testCommand ? { ...UNKNOWN, ...known, testCommand: givenCommand(testCommand) } : known;
  if (!recipe) return undefined;
  // The given command may be for tests in another language than the project's.
  const isForeign = testCommand && runnableTests(recipe, files.keys()).length === 0;
  const runnable = isForeign ? UNKNOWN.runnable : recipe.runnable;
  return { ...recipe, runnable, baseImage: baseImage ?? recipe.baseImage, setup: setup ?? recipe.setup };
}

/** The lines that all tasks of one set-up share, and so do their images' layers. `folder` holds the repository. */
export function setupLines({ baseImage, prelude, setup }: Recipe, folder: string): string[] {
  const installing = setup ? [`RUN ${JSON.stringify(["sh", "-c", setup])}`] : [];
  return [`FROM ${baseImage}`, ...prelude, "WORKDIR /app", `COPY ${folder}/ /app/`, ...installing];
}

/** Gives /app a history of one commit and its files one date, so that neither shows what was changed last. */
export const START_HISTORY: string = `if command -v git > /dev/null; then ${[
  "git init -q",
  "git add -A",
  "{ git ls-files -z; find . -name node_modules -prune -o -type d -print0; } | xargs -0 touch -chr .git/HEAD",
  "git -c user.name=task -c user.email=task@localhost commit -qam start",
].join(" && ")}; fi`;

/** The test command, whatever the files. */
export function commandOf(recipe: Recipe): string {
  return recipe.testCommand(["FILE"]);
}

/** Those of `paths` that the runner can be given. */
export function runnableTests({ runnable }: Recipe, paths: Iterable<string>): string[] {
  const tests = [...paths].filter((path) => isTestFile(path) && !isTestData(path) && runnable.test(path));
  return tests.filter((path) => !isAside(path.replace(/(^|\/)tests?\/.*/, "$1")));
}

function knownRecipe(files: Draft): Recipe | undefined {
  if (files.has("go.mod")) return GO;
  if (files.has("Cargo.toml")) return RUST;
  if (["pyproject.toml", "setup.py", "setup.cfg"].some((name) => files.has(name))) return pythonRecipe(files);
  if (/"test"\s*:/.test(textOf(files.get("package.json")))) return nodeRecipe(files);
  return [...files.keys()].some((path) => path.endsWith(".py")) ? pythonRecipe(files) : undefined;
}

/** The command may name no test, so each file is run alone and its exit status counts as one. */
function givenCommand(command: string): Recipe["testCommand"] {
  const naming = 'export PYTEST_ADDOPTS="$PYTEST_ADDOPTS -rpfE" GOFLAGS="$GOFLAGS -v"';
  const runOf = (path: string): string =>
    byExitStatus(
      path,
      command.replaceAll("{files}", () => words([path])),
    );
  return (files) =>
    [naming, ...(command.includes("{files}") ? files.map(runOf) : [byExitStatus("the-suite", command)])].join("\n");
}
