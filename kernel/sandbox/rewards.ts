import { z } from "zod";
import { unique } from "../support/collections.ts";
import { InfrastructureError } from "../support/errors.ts";
import { MIB } from "../support/files.ts";
import { parsed } from "../support/json.ts";
import type { Sandbox } from "./sandbox.ts";

export const VERIFIER_DIR = "/logs/verifier";

export type Rewards = Record<string, number>;

const MAX_REWARD_BYTES = MIB;

/** The faults of tests that ended, but left no reward that can be read. */
export const NO_REWARD: readonly string[] = [
  "RewardFileNotFoundError",
  "RewardFileEmptyError",
  "RewardFileForgedError",
  "VerifierOutputParseError",
  "FileTooLargeError",
];

const rewardsSchema = z.record(z.string(), z.union([z.number(), z.boolean().transform(Number)]));
const decimal = z
  .string()
  .regex(/^\s*[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?\s*$/i)
  .transform(Number)
  .pipe(z.number());
const ctrfSchema = z.object({
  results: z.object({ tests: z.array(z.object({ name: z.string(), status: z.string() })) }),
});

/** What package managers and installers print when they cannot reach their servers. */
const DOWNLOAD_FAILURE =
  /(Temporary failure resolving|E: Failed to fetch|curl: \((6|7|28|35)\).*\b[a-z][\w-]*\.(sh|com|org|io|net|dev)\b|Retrying \(Retry\(total=0.*\/simple\/|error: (Failed to (fetch|download)|Request failed after)|npm (ERR!|error) (network|code EAI_AGAIN))/;
const TEST_COUNT = /\b[1-9]\d* (passed|failed)\b|^Ran [1-9]\d* tests?/m;
const TEST_RESULT = /^(PASSED|FAILED|ERROR|PASS|FAIL|ok|not ok)\b/m;
/** How the shell, the loader, Python and Node say that a program or a library is not there. */
const MISSING_TOOL =
  /(?:^|: )([\w.+-]+): (?:command )?not found\r?$|No module named '?(\w+)|loading shared libraries: ([\w.+-]+)|Cannot find module '([\w@][\w/.-]*)'/gm;

/** Reads the reward as Harbor does: `reward.json` if there is one, else `reward.txt`. */
export async function readRewards(sandbox: Sandbox, dir: string = VERIFIER_DIR): Promise<Rewards> {
  const json = await sandbox.read(`${dir}/reward.json`, MAX_REWARD_BYTES);
  const text = json ?? (await sandbox.read(`${dir}/reward.txt`, MAX_REWARD_BYTES));
  if (text === undefined) {
    throw new InfrastructureError(
      "RewardFileNotFoundError",
      `The tests wrote no reward file in ${VERIFIER_DIR}.`,
      false,
    );
  }
  const file = `${VERIFIER_DIR}/reward.${json === undefined ? "txt" : "json"}`;
  if (text === "") throw new InfrastructureError("RewardFileEmptyError", `${file} is empty.`, false);
  const rewards = rewardsSchema.safeParse(json === undefined ? { reward: decimal.safeParse(text).data } : parsed(json));
  if (rewards.success) return rewards.data;
  const shape = json === undefined ? "one finite number" : "an object of finite numbers";
  const message = `${file} must hold ${shape}, not ${JSON.stringify(text.slice(0, 80))}.`;
  throw new InfrastructureError("VerifierOutputParseError", message, false);
}

/** From the CTRF report if there is one, else from pytest's summary or lines of the form `FAILED name`. */
export function failedTestsIn(ctrf: string | undefined, output: string): string[] {
  const report = ctrfSchema.safeParse(parsed(ctrf ?? "")).data;
  if (report) return report.results.tests.filter(({ status }) => status === "failed").map(({ name }) => name);
  const lines = output.matchAll(/^(?:FAILED:? +(?!\()|ERROR (?=\S+\.py\b))(.+?)(?: - .*)?\r?$/gm);
  return unique([...lines].map(([, name = ""]) => name.trim()));
}

/** Whether a test runner gave its count of tests, or the tests named a result. */
export function reportsResults(output: string): boolean {
  return TEST_COUNT.test(output) || TEST_RESULT.test(output);
}

/** The line in which an installer says that it cannot reach its server, unless a test runner went on to count tests. */
export function failedDownloadIn(output: string): string | undefined {
  return linesUnlessCounted(output).find((line) => DOWNLOAD_FAILURE.test(line));
}

/** The programs and libraries that were not found, unless a test runner went on to count tests. */
export function missingToolsIn(output: string): string[] {
  const found = linesUnlessCounted(output).flatMap((line) => [...line.matchAll(MISSING_TOOL)]);
  return unique(found.map(([, ...names]) => names.join("")));
}

function linesUnlessCounted(output: string): string[] {
  return TEST_COUNT.test(output) ? [] : output.split("\n").map((line) => line.slice(0, 400));
}
