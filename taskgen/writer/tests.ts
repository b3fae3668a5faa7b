import { rmSync } from "node:fs";
import { join } from "node:path";
import { parse, stringify } from "smol-toml";
import { stateDirOf } from "../../corpus/state.ts";
import type { Flaw } from "../../corpus/validate/assessments.ts";
import { FROZEN_KEY, testsHash } from "../../corpus/validate/complete.ts";
import type { Validator } from "../../corpus/validate/validate.ts";
import { converse } from "../../kernel/model/converse.ts";
import type { Model } from "../../kernel/model/model.ts";
import { readText, writeText } from "../../kernel/support/files.ts";
import { renderPrompt } from "../../kernel/support/package.ts";
import type { Task } from "../../kernel/task/task.ts";
import { type Draft, draftOf, textFile, textOf, writeFiles } from "../draft.ts";
import { type Desk, deskTools, listing } from "./desk.ts";
import { GAVE_UP, MAX_TURNS } from "./tasks.ts";

/** These lie in the task and are found only after its tests have proved sound. */
const NOT_THE_TESTS: readonly (Flaw | undefined)[] = ["answer-in-image", "answer-in-instruction", "trivial"];

/** `passedBy` says which solution showed that the tests can be passed. */
export type Synthesis =
  | { task: string; status: "frozen"; passedBy: "reference" | "writer" | "none" }
  | { task: string; status: "failed"; reason: string };

/**
 * Has a model write tests from the instruction and the environment, and freezes them into the task's folder.
 * The writer never sees the reference solution. The folder is changed only if the tests stand up to validation.
 */
export async function synthesizeTests(validator: Validator, model: Model, task: Task): Promise<Synthesis> {
  const failed = (reason: string = ""): Synthesis => ({ task: task.name, status: "failed", reason });
  if (task.stages[0].name || task.stages[0].verifier.environment) {
    return failed("Tests are not written for a task with steps or a separate verifier.");
  }
  validator.lab.refuseUnsupported([{ ...task, hasTests: true }]);
  const original = draftOf(task.dir);
  const desk = newDesk(validator, task, original);
  const values = {
    instruction: task.instruction,
    listing: listing(desk),
    embedded: task.metadata.embedded === true,
    mayTry: !task.hasSolution,
  };
  const assessment = await converse(model, {
    system: renderPrompt("taskgen/prompts/tester.md", values),
    prompt: renderPrompt("taskgen/prompts/tests.md", values),
    tools: deskTools(desk),
    maxTurns: MAX_TURNS,
  });
  rmSync(desk.dir, { recursive: true, force: true });
  if (!assessment || !desk.isFinal(assessment) || assessment.flaw === "broken-environment")
    return failed((assessment ?? GAVE_UP).reason);
  freeze(task, desk, original);
  const passedBy = assessment.status === "unverified" ? "none" : task.hasSolution ? "reference" : "writer";
  return { task: task.name, status: "frozen", passedBy };
}

function newDesk(validator: Validator, task: Task, original: Draft): Desk {
  const draft = new Map(original);
  const dir = join(stateDirOf(validator.corpus), "drafts", task.hash);
  const folders = task.hasSolution ? "tests" : "tests|solution";
  return {
    validator,
    dir,
    draft,
    readable: new RegExp(`^(instruction\\.md$|(environment|${folders})/)`),
    writable: new RegExp(`^(${folders})/(?!Dockerfile$|docker-compose).`),
    scope: `files under ${folders.replace("|", "/ and ")}/`,
    finish() {
      if (!draft.has("tests/test.sh")) return "Write tests/test.sh first.";
      const lost = [...original].find(([path, file]) => path.startsWith("tests/") && draft.get(path) !== file);
      if (lost) {
        draft.set(...lost);
        return `${lost[0]} belongs to the task and has been put back. Use a file of your own.`;
      }
      rmSync(dir, { recursive: true, force: true });
      writeFiles(dir, draft);
      draft.set("task.toml", textFile(marked(readText(join(task.dir, "task.toml")), testsHash(dir))));
      return undefined;
    },
    isFinal: ({ status, flaw }) =>
      status !== "rejected" || flaw === "broken-environment" || NOT_THE_TESTS.includes(flaw),
  };
}

/** The mark goes first and `test.sh` last, so a kill never leaves synthesized tests that pass for a person's. */
function freeze({ dir }: Task, { draft }: Desk, original: Draft): void {
  const added = [...draft].filter(([path]) => path.startsWith("tests/") && !original.has(path));
  writeText(join(dir, "task.toml"), textOf(draft.get("task.toml")));
  writeFiles(dir, new Map(added.sort(([a], [b]) => Number(a === "tests/test.sh") - Number(b === "tests/test.sh"))));
}

/** The text of a `task.toml` with the marks added. Its comments and layout are kept where that can be done. */
function marked(config: string, hash: string): string {
  const marks = { synthesized_tests: true, [FROZEN_KEY]: hash };
  const lines = stringify(marks).trim();
  const bare = config.replace(/^[ \t]*synthesized_tests(_hash)?[ \t]*=.*\n?/gm, "");
  const header = /^[ \t]*\[ *metadata *\].*/m;
  if (header.test(bare)) return bare.replace(header, `$&\n${lines}`);
  const table = parse(bare);
  if (!table.metadata) return `${bare.trimEnd()}\n\n[metadata]\n${lines}\n`.trimStart();
  return stringify({ ...table, metadata: { ...(table.metadata as object), ...marks } });
}
