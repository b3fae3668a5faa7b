import { appendFileSync, existsSync, mkdirSync, readFileSync, truncateSync } from "node:fs";
import { dirname } from "node:path";
import writeFileAtomic from "write-file-atomic";
import type { z } from "zod";
import { InputError, messageOf } from "./errors.ts";

/** UTF-8 text without a byte-order mark, with LF line ends. */
export function readText(path: string): string {
  return new TextDecoder().decode(readFileSync(path)).replaceAll("\r\n", "\n");
}

/** A kill leaves the old file or the new one, never a part. */
export function writeText(path: string, text: string): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileAtomic.sync(path, text, { fsync: false });
}

export function readJson<T>(path: string, schema: z.ZodType<T>): T {
  return checked(schema, parseJson(readText(path), path), path);
}

export function writeJson(path: string, value: unknown): void {
  writeText(path, `${JSON.stringify(value, null, 2)}\n`);
}

/** Reads a file that a `recordWriter` wrote. A last line without its end was cut by a kill, and is left out. */
export function readRecords<T>(path: string, schema: z.ZodType<T>): T[] {
  if (!existsSync(path)) return [];
  const lines = readText(path).split("\n").slice(0, -1);
  return lines.map((line, index) => checked(schema, parseJson(line, `${path}:${index + 1}`), `${path}:${index + 1}`));
}

/** Opens a file of JSON lines for appending, after removing a last line that a kill cut short. One writer at a time. */
export function recordWriter<T>(path: string): (...records: T[]) => void {
  mkdirSync(dirname(path), { recursive: true });
  if (existsSync(path)) truncateSync(path, readFileSync(path).lastIndexOf("\n") + 1);
  return (...records) => appendFileSync(path, records.map((record) => `${JSON.stringify(record)}\n`).join(""));
}

/** Parses `value`, or throws an `InputError` that names `source` and the first bad field. */
export function checked<T>(schema: z.ZodType<T>, value: unknown, source: string): T {
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  throw new InputError(`${source}: ${describeIssue(parsed.error)}`);
}

export function describeIssue({ issues: [issue] }: z.ZodError): string {
  return [issue?.path.join("."), issue?.message].filter(Boolean).join(": ");
}

export function parseJson(text: string, source: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new InputError(`${source}: not valid JSON (${messageOf(error)})`);
  }
}
