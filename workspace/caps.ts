import { readFileSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { parse, stringify } from "smol-toml";
import { InputError } from "../kernel/support/errors.ts";
import { writeText } from "../kernel/support/files.ts";
import { Budget, CAP_FLAGS, type Caps } from "../measure/budget.ts";
import { CONFIG_FILE, type Config, readConfig } from "./config.ts";
import type { Workspace } from "./workspace.ts";

/** Each cap's key under `[budget]`. */
const KEYS = { usd: "max_usd", tokens: "max_tokens", rollouts: "max_rollouts", deadline: "deadline" } as const;

export function openBudget(workspace: Workspace): Budget {
  const advise = (cap?: keyof Caps): string => {
    const stored = (cap ? [cap] : (Object.keys(KEYS) as (keyof Caps)[])).flatMap(
      (one) => describeStoredCap(workspace, one) ?? [],
    );
    return stored.join("\n") || `With no cap set, a default holds. Give ${CAP_FLAGS[cap ?? "usd"]} to go on.`;
  };
  return new Budget(spendPath(workspace), capsOf(workspace.config), advise);
}

/** Says where a cap is stored, its value, and how to lift it. Gives `undefined` if it is not set. */
export function describeStoredCap({ dir, config }: Workspace, cap: keyof Caps): string | undefined {
  const value = config.budget[KEYS[cap]];
  if (value === undefined) return undefined;
  const hasPassed = cap === "deadline" && Number(value) < Date.now();
  const stored = `${join(dir, CONFIG_FILE)} has ${stringify({ [KEYS[cap]]: value }).trim()}`;
  return `${stored}${hasPassed ? ", which has passed" : ""}. To go on, give another ${CAP_FLAGS[cap]} or delete that line.`;
}

export function spendPath({ stateDir }: Workspace): string {
  return join(stateDir, "spend.jsonl");
}

export function capsOf({ budget }: Config): Caps {
  const { max_usd, max_tokens, max_rollouts, deadline } = budget;
  return { usd: max_usd, tokens: max_tokens, rollouts: max_rollouts, deadline: deadline?.getTime() };
}

/**
 * A cap is on all that the workspace spends, so one that a command was given goes into `lorimer.toml`, and holds for
 * later commands too. Gives the lines that changed.
 */
export function keepCaps({ dir, givenCaps }: Workspace): string[] {
  const path = join(dir, CONFIG_FILE);
  return Object.values(KEYS).flatMap((key) => {
    const value = givenCaps?.[key];
    if (value === undefined || Number(value) === Number(readConfig(path).budget[key])) return [];
    const line = stringify({ [key]: value }).trim();
    const text = withCap(readFileSync(path, "utf8"), key, line);
    if (text === undefined) throw new InputError(`Could not store the cap. Put ${line} under [budget] in ${path}.`);
    writeText(path, text);
    return line;
  });
}

/** The user's comments and layout stay. Of the ways to write a TOML table, the one that parses as intended is taken. */
function withCap(text: string, key: string, line: string): string | undefined {
  const eol = text.includes("\r\n") ? "\r\n" : "\n";
  const edits = (pattern: RegExp, change: (found: string) => string): string[] =>
    [...text.matchAll(pattern)].map(
      ({ 0: found, index }) => text.slice(0, index) + change(found) + text.slice(index + found.length),
    );
  const before = tableOf(text);
  const wanted = stringify({ ...before, budget: { ...Object(before?.budget), ...parse(line) } });
  return [
    ...edits(new RegExp(`["']?${key}["']?\\s*=\\s*[^#,}\\r\\n]*[^#,}\\s]`, "g"), () => line),
    ...edits(/\[\s*budget\s*\].*/g, (heading) => `${heading}${eol}${line}`),
    ...edits(/budget\s*\./g, (start) => `${start}${line}${eol}${start}`),
    ...edits(/budget\s*=\s*\{/g, (start) => `${start} ${line},`),
    `${text.trimEnd()}${eol}${eol}[budget]${eol}${line}${eol}`,
  ].find((edited) => isDeepStrictEqual(tableOf(edited), parse(wanted)));
}

/** Gives `undefined` if it is not TOML. */
function tableOf(text: string): Record<string, unknown> | undefined {
  try {
    return parse(stringify(parse(text.replace(/^\uFEFF/, ""))));
  } catch {
    return undefined;
  }
}
