import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { globSync } from "tinyglobby";
import { unique } from "../../kernel/support/collections.ts";
import { readText } from "../../kernel/support/files.ts";

/** By path, or by the name of a view of the repository. */
export type Snapshot = Record<string, string>;

/** The index is compared by what it finds, and the spend with the server's bill. Diagnoses have random names. */
const LEFT_OUT = ["harness/.git", ".lorimer/{index,diagnoses}", ".lorimer/spend.jsonl"];
/** What a kill may leave, and nothing reads. */
const LITTER = ["**/.*.tmp", "**/.lorimer-corpus/probes"];

/** What differs between any two runs: times, random ids, and commit hashes, which cover a time. */
const NOISE = [
  /\d{4}-\d\d-\d\dT[\d:.]+Z/g,
  /\b[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|\b[0-9a-f]{40}\b/g,
  /(?<="(seconds|startedAt)": ?)[\d.e-]+/g,
];
/** The totals so far, which hold repeated calls and the rollouts under way, and the counts of what an earlier command had already done. */
const MAY_DIFFER = /(?<="spent": ?\{[^}]*"(usd|tokens|rollouts)": ?)[\d.e-]+|(?<="(added|kept|stored)":)\w+/g;

const GIT_VIEWS = {
  refs: ["for-each-ref", "--format=%(refname) %(tree) %(numparent) %(contents)"],
  commits: ["rev-list", "--all", "--count"],
  checkout: ["status", "--short", "--branch"],
};

/** Every file in a folder, the repository's state and the commands' output, without the noise. */
export function snapshotOf(dir: string, outputs: readonly string[]): Snapshot {
  const paths = globSync("**", { cwd: dir, dot: true, ignore: [...LEFT_OUT, ...LITTER] });
  const texts = [
    ...paths.map((path) => [
      path,
      path.endsWith(".json") ? withSortedKeys(readText(join(dir, path))) : readText(join(dir, path)),
    ]),
    ...outputs.map((output, index) => [`the output of command ${index + 1}`, output]),
  ] as [string, string][];
  const quiet = (text: string): string =>
    [...NOISE, MAY_DIFFER].reduce((rest, noise) => rest.replace(noise, "…"), text);
  const cwd = join(dir, "harness");
  const views = Object.entries(existsSync(cwd) ? GIT_VIEWS : {}).map(([name, args]) => [
    `git's ${name}`,
    execFileSync("git", args, { cwd, encoding: "utf8" }),
  ]);
  return Object.fromEntries([
    ...texts.map(([name, text]) => [name, quiet(text)]),
    ...views,
    ["git's locks", globSync("harness/.git/**/*.lock", { cwd: dir }).join()],
  ]);
}

/** Keys come in another order once a value has been stored and read. The spend in detail is judged apart. */
export function withSortedKeys(json: string): string {
  const sorted = (key: string, value: unknown): unknown => {
    if (key === "byRole" || key === "unanswered") return undefined;
    const isTable = typeof value === "object" && value !== null && !Array.isArray(value);
    return isTable ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
  };
  return json && JSON.stringify(JSON.parse(json), sorted);
}

/** The results of the trials that have finished, as they are. Each holds a random id, so a trial run again differs. */
export function finishedTrials(dir: string): Snapshot {
  const paths = globSync(".lorimer/{trials,validation}/*/result.json", { cwd: dir });
  return Object.fromEntries(paths.map((path) => [path, readText(join(dir, path))]));
}

/** Each place where the two differ, with the first difference there. */
export function differences(expected: Snapshot, found: Snapshot): string[] {
  return unique([...Object.keys(expected), ...Object.keys(found)]).flatMap((name) => {
    const [a, b] = [expected[name], found[name]];
    if (a === b) return [];
    if (a === undefined || b === undefined) return `${name} is ${a === undefined ? "extra" : "missing"}`;
    const at = `${a}\0`.split("").findIndex((character, index) => character !== b[index]);
    const around = (text: string): string => JSON.stringify(text.slice(Math.max(0, at - 60), at + 60));
    return `${name} has ${around(b)} for ${around(a)}`;
  });
}
