import { createRequire } from "node:module";
import { dirname, join } from "node:path";

const root = dirname(createRequire(import.meta.url).resolve("lorimer/package.json"));

/** A path in the installed package, for files that ship beside the code: prompts, mechanisms, worker scripts. */
export function packagePath(...parts: string[]): string {
  return join(root, ...parts);
}
