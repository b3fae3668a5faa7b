import Mustache from "mustache";
import { readText } from "./files.ts";
import { packagePath } from "./package.ts";

/** Fills a Mustache template that ships in the package, such as `gates/prompts/review.md`. Values go in as they are. */
export function renderPrompt(path: string, values: object = {}): string {
  return Mustache.render(readText(packagePath(path)), values, {}, { escape: String }).trim();
}
