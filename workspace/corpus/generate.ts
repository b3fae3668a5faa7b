import pLimit from "p-limit";
import type { Validator } from "../../corpus/validate/validate.ts";
import type { Model } from "../../kernel/model/model.ts";
import { allFinished } from "../../kernel/support/collections.ts";
import { InputError, StoppedError } from "../../kernel/support/errors.ts";
import { counted } from "../../kernel/support/format.ts";
import type { Task } from "../../kernel/task/task.ts";
import type { Candidate } from "../../taskgen/generate.ts";
import type { RecipeOptions } from "../../taskgen/history/recipes.ts";
import { repairCandidates } from "../../taskgen/history/repairs.ts";
import { type Material, materialOf } from "../../taskgen/source/material.ts";
import type { Source } from "../../taskgen/source/source.ts";
import { writtenCandidates } from "../../taskgen/writer/tasks.ts";
import { type Synthesis, synthesizeTests } from "../../taskgen/writer/tests.ts";

/** How many commits may be tried for each task that is asked for. */
const COMMITS_PER_TASK = 10;
const MAX_TASKS = 10_000;

export type Route = "history" | Material;

export interface GenerateOptions extends RecipeOptions {
  count: number;
  categories?: readonly string[];
  /** The workspace runs everything in the embedded sandbox. */
  embedded: boolean;
}

/** A code repository's history costs nothing, so it is used unless the command asks for a model's work. */
export async function routeFor(source: Source, wantsModel: boolean): Promise<Route> {
  const material = materialOf(await source.files("on-disk"));
  return source.git && material === "repository" && !wantsModel ? "history" : material;
}

export async function candidatesFor(
  validator: Validator,
  source: Source,
  route: Route,
  options: GenerateOptions,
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
