import { z } from "zod";
import { staticGate } from "../../gates/static.ts";
import type { Traits } from "../../kernel/driver/traits.ts";
import { applyEdits, type Edit, editBetween, type Harness } from "../../kernel/harness/harness.ts";
import { type ModelTool, modelTool } from "../../kernel/model/converse.ts";
import { plainText } from "../../kernel/support/files.ts";
import type { ModuleName } from "../../modules/contract.ts";

/** A working copy, held in memory, so no tool has a path to anything on disk. */
export interface Draft {
  edit(): Edit;
  /** `read`, `write`, `replace` and `remove`. */
  tools: ModelTool<never>[];
}

const path = z.string().describe("As it is listed, such as folder/name.ts.");

/** `refusal` says why a path may not be changed, if it may not. The files of `earlier` edits can be read too. */
export function openDraft(
  parent: Harness,
  start: Edit,
  refusal: (path: string) => string | undefined,
  earlier: readonly Edit[] = [],
): Draft {
  let draft = applyEdits(parent, start);

  function change(path: string, source: string | null): string {
    const refused = refusal(path);
    // As it will read back from git, so that the harness that is committed is the one that was measured.
    if (!refused) draft = applyEdits(draft, { [path]: source && plainText(source) });
    return refused ?? "Done.";
  }

  function withFile(path: string, use: (source: string) => string): string {
    const source = Object.hasOwn(draft.files, path) ? draft.files[path] : undefined;
    return source === undefined ? `No such file. There are: ${Object.keys(draft.files).join(", ")}` : use(source);
  }

  function read(path: string): string {
    const added = earlier.findLast((edit) => Object.hasOwn(edit, path))?.[path];
    return added && !Object.hasOwn(draft.files, path) ? `[Not in your draft.]\n${added}` : withFile(path, String);
  }

  return {
    edit: () => editBetween(parent, draft),
    tools: [
      modelTool("read", "Reads a file of your draft, or one that an earlier edit added.", z.object({ path }), (args) =>
        read(args.path),
      ),
      modelTool("write", "Adds or overwrites a file.", z.object({ path, source: z.string() }), (args) =>
        change(args.path, args.source),
      ),
      modelTool(
        "replace",
        "Replaces text that stands exactly once in a file.",
        z.object({ path, old: z.string().min(1), new: z.string() }),
        (args) =>
          withFile(args.path, (source) => {
            const parts = source.split(args.old);
            if (parts.length !== 2) return `That text stands ${parts.length - 1} times in the file, not once.`;
            return change(args.path, parts.join(args.new));
          }),
      ),
      modelTool("remove", "Removes a file.", z.object({ path }), (args) =>
        withFile(args.path, () => change(args.path, null)),
      ),
    ],
  };
}

/** What the static gate finds wrong with a draft, if anything. Left out, `module` lets it span modules. */
export async function draftProblems(
  parent: Harness,
  edit: Edit,
  module?: ModuleName,
  agent?: Traits,
): Promise<string | undefined> {
  // No tasks: a check that can be asked at will would let a model test guesses at hidden answers.
  const verdict = await staticGate({ parent, edit, module, tasks: [], agent });
  return verdict.passed ? undefined : verdict.reasons.join("\n");
}
