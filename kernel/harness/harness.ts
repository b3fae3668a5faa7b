import { join } from "node:path";
import { globSync } from "tinyglobby";
import { sum } from "../../kernel/support/collections.ts";
import { MODULES, type ModuleName } from "../../modules/contract.ts";
import { unique } from "../support/collections.ts";
import { KIB, readText, requireSmallFile } from "../support/files.ts";
import { hashOf } from "../support/hash.ts";
import { packagePath } from "../support/package.ts";

/** Of one file of a harness. */
export const MAX_SOURCE_BYTES: number = 256 * KIB;

/** The five modules' source. */
export interface Harness {
  /** By path, such as `loop/ask-again.ts`, in path order. */
  files: Readonly<Record<string, string>>;
  hash: string;
}

/** New source by path. A new path inserts, a known one replaces, and `null` removes. */
export type Edit = Readonly<Record<string, string | null>>;

export function harnessOf(files: Readonly<Record<string, string>>): Harness {
  const sorted = Object.entries(files).sort(([a], [b]) => (a < b ? -1 : 1));
  return { files: Object.fromEntries(sorted), hash: hashOf(sorted) };
}

export function readHarness(dir: string): Harness {
  const patterns = MODULES.map((module) => `${module}/**`);
  const paths = globSync(patterns, { cwd: dir }).filter(isHarnessFile);
  for (const path of paths) requireSmallFile(join(dir, path), MAX_SOURCE_BYTES);
  return harnessOf(Object.fromEntries(paths.map((path) => [path, readText(join(dir, path))])));
}

export function baselineHarness(): Harness {
  return readHarness(packagePath("modules"));
}

/** Later edits win where two touch one file. */
export function applyEdits(harness: Harness, ...edits: readonly Edit[]): Harness {
  const files: Edit = Object.assign({}, harness.files, ...edits);
  const kept = Object.entries(files).filter((file): file is [string, string] => file[1] !== null);
  return harnessOf(Object.fromEntries(kept));
}

/** The edit that turns `from` into `to`. */
export function editBetween(from: Harness, to: Harness): Edit {
  const paths = unique([...Object.keys(from.files), ...Object.keys(to.files)]).sort();
  const changed = paths.filter((path) => from.files[path] !== to.files[path]);
  return Object.fromEntries(changed.map((path) => [path, to.files[path] ?? null]));
}

/** The module that a path lies in, if any. */
export function moduleOf(path: string): ModuleName | undefined {
  return MODULES.find((module) => path.startsWith(`${module}/`));
}

/** Whether a path is one of a harness's: code, or a text that mechanisms can read. */
export function isHarnessFile(path: string): boolean {
  return moduleOf(path) !== undefined && (path.endsWith(".ts") || isText(path));
}

/** A text lies in a subfolder of its module, so that a README beside the mechanisms is no part of the harness. */
export function isText(path: string): boolean {
  return /^[a-z]+(\/[^./][^/]*){2,}\.(md|txt)$/.test(path);
}

/** A module's texts, by path from its folder. */
export function textsOf({ files }: Harness, module: ModuleName): Record<string, string> {
  const texts = Object.entries(files).filter(([path]) => moduleOf(path) === module && isText(path));
  return Object.fromEntries(texts.map(([path, text]) => [path.slice(module.length + 1), text]));
}

/** The id of the mechanism at a path. Shared code and texts have none. */
export function mechanismIdOf(path: string): string | undefined {
  return /^[a-z]+\/([^/]+)\.ts$/.exec(path)?.[1];
}

/** Counts words and signs, so that neither layout nor a number with fewer digits makes code smaller. */
export function shrinksCode(parent: Harness, edit: Edit): boolean {
  return sizeOf(applyEdits(parent, edit)) < sizeOf(parent);
}

function sizeOf({ files }: Harness): number {
  return sum(Object.values(files).map((source) => source.match(/\w[\w.]*|\S/g)?.length ?? 0));
}
