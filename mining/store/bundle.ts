import { closeSync, existsSync, openSync, readFileSync, readSync, statSync } from "node:fs";
import { z } from "zod";
import { groupBy } from "../../kernel/support/collections.ts";
import { InputError } from "../../kernel/support/errors.ts";
import { checked, writeText } from "../../kernel/support/files.ts";
import type { Fields } from "../trace/loose.ts";
import type { Step } from "../trace/trace.ts";
import { type Part, stepsOfParts } from "./part.ts";
import { bytesWithoutSecrets, withoutSecrets } from "./secrets.ts";
import { recordSchema, type Tests, type TrialRecord, testsSchema } from "./summary.ts";

/** All that is kept of an imported trial. */
export interface Bundle {
  record: TrialRecord;
  parts: readonly Part[];
  tests?: Tests;
}

/**
 * A bundle is one file, so there is no list of trials to lose. It is a JSON array: the record alone on the first line,
 * what the tests said on the second if that is known, and then each document with its part and reference.
 */
const bundleSchema = z.tuple(
  [z.unknown()],
  z.tuple([z.number(), z.string(), z.custom<Fields>((value) => typeof value === "object" && value !== null)]),
);
const TESTS_OPEN = ',[-1,"tests",';
const BYTE_ORDER_MARK = Buffer.from("\ufeff");
const USUAL_RECORD_BYTES = 2048;

/**
 * Keeps the documents as they were written but for their secrets, so that a better reader can read them again. What a
 * job has lost since, a sound copy keeps.
 */
export function writeBundle(path: string, { record, parts, tests }: Bundle): void {
  const files = parts.flatMap((part, index) =>
    part.flatMap(({ reference, bytes }) => [
      Buffer.from(`,[${index},${JSON.stringify(reference)},`),
      bytes.subarray(0, 3).equals(BYTE_ORDER_MARK) ? bytes.subarray(3) : bytes,
      Buffer.from("]"),
    ]),
  );
  const old = existsSync(path) ? readFileSync(path) : Buffer.alloc(0);
  const kept = sectionsOf(old);
  const fresh = bytesWithoutSecrets(Buffer.concat(files));
  const earlier = kept.trace.length > fresh.length && isWhole(kept.trace) ? bytesWithoutSecrets(kept.trace) : fresh;
  const trace = earlier.length > fresh.length ? earlier : fresh;
  const keptTests = isWhole(kept.tests) ? kept.tests.toString() : "";
  const second = tests ? `${TESTS_OPEN}${withoutSecrets(JSON.stringify(tests))}]\n` : keptTests;
  const first = `[${JSON.stringify({ ...record, masked: true, traceBytes: trace.length })}\n`;
  const bytes = Buffer.concat([Buffer.from(first + second), trace, Buffer.from("]\n")]);
  if (!bytes.equals(old)) writeText(path, bytes);
}

/** Reads only the first line. */
export function readRecord(path: string): TrialRecord {
  const start = firstBytes(path, USUAL_RECORD_BYTES);
  const bytes = start.includes("\n") ? start : readFileSync(path);
  const record = checked(recordSchema, undamaged(bytes.toString("utf8", 1, bytes.indexOf("\n")), path), path);
  if (!record.masked && record.ending?.reason) record.ending.reason = withoutSecrets(record.ending.reason);
  return record;
}

/** Reads none of the trace, which is most of the file. */
export function readTests(path: string, { traceBytes }: TrialRecord): Tests | undefined {
  const { tests } = sectionsOf(firstBytes(path, Math.max(0, statSync(path).size - traceBytes)));
  if (tests.length === 0) return undefined;
  return checked(testsSchema, undamaged(tests.toString("utf8", TESTS_OPEN.length, tests.length - 2), path), path);
}

export function readBundle(path: string, { masked }: TrialRecord): Step[] {
  const text = readFileSync(path).toString();
  const [, ...files] = checked(bundleSchema, undamaged(masked ? text : withoutSecrets(text), path), path);
  const documents = files.filter(([part]) => part >= 0);
  const parts = [...groupBy(documents, ([part]) => part).values()];
  return stepsOfParts(parts.map((part) => part.map(([, reference, document]) => ({ reference, document }))));
}

function firstBytes(path: string, most: number): Buffer {
  const [file, bytes] = [openSync(path, "r"), Buffer.allocUnsafe(most)];
  const length = readSync(file, bytes);
  closeSync(file);
  return bytes.subarray(0, length);
}

function sectionsOf(bundle: Buffer): { tests: Buffer; trace: Buffer } {
  const rest = bundle.subarray(bundle.indexOf("\n") + 1, -2);
  const end = rest.toString("utf8", 0, TESTS_OPEN.length) === TESTS_OPEN ? rest.indexOf("\n") + 1 : 0;
  return { tests: rest.subarray(0, end), trace: rest.subarray(end) };
}

function undamaged(text: string, path: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw new InputError(`${path} is damaged. Import its job again, or delete it.`);
  }
}

function isWhole(section: Buffer): boolean {
  try {
    return Boolean(JSON.parse(`[0${section}]`));
  } catch {
    return false;
  }
}
