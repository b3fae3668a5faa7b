import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import Mustache from "mustache";
import { readText } from "./files.ts";

const root = dirname(createRequire(import.meta.url).resolve("lorimer/package.json"));

/** A path in the installed package, for files that ship beside the code: prompts, mechanisms, worker scripts. */
export function packagePath(...parts: string[]): string {
  return join(root, ...parts);
}

/** Fills a Mustache template that ships in the package, such as `gates/prompts/review.md`. Values go in as they are. */
export function renderPrompt(path: string, values: object = {}): string {
  return Mustache.render(readText(packagePath(path)), values, {}, { escape: String }).trim();
}
