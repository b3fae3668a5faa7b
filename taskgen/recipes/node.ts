import { parsed } from "../../kernel/support/json.ts";
import { type Draft, textOf } from "../draft.ts";
import { byExitStatus, words } from "./commands.ts";
import type { Recipe } from "./recipe.ts";

/** By the major version of its lock file, a pnpm that reads it. */
const PNPM_FOR_LOCK: Record<string, string> = { 5: "7", 6: "8" };
const USUAL_PNPM = "10";
/** How the test script calls each runner, and how to have it name its tests. */
const RUNNERS: [call: RegExp, program: string, flags: string][] = [
  [/\bvitest\b/, "vitest run", "--reporter=tap-flat --coverage.enabled=false"],
  [/\bjest\b/, "jest", "--ci --verbose --reporters=default --coverage=false --runInBand --runTestsByPath"],
  [/(\b|_)mocha\b/, "mocha", "--reporter=tap --exit"],
  [/\bava\b/, "ava", "--tap"],
  [/\btape\b/, "tape", ""],
  [/\btsx .*--test\b/, "tsx", "--test --test-reporter=tap"],
  [/\bnode .*--test\b/, "node", "--test --test-reporter=tap"],
];
/** Of the script's own words, those that the tests may depend on. */
const VARIABLES = /(?<=^| )[A-Z_]+=("[^"]*"|'[^']*'|\S*)/g;
const FLAGS =
  /(?<= )(--(require|import|loader|config|ui|timeout|env)|-[rut])[ =]\S+|(?<= )--experimental-(?!test-cov|vm)\S+/g;
const SCRIPT = /(?<!\.d|\.test-d)\.[cm]?[jt]sx?$/;
const NAMED_AS_TEST = /\.(test|spec)\.[cm]?[jt]sx?$/;

export function nodeRecipe(files: Draft): Recipe {
  const { scripts, packageManager } = Object(parsed(textOf(files.get("package.json"))));
  const script = scriptOf(Object(scripts), "test");
  const install = installOf(files, `${packageManager}`);
  const runner = runnerIn(script);
  return {
    baseImage: "node:22-bookworm",
    prelude: ["ENV CI=true"],
    // An install may also build the project, and that build would hold every fix.
    setup: `kept=$(ls; echo node_modules) && ${install} && ls | grep -vxF "$kept" | xargs -d '\\n' rm -rf --`,
    runnable: [...files.keys()].some((path) => NAMED_AS_TEST.test(path)) ? NAMED_AS_TEST : SCRIPT,
    testCommand: (paths) => (runner ? `${runner} ${words(paths)}` : unnamedTests(paths)),
    delegatesTo: runner ? undefined : script,
  };
}

function installOf(files: Draft, packageManager: string): string {
  if (files.has("pnpm-lock.yaml")) {
    const [, lock = ""] = /^lockfileVersion: \W?(\d+)/m.exec(textOf(files.get("pnpm-lock.yaml"))) ?? [];
    const version = /^pnpm@([\d.]+)/.exec(packageManager)?.[1] ?? PNPM_FOR_LOCK[lock] ?? USUAL_PNPM;
    // Corepack needs the registry's signatures, which many mirrors do not pass on.
    return `npm install --global pnpm@${version} && pnpm install --frozen-lockfile`;
  }
  if (files.has("yarn.lock")) return "corepack yarn install --frozen-lockfile";
  return `npm ${files.has("package-lock.json") ? "ci" : "install"} --no-audit --no-fund`;
}

/** A script of `package.json`, with those that it calls written out. */
function scriptOf(scripts: Record<string, unknown>, name: string): string {
  const { [name]: script = "", ...others } = scripts;
  return `${script}`.replace(/\b(?:npm|pnpm|yarn) (?:run(?:-script)? )?(?:-\S+ )*([\w:.-]+)/g, (call, called) =>
    Object.hasOwn(others, called) ? scriptOf(others, called) : call,
  );
}

/** The script's call of a known runner, without its linters, its coverage and its choice of files. */
function runnerIn(script: string): string | undefined {
  for (const step of script.split(/&&|;|\|/)) {
    const [call, program, flags] = RUNNERS.find(([pattern]) => pattern.test(step)) ?? [];
    if (!call) continue;
    const modules = step.includes("--experimental-vm-modules") ? ["NODE_OPTIONS=--experimental-vm-modules"] : [];
    const own = step.slice(step.search(call)).match(FLAGS) ?? [];
    const variables = ["PATH=/app/node_modules/.bin:$PATH", ...modules, ...(step.match(VARIABLES) ?? [])];
    return [...variables, program, ...own, flags].join(" ");
  }
  return undefined;
}

/** Code that exits at once would pass by its status, so the tests must also fail when each ends in an error. */
function unnamedTests(paths: readonly string[]): string {
  const spoiling = `for file in ${words(paths)}; do printf '\\n;throw 1;\\n' >> "$file"; done`;
  return byExitStatus("npm-test", `npm test && ${spoiling} && ! npm test > /dev/null 2>&1`);
}
