import { existsSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { setImmediate } from "node:timers/promises";
import { unique } from "../../kernel/support/collections.ts";
import { InputError } from "../../kernel/support/errors.ts";
import { parseJson, readText, recordWriter } from "../../kernel/support/files.ts";
import { hashOf } from "../../kernel/support/hash.ts";
import type { Progress } from "../../kernel/support/progress.ts";
import { type Tally, tally } from "../../kernel/trial/trial.ts";
import { type Fields, fieldsOf, stringOf } from "../trace/loose.ts";
import { type Part, readPart, type Skipped, skippedBy, writeBundle } from "./bundle.ts";
import { findTraces } from "./find.ts";
import { agentFoldersOf, agentName, isMinable, isTrialResult, ownTrialOf, recordOf } from "./result.ts";
import { bundlePath, catalogPath, importedRecords, type Store } from "./store.ts";
import { outcomeOf, type TrialRecord, taskKey } from "./summary.ts";

/** The tally is of all the trials under the paths, whether or not the store had them already. */
export interface Imported extends Tally {
  added: number;
  /** The names of the rewards of trials that lack the one that decides. */
  otherRewards: string[];
  skipped: Skipped[];
}

/** A trial that was found. Its trajectory is read only if the store lacks it. */
interface Source {
  record: TrialRecord;
  parts(): Part[];
}

type Skip = (skipped: Skipped) => void;

/** Copies Harbor trials and bare ATIF trajectories into the store. */
export async function importTraces(store: Store, paths: readonly string[], progress?: Progress): Promise<Imported> {
  const { trials, files, skipped } = findTraces(paths);
  const skip: Skip = (one) => skipped.push(one);
  const known = new Map(importedRecords(store.dir).map((record) => [record.id, record]));
  const before = known.size;
  const names = new Set([...known.values()].map((record) => record.name));
  const append = recordWriter<TrialRecord>(catalogPath(store.dir));
  const found = new Map<string, TrialRecord>();

  function add({ record, parts }: Source): void {
    found.set(record.id, record);
    const old = known.get(record.id);
    if (old?.hasTrace && existsSync(bundlePath(store.dir, old))) return;
    const read = parts().filter((part) => part.length > 0);
    if (old && read.length === 0) return;
    const name = old?.name ?? (names.has(record.name) ? `${record.name}-${record.id.slice(0, 8)}` : record.name);
    const stored = { ...record, name, hasTrace: read.length > 0 };
    // The copy comes first, so a kill leaves no line without its file.
    if (stored.hasTrace) writeBundle(bundlePath(store.dir, stored), read);
    append(stored);
    known.set(stored.id, stored);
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
  return { ...tally(outcomes), added: known.size - before, otherRewards, skipped };
}

function trialSource(folder: string, skip: Skip): Source | undefined {
  const path = join(folder, "result.json");
  try {
    if (!existsSync(path)) throw new InputError("missing: the trial is still running, or was killed");
    const result = fieldsOf(parseJson(readText(path), path));

    if (!isTrialResult(result)) throw new InputError("not a Harbor trial's result: it has no task_name");
    const own = ownTrialOf(result);
    if (own && !isMinable(own)) throw new InputError("a continuation or a script, not a whole rollout of an agent");
    const trajectories = agentFoldersOf(result).map((agent) => join(folder, agent, "trajectory.json"));
    return {
      record: recordOf(result, basename(folder), own),
      parts: () => trajectories.filter((file) => existsSync(file)).map((file) => readPart(file, skip)),
    };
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
    const part = readPart(path, (one) => one.path === path && skip(one));
    for (const file of part.slice(1)) referred.add(file.path);
    return part.length > 0;
  });
  return readable.filter((path) => !referred.has(resolve(path)));
}

function bareSource(path: string, skip: Skip): Source {
  const part = readPart(path, skip);
  const document: Fields = part[0]?.document ?? {};
  const agent = fieldsOf(document.agent);
  const id = hashOf(document);
  const label = labelOf(resolve(path));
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
    hasTrace: true,
  };
  return { record, parts: () => [part] };
}

/** ATIF names no task, so the nearest name in the path stands for it, less a trial's random suffix. */
function labelOf(path: string): string {
  const name = basename(path).replace(/(\.?trajectory|\.atif)?\.json$/i, "");
  return name === "" || name === "agent"
    ? labelOf(dirname(path) === path ? "unknown" : dirname(path))
    : name.replace(/__\w{7}$/, "");
}
