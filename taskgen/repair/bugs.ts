import { isUtf8 } from "node:buffer";
import type { Validator } from "../../corpus/validate/validate.ts";
import { groupBy } from "../../kernel/support/collections.ts";
import { hashOf, seedOf } from "../../kernel/support/hash.ts";
import { renderPrompt } from "../../kernel/support/package.ts";
import { seededRandom, shuffled } from "../../kernel/support/random.ts";
import type { Draft } from "../draft.ts";
import { type Candidate, interleaved, type Outcome } from "../generate.ts";
import { isAside, isTestFile } from "../recipes/paths.ts";
import { provenance, type Source } from "../source/source.ts";
import type { Environment } from "./environment.ts";
import { restorerOf } from "./grader.ts";
import { type Mutation, mutated, mutationsOf } from "./mutations.ts";
import { addedIn, diffOf } from "./patch.ts";
import { testFinder } from "./related.ts";
import { symptomOf } from "./symptom.ts";
import { hasGrammar } from "./syntax.ts";
import { type Difference, differenceOf, makeTask, runTests } from "./task.ts";

/** A mutation of one file. */
export interface Bug extends Mutation {
  path: string;
  source: string;
}

const MAX_FILES = 400;
const MAX_FILE_BYTES = 300_000;
const MAX_BROKEN_TESTS = 10;
const NO_SOURCE = /\.d\.[cm]?ts$|[.-]min\.js$|\.config\.\w+$|^(setup\.py|noxfile\.py|build\.rs)$/;
const GENERATED = /DO NOT EDIT|@generated/;

/** Tasks that are made by putting a bug into the environment's commit. Their tests stay in sight. */
export async function bugCandidates(
  validator: Validator,
  source: Source,
  environment: Environment,
): Promise<Candidate[]> {
  const { recipe, base } = environment;
  const restorer = await restorerOf(recipe, base);
  const testsFor = testFinder(recipe, base);
  const metadata = { generator: "injected", ...provenance(source, base) };

  async function make(bug: Bug, dir: string): Promise<Outcome> {
    const { path, owner } = bug;
    const original = base.get(path);
    const executable = original?.type === "bytes" && original.executable;
    const broken = new Map(base).set(path, { type: "bytes", bytes: Buffer.from(mutated(bug.source, bug)), executable });
    const repair = { environment, broken, fixed: base, restorer, testFiles: testsFor(path, owner.code) };
    const before = await runTests(repair, broken);
    // Most bugs end here, without the second run.
    const difference =
      before.failed.length > 0 ? await differenceOf(repair, before) : { before, failToPass: [], passToPass: [] };
    const flaw = flawOf(difference);
    if (flaw) return flaw;
    const changed = addedIn(diffOf(base, broken) + diffOf(broken, base)).match(/\S.{8,}\S/g) ?? [];
    const symptom = symptomOf(before.log, difference.failToPass, changed);
    const family = `${source.name}-${hashOf(source.origin, path, owner.name).slice(0, 8)}`;
    const instruction = renderPrompt("taskgen/prompts/bug.md", { symptom });
    return makeTask(validator, dir, repair, { ...difference, instruction, metadata: { family, ...metadata } });
  }

  return (await bugsIn(base)).map((bug) => ({
    name: `${source.name}-bug-${hashOf(source.origin, bug.path, bug.start, bug.end, bug.text).slice(0, 8)}`,
    make: (dir) => make(bug, dir),
  }));
}

/** In a fixed order. Each function gets a turn before any gets a second, and within it each kind of mutation. */
export async function bugsIn(tree: Draft): Promise<Bug[]> {
  const random = seededRandom(seedOf("bugs"));
  const sources = [...tree].flatMap(([path, file]) => {
    const isOwn = hasGrammar(path) && !isTestFile(path) && !isAside(path) && !NO_SOURCE.test(path);
    if (!isOwn || file.type !== "bytes" || file.bytes.length > MAX_FILE_BYTES || !isUtf8(file.bytes)) return [];
    return GENERATED.test(file.bytes.toString("utf8", 0, 1000)) ? [] : { path, source: file.bytes.toString() };
  });
  const bugs: Bug[][] = [];
  for (const file of shuffled(sources, random).slice(0, MAX_FILES)) {
    bugs.push((await mutationsOf(file.path, file.source)).map((mutation) => ({ ...mutation, ...file })));
  }
  const groupsOf = (some: Bug[], keyOf: (bug: Bug) => unknown): Bug[][] =>
    shuffled([...groupBy(shuffled(some, random), keyOf).values()], random);
  const functions = groupsOf(bugs.flat(), ({ owner }) => owner);
  return interleaved(functions.map((own) => interleaved(groupsOf(own, ({ kind }) => kind))));
}

/** A bug is kept if a few tests fail by name, and the rest still run. */
function flawOf({ before, failToPass }: Difference): Outcome | undefined {
  const isNamed = failToPass.every((name) => before.failed.includes(name));
  if (before.passed.length + before.failed.length === 0 || !isNamed || failToPass.length > MAX_BROKEN_TESTS) {
    return { flaw: "breaks-too-much", reason: `The bug stops the tests, or breaks over ${MAX_BROKEN_TESTS} of them.` };
  }
  return failToPass.length === 0 ? { flaw: "unnoticed", reason: "The bug breaks no test." } : undefined;
}
