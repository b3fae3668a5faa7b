import { createTwoFilesPatch, FILE_HEADERS_ONLY } from "diff";
import type { Edit, Harness } from "./harness.ts";

/** The edit as a unified diff. Changed files appear whole, since a mechanism is small and is judged whole. */
export function diffOf(parent: Harness, edit: Edit): string {
  const options = { context: Number.MAX_SAFE_INTEGER, headerOptions: FILE_HEADERS_ONLY };
  return Object.entries(edit)
    .map(([path, after]) => {
      const before = parent.files[path];
      const [from, to] = [before === undefined ? "/dev/null" : `a/${path}`, after === null ? "/dev/null" : `b/${path}`];
      return createTwoFilesPatch(from, to, before ?? "", after ?? "", undefined, undefined, options);
    })
    .join("");
}
