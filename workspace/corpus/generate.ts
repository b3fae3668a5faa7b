import { join } from "node:path";
import pLimit from "p-limit";
import type { Validator } from "../../corpus/validate/validate.ts";
import type { Model } from "../../kernel/model/model.ts";
import { allFinished } from "../../kernel/support/collections.ts";
import { InputError, StoppedError } from "../../kernel/support/errors.ts";
import { counted } from "../../kernel/support/format.ts";
import { type FoundTasks, readTask } from "../../kernel/task/read.ts";
import type { Task } from "../../kernel/task/task.ts";
import type { Spend } from "../../measure/account.ts";
import { type Candidate, type Generation, generateTasks } from "../../taskgen/generate.ts";
import { repairCandidates } from "../../taskgen/history/repairs.ts";
import { UNKNOWN_LICENSE } from "../../taskgen/source/license.ts";
import { type Material, materialOf } from "../../taskgen/source/material.ts";
import { openSource, type Source } from "../../taskgen/source/source.ts";
import { type Order, writtenCandidates } from "../../taskgen/writer/tasks.ts";
import { type Synthesis, synthesizeTests } from "../../taskgen/writer/tests.ts";
import { outlookOf } from "../listeners.ts";
import { type TaskChoice, tasksIn } from "../tasks.ts";
import { type CorpusOptions, inCorpus } from "./validate.ts";

/** How many commits may be tried for each task that is asked for. */
const COMMITS_PER_TASK = 10;
const MAX_TASKS = 10_000;

export type Route = "history" | Material;

export interface SourceOptions extends CorpusOptions, Omit<Order, "material" | "embedded"> {
  /** Left out, it follows from the source. */
  from?: Route;
  /** Left out, it is read from the source. */
  license?: string;
}

export interface GeneratedCorpus extends Generation {
  route: Route;
  spent: Spend;
  /** Some tasks say that their licence is unknown. */
  isUnlicensed: boolean;
}

export interface SynthesizedCorpus extends Pick<FoundTasks, "problems"> {
  /** How many tasks had no tests. With none, no workspace is opened and `spent` is left out. */
  untested: number;
  tasks: Synthesis[];
  stopped?: string;
  spent?: Spend;
}

/** Makes validated tasks in `corpus` from a repository, documents or data files. */
export async function generateCorpus(
  address: string,
  corpus: string,
  options: SourceOptions,
): Promise<GeneratedCorpus> {
  const { count, categories, onNote } = options;
  const source = await openSource(address, corpus, options.license);
  const route = options.from ?? (await routeFor(source, Boolean(options.settings?.writer?.name ?? categories)));
  return inCorpus(corpus, options, async (validator, workspace) => {
    const embedded = workspace.config.sandbox === "embedded";
    const candidates = await candidatesFor(validator, source, route, { ...options, embedded });
    onNote?.(
      `Making ${counted(count, "task")} from the ${route} of ${source.origin}, out of ${counted(candidates.length, "candidate")}.`,
    );
    if (route !== "history") options.onBudget?.(outlookOf(workspace, validator.lab));
    const generation = await generateTasks(validator, candidates, count, (event) =>
      onNote?.("flaw" in event ? `dropped ${event.task} (${event.flaw}): ${event.reason}` : `made ${event.task}`),
    );
    const isUnlicensed = generation.tasks.some(
      (name) => readTask(join(corpus, name)).metadata.license === UNKNOWN_LICENSE,
    );
    return { route, ...generation, spent: validator.lab.budget.spent, isUnlicensed };
  });
}

/** Has the writer make tests for the tasks in `corpus` that lack them. */
export async function synthesizeCorpus(
  corpus: string,
  options: CorpusOptions & TaskChoice = {},
): Promise<SynthesizedCorpus> {
  const { tasks, problems } = tasksIn(corpus, options);
  const untested = tasks.filter(({ hasTests }) => !hasTests);
  if (untested.length === 0) return { untested: 0, tasks: [], problems };
  return inCorpus(corpus, options, async (validator, workspace) => {
    if (await validator.lab.model("writer")) options.onBudget?.(outlookOf(workspace, validator.lab));
    const { results, stopped } = await synthesizeAll(validator, untested);
    return { untested: untested.length, tasks: results, problems, stopped, spent: validator.lab.budget.spent };
  });
}

/** A code repository's history costs nothing, so it is used unless the command asks for a model's work. */
async function routeFor(source: Source, wantsModel: boolean): Promise<Route> {
  const material = materialOf(await source.files("on-disk"));
  return source.git && material === "repository" && !wantsModel ? "history" : material;
}

export async function candidatesFor(
  validator: Validator,
  source: Source,
  route: Route,
  options: Omit<Order, "material">,
): Promise<Candidate[]> {
  if (options.count > MAX_TASKS)
    throw new InputError(`One source gives up to ${counted(MAX_TASKS, "task")}. Lower --count.`);
  if (route !== "history") {
    const model = await writerOf(validator, `Tasks from ${route === "repository" ? "a repository's files" : route}`);
    return writtenCandidates(validator, model, source, { ...options, material: route });
  }
  if (options.embedded) throw new InputError("A repository's tests need containers. Give -e container.");
  return (await repairCandidates(validator, source, options)).slice(0, COMMITS_PER_TASK * options.count);
}

/** `stopped` is set if a cap or an outage left some of the tasks undone. */
export async function synthesizeAll(
  validator: Validator,
  tasks: readonly Task[],
): Promise<{ results: Synthesis[]; stopped?: string }> {
  const model = await writerOf(validator, "Tests");
  const limit = pLimit(validator.concurrency);
  let stopped: string | undefined;
  const synthesizeOne = async (task: Task): Promise<Synthesis[]> => {
    try {
      return stopped ? [] : [await synthesizeTests(validator, model, task)];
    } catch (error) {
      if (error instanceof InputError) return [{ task: task.name, status: "failed", reason: error.message }];
      if (!(error instanceof StoppedError)) throw error;
      stopped ??= error.message;
      return [];
    }
  };
  const results = (await allFinished(tasks.map((task) => limit(synthesizeOne, task)))).flat();
  return { results, stopped };
}

async function writerOf({ lab }: Validator, what: string): Promise<Model> {
  const model = await lab.model("writer");
  if (!model) throw new InputError(`${what} are written by a real model. Give -m provider/model.`);
  return model;
}
