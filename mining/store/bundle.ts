import { existsSync, readFileSync, realpathSync } from "node:fs";
import { basename, dirname, relative, resolve, sep } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { z } from "zod";
import { groupBy } from "../../kernel/support/collections.ts";
import { InputError, messageOf } from "../../kernel/support/errors.ts";
import { checked, parseJson } from "../../kernel/support/files.ts";
import { checkAtif, referencesOf, stepsOf } from "../trace/atif.ts";
import type { Fields } from "../trace/loose.ts";
import type { Step } from "../trace/trace.ts";

/** A trajectory file with the files that it refers to, each under the reference that names it. */
export type Part = { reference: string; path: string; bytes: Buffer; document: Fields }[];

export interface Skipped {
  path: string;
  cause: string;
}

const documentSchema = z.custom<Fields>((value) => typeof value === "object" && value !== null);
/** After the header, each file's part, reference and content. */
const bundleSchema = z.tuple([z.object({ format: z.literal(1) })], z.tuple([z.number(), z.string(), documentSchema]));
const BYTE_ORDER_MARK = Buffer.from("\ufeff");

/** Reads a trajectory and all that it refers to. What cannot be read goes to `skip`; with no trajectory, the part is empty. */
export function readPart(path: string, skip: (skipped: Skipped) => void): Part {
  const part: Part = [];
  const references = new Set([""]);
  for (const reference of references) {
    const file = reference === "" ? path : locate(reference, path);
    try {
      if (reference !== "") checkBeside(file, path);
      const bytes = readFileSync(file);
      const document = checkAtif(parseJson(new TextDecoder().decode(bytes), file));
      if (reference !== "" && file === resolve(path)) continue;
      part.push({ reference, path: file, bytes, document });
      for (const next of referencesOf(document)) references.add(next);
    } catch (error) {
      skip(skippedBy(file, error));
    }
  }
  return part;
}

export function skippedBy(path: string, error: unknown): Skipped {
  return { path, cause: messageOf(error).replace(`${path}: `, "") };
}

/** Keeps the documents as they were written, so that a better reader can read them again. */
export function writeBundle(path: string, parts: readonly Part[]): void {
  const files = parts.flatMap((part, index) =>
    part.flatMap(({ reference, bytes }) => [
      Buffer.from(`,[${index},${JSON.stringify(reference)},`),
      withoutMark(bytes),
      Buffer.from("]"),
    ]),
  );
  writeFileAtomic.sync(path, Buffer.concat([Buffer.from('[{"format":1}'), ...files, Buffer.from("]\n")]), {
    fsync: false,
  });
}

export function readBundle(path: string): Step[] {
  const [, ...files] = checked(bundleSchema, parseJson(readFileSync(path).toString(), path), path);
  const parts = [...groupBy(files, ([part]) => part).values()];
  return stepsOfParts(parts.map((part) => part.map(([, reference, document]) => ({ reference, document }))));
}

export function stepsOfParts(parts: readonly Pick<Part[number], "reference" | "document">[][]): Step[] {
  const roots = parts.flatMap((part) => part.slice(0, 1)).map((file) => file.document);
  return stepsOf(roots, (reference, root) => {
    return parts.find((part) => part[0]?.document === root)?.find((file) => file.reference === reference)?.document;
  });
}

/** A trajectory is someone else's file, and may not make us read whatever it names. */
function checkBeside(file: string, trajectory: string): void {
  if (!existsSync(file)) throw new InputError(`missing, though ${trajectory} refers to it`);
  const inside = relative(realpathSync(dirname(trajectory)), realpathSync(file));
  if (inside.split(sep)[0] === "..") throw new InputError(`outside the folder of ${trajectory}, which refers to it`);
}

/** Trajectories that were gathered in one folder have a prefix, which their references lack. */
function locate(reference: string, trajectory: string): string {
  const prefix = /^(.*)trajectory\.json$/.exec(basename(trajectory))?.[1] ?? "";
  const prefixed = resolve(dirname(trajectory), prefix + reference);
  return existsSync(prefixed) ? prefixed : resolve(dirname(trajectory), reference);
}

function withoutMark(bytes: Buffer): Buffer {
  return bytes.subarray(0, 3).equals(BYTE_ORDER_MARK) ? bytes.subarray(3) : bytes;
}
