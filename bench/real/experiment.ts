import { existsSync } from "node:fs";
import { join } from "node:path";
import { execaNode } from "execa";
import { z } from "zod";
import type { ScreenReport } from "../../corpus/review/screen.ts";
import { StoppedError } from "../../kernel/support/errors.ts";
import { readJson, writeJson } from "../../kernel/support/files.ts";
import { packagePath } from "../../kernel/support/package.ts";
import { initWorkspace } from "../../release/start.ts";
import { openBudget } from "../../workspace/caps.ts";
import type { Overrides } from "../../workspace/config.ts";
import { spentBeforeCycle } from "../../workspace/cycle.ts";
import { storedSplits } from "../../workspace/tasks.ts";
import { openWorkspace } from "../../workspace/workspace.ts";
import { runGepa } from "./gepa.ts";
import { CONCURRENCY, urlOf, withServer } from "./server.ts";

export interface Experiment {
  /** Holds the tasks, the workspaces, and what each finished stage printed. */
  dir: string;
  weights: string;
  transferWeights?: string;
  port: number;
  proposer: { name: string; base_url?: string };
  /** The most that one search and its merge may spend. */
  rollouts: number;
  /** The folder of a first cycle's release. It takes the place of the first search and merge. */
  release?: string;
}

const FIRST = "lorimer";

/** Gives what its command printed, or nothing if it is left out. */
type Stage = (experiment: Experiment) => Promise<unknown>;

/** In order. Each is one of the product's commands, apart from GEPA's search. */
export const STAGES: Record<string, Stage> = {
  init: (experiment) => init(experiment, FIRST),
  evolve: async (experiment) => !experiment.release && evolve(experiment, FIRST),
  merge: async (experiment) => !experiment.release && merge(experiment, FIRST),
  humaneval: (experiment) => onHumanEval(experiment, FIRST, firstRelease(experiment)),
  primer: (experiment) => onPrimer(experiment, FIRST, firstRelease(experiment)),
  gepa: (experiment) => runGepa(experiment.dir, settingsOf(experiment), experiment.rollouts),
  "gepa-humaneval": (experiment) => onHumanEval(experiment, FIRST, join(experiment.dir, "gepa/best")),
  "gepa-primer": (experiment) => onPrimer(experiment, FIRST, join(experiment.dir, "gepa/best")),
  transfer: async (experiment) => {
    const model = ["-m", "llamacpp/other", "--base-url", urlOf(experiment.port)];
    return experiment.transferWeights && onHumanEval(experiment, FIRST, firstRelease(experiment), ...model);
  },
  promote: (experiment) =>
    experiment.release
      ? init(experiment, secondWorkspace(experiment), experiment.release)
      : lorimer(experiment, FIRST, ["promote", firstRelease(experiment)]),
  "evolve-2": (experiment) => evolve(experiment, secondWorkspace(experiment)),
  "merge-2": (experiment) => merge(experiment, secondWorkspace(experiment)),
  "humaneval-2": (experiment) => onHumanEval(experiment, secondWorkspace(experiment), "medium"),
  "primer-2": (experiment) => onPrimer(experiment, secondWorkspace(experiment), "medium"),
};

/** Runs those of the named stages that have not finished. */
export async function runStages(experiment: Experiment, names: readonly string[]): Promise<void> {
  const { dir, weights, transferWeights = weights, port } = experiment;
  for (const [name, stage] of Object.entries(STAGES)) {
    if (!names.includes(name) || existsSync(resultPath(dir, name))) continue;
    console.error(`Stage: ${name}`);
    const result = await withServer(name === "transfer" ? transferWeights : weights, port, () => stage(experiment));
    if (result) writeJson(resultPath(dir, name), result);
  }
}

export function resultPath(dir: string, stage: string): string {
  return join(dir, "results", `${stage}.json`);
}

function firstRelease({ release }: Experiment): string {
  return release ?? "v1-medium";
}

/** `promote` takes only a release that its workspace made. */
function secondWorkspace({ release }: Experiment): string {
  return release ? "lorimer-2" : FIRST;
}

function settingsOf({ port, proposer }: Experiment): Overrides {
  return {
    concurrency: CONCURRENCY,
    max_steps: 8,
    solver: { name: "llamacpp/small", base_url: urlOf(port), max_output_tokens: 768, temperature: 0.3 },
    proposer: { ...proposer, timeout_seconds: 3600 },
  };
}

/** MBPP's problems that are like one of HumanEval's stay out, so that all of HumanEval can be looked at. */
async function init(experiment: Experiment, workspace: string, base?: string): Promise<unknown> {
  const { dir } = experiment;
  await initWorkspace(join(dir, workspace), settingsOf(experiment), { base });
  const words = ["corpus", "screen", join(dir, "mbpp"), "--against", join(dir, "humaneval")];
  const { flagged } = (await lorimer(experiment, workspace, words, [0, 1])) as ScreenReport;
  const alike = flagged.map(({ id }) => id);
  await lorimer(experiment, workspace, ["init", "-p", "primer"]);
  const added = await lorimer(experiment, workspace, [
    "init",
    "-p",
    join(dir, "mbpp"),
    ...alike.flatMap((id) => ["-x", id]),
  ]);
  return { ...(added as object), alike };
}

/** The search has its default share of the rollouts, and the merge the rest. */
async function evolve(experiment: Experiment, workspace: string): Promise<unknown> {
  return lorimer(experiment, workspace, [
    "evolve",
    "--all",
    "--max-rollouts",
    `${await capOfCycle(experiment, workspace)}`,
  ]);
}

async function merge(experiment: Experiment, workspace: string): Promise<unknown> {
  const searched = openBudget(await openWorkspace(join(experiment.dir, workspace))).spent.rollouts;
  const cap = await capOfCycle(experiment, workspace);
  // A resumed merge must ask for the same allowance, though it has spent some of it.
  const allowance = remembered(resultPath(experiment.dir, `allowance-${workspace}-${cap}`), cap - searched);
  return lorimer(experiment, workspace, ["merge", "--allowance", `${allowance}`, "--max-rollouts", `${cap}`]);
}

function remembered(path: string, value: number): number {
  if (!existsSync(path)) writeJson(path, value);
  return readJson(path, z.number());
}

async function capOfCycle({ dir, rollouts }: Experiment, workspace: string): Promise<number> {
  return spentBeforeCycle(await openWorkspace(join(dir, workspace))).rollouts + rollouts;
}

function onHumanEval(experiment: Experiment, workspace: string, release: string, ...more: string[]): Promise<unknown> {
  return evaluate(experiment, workspace, [release, "-p", join(experiment.dir, "humaneval"), "-k", "1", ...more]);
}

async function onPrimer(experiment: Experiment, workspace: string, release: string): Promise<unknown> {
  const { test = [] } = storedSplits(await openWorkspace(join(experiment.dir, workspace))) ?? {};
  const sealed = test.filter(({ name }) => !name.startsWith("mbpp-")).flatMap(({ name }) => ["-i", name]);
  return evaluate(experiment, workspace, [release, "-p", "primer", "-k", "2", ...sealed]);
}

/** A look has a fixed size, so no cap need bind it. */
function evaluate(experiment: Experiment, workspace: string, words: readonly string[]): Promise<unknown> {
  return lorimer(experiment, workspace, ["eval", ...words, "--max-rollouts", "1000000"]);
}

async function lorimer({ dir }: Experiment, workspace: string, words: readonly string[], fine = [0]): Promise<unknown> {
  const all = ["-C", join(dir, workspace), "--json", ...words];
  const { exitCode = 3, stdout } = await execaNode(packagePath("dist/cli/main.js"), all, {
    stderr: "inherit",
    reject: false,
  });
  if (!fine.includes(exitCode))
    throw new StoppedError(`lorimer ${words[0]} ended with status ${exitCode}. ${stdout.slice(0, 2000)}`);
  return JSON.parse(stdout);
}
