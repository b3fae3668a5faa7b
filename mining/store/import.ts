import { existsSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { setImmediate } from "node:timers/promises";
import { unique } from "../../kernel/support/collections.ts";
import { InputError } from "../../kernel/support/errors.ts";
import type { Progress } from "../../kernel/support/format.ts";
import { hashOf } from "../../kernel/support/hash.ts";
import { type Tally, tally } from "../../kernel/trial/trial.ts";
import { fieldsOf, stringOf, textOfJson } from "../trace/loose.ts";
import { readRecord, writeBundle } from "./bundle.ts";
import { findTraces } from "./find.ts";
import { type Part, readFields, readParts, type Skip, type Skipped, skippedBy } from "./part.ts";
import { agentFoldersOf, agentName, isMinable, isTrialResult, ownTrialOf, recordOf } from "./result.ts";
import { bundlePath, bundlePaths, type Store } from "./store.ts";
import { outcomeOf, type TrialRecord, taskKey } from "./summary.ts";

/** The tally is of all the trials under the paths, whether or not the store had them already. */
export interface Imported extends Tally {
  added: number;
  /** The names of the rewards of trials that lack the one that decides. */
  otherRewards: string[];
  skipped: Skipped[];
}

interface Source {
  record: TrialRecord;
  parts: Part[];
}

/** Copies Harbor trials and bare ATIF trajectories into the store. A copy that is damaged or out of date is replaced. */
export async function importTraces(store: Store, paths: readonly string[], progress?: Progress): Promise<Imported> {
  const { trials, files, skipped } = findTraces(paths);
  const skip: Skip = (one) => skipped.push(one);
  const nameById = storedNames(store);
  const names = new Set(nameById.values());
  const before = nameById.size;
  const found = new Map<string, TrialRecord>();

  function add({ record, parts }: Source): void {
    const { id } = record;
    const name = nameById.get(id) ?? (names.has(record.name) ? `${record.name}-${id.slice(0, 8)}` : record.name);
    writeBundle(bundlePath(store.dir, id), { ...record, name }, parts);
    found.set(id, record);
    nameById.set(id, name);
    names.add(name);
  }

  const total = trials.length + files.length;
  for (const [index, folder] of trials.entries()) {
    const source = trialSource(folder, skip);
    if (source) add(source);
    progress?.("Importing", index + 1, total);
    // Lets progress be drawn and Ctrl-C be heard.
    await setImmediate();
  }
  for (const path of rootsAmong(files, skip)) add(bareSource(path, skip));
  progress?.("Importing", total, total);
  const outcomes = [...found.values()].map((record) => ({ outcome: outcomeOf(record, store.scoring) }));
  const unkeyed = [...found.values()].filter(({ rewards }) => rewards && !(store.scoring.key in rewards));
  const otherRewards = unique(unkeyed.flatMap(({ rewards }) => Object.keys(rewards ?? {})));
  return { ...tally(outcomes), added: nameById.size - before, otherRewards, skipped };
}

/** By id. A damaged copy is left out, so that its trial goes in anew. */
function storedNames({ dir }: Store): Map<string, string> {
  const names = new Map<string, string>();
  for (const path of bundlePaths(dir)) {
    try {
      const { id, name } = readRecord(path);
      names.set(id, name);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
    }
  }
  return names;
}

function trialSource(folder: string, skip: Skip): Source | undefined {
  const path = join(folder, "result.json");
  try {
    if (!existsSync(path)) throw new InputError("missing: the trial is still running, or was killed");
    const result = readFields(path);
    if (!isTrialResult(result)) throw new InputError("not a Harbor trial's result: it has no task_name");
    const own = ownTrialOf(result, path);
    if (own && !isMinable(own)) throw new InputError("a continuation or a script, not a whole rollout of an agent");
    const trajectories = agentFoldersOf(result).map((agent) => join(folder, agent, "trajectory.json"));
    return { record: recordOf(result, basename(folder), own), parts: readParts(trajectories.filter(existsSync), skip) };
  } catch (error) {
    skip(skippedBy(path, error));
    return undefined;
  }
}

/** The loose files that are trajectories in their own right, and not another's continuation or subagent. */
function rootsAmong(files: readonly string[], skip: Skip): string[] {
  const referred = new Set<string>();
  const readable = files.filter((path) => {
    if (referred.has(resolve(path))) return false;
    if (/\.atif(-e)?\.jsonl$/i.test(path)) {
      skip({ path, cause: "the ATIF 2 draft is not supported; ATIF 1.0 to 1.8 are" });
      return false;
    }
    const [part] = readParts([path], (one) => one.path === path && skip(one));
    for (const file of part?.slice(1) ?? []) referred.add(file.path);
    return part !== undefined;
  });
  return readable.filter((path) => !referred.has(resolve(path)));
}

function bareSource(path: string, skip: Skip): Source {
  const parts = readParts([path], skip);
  const document = parts[0]?.[0]?.document ?? {};
  const agent = fieldsOf(document.agent);
  const label = labelOf(resolve(path));
  const id = hashOf(textOfJson(document) ?? parts[0]?.[0]?.bytes.toString());
  const record: TrialRecord = {
    format: 1,
    id,
    name: `${label}__${id.slice(0, 7)}`,
    task: taskKey(stringOf(fieldsOf(document.extra).task_name) ?? label),
    agent: agentName(agent),
    model: stringOf(agent.model_name) ?? "unknown",
    simulated: false,
    graded: false,
    startedAt: 0,
    finishedAt: 0,
    traceBytes: 0,
  };
  return { record, parts };
}

/** ATIF names no task, so the nearest name in the path stands for it, less a trial's random suffix. */
function labelOf(path: string): string {
  const name = basename(path).replace(/(\.?trajectory|\.atif)?\.json$/i, "");
  return name === "" || name === "agent"
    ? labelOf(dirname(path) === path ? "unknown" : dirname(path))
    : name.replace(/__\w{7}$/, "");
}
