import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Command, Option } from "commander";
import { connectModel } from "../../adapters/model/connect.ts";
import { type ModelSettings, solverSettingsSchema } from "../../adapters/model/settings.ts";
import { containerSandbox } from "../../adapters/sandbox/container/provider.ts";
import { embeddedSandbox } from "../../adapters/sandbox/embedded/provider.ts";
import { MOST_STEPS } from "../../kernel/driver/driver.ts";
import type { Harness } from "../../kernel/harness/harness.ts";
import type { Model } from "../../kernel/model/model.ts";
import { runStages } from "../../kernel/sandbox/stages.ts";
import { InputError, messageOf } from "../../kernel/support/errors.ts";
import { checked } from "../../kernel/support/files.ts";
import { inert, inertJson } from "../../kernel/support/text.ts";
import { readToml } from "../../kernel/support/toml.ts";
import { amount, integers, money, seed, span } from "../../kernel/support/values.ts";
import { readTask } from "../../kernel/task/read.ts";
import type { Stage, Task } from "../../kernel/task/task.ts";
import { Budget, DEFAULT_CAPS } from "../../measure/budget.ts";
import { simModel } from "../../sim/solver/model.ts";
import { type AgentResult, DEFAULTS, runAgent } from "./agent.ts";
import { copyOut, DEFAULT_IMAGE, refuseFullFolder, taskFor } from "./scratch.ts";

interface Flags {
  model: string;
  baseUrl?: string;
  protocol?: string;
  settings?: string;
  env?: "container" | "embedded";
  task?: string;
  image: string;
  files?: string;
  out?: string;
  timeout: number;
  maxSteps: number;
  maxTokens: number;
  maxUsd?: number;
  seed?: number;
}

interface Result extends Partial<Pick<AgentResult, "ending" | "steps" | "usage">> {
  solved: boolean;
  rewards?: Record<string, number>;
  simulated: boolean;
}

/** The command line of an exported release. It prints one JSON object, and its exit statuses are Lorimer's. */
export async function main(harness: Harness, argv: readonly string[]): Promise<void> {
  const command = declareRun().parse(argv);
  const scratch = mkdtempSync(join(tmpdir(), "lorimer-run-"));
  try {
    const result = await solve(harness, command.args[0], command.opts<Flags>(), scratch);
    console.log(inertJson(result));
    process.exitCode = result.solved ? 0 : 1;
  } catch (error) {
    console.error(inert(messageOf(error)));
    process.exitCode = error instanceof InputError ? 2 : 3;
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

export function declareRun(): Command {
  return new Command("node run.mjs")
    .description("runs this harness in a sandbox, on one instruction or one Harbor task")
    .argument("[instruction]")
    .requiredOption("-m, --model <name>", "provider/model, or sim for a starter task")
    .option("--base-url <url>", "the model's OpenAI-compatible server")
    .option("--protocol <kind>", "how the model calls tools: native or text")
    .option("--settings <file>", "a lorimer.toml, whose [solver] gives the model's other settings and its helper")
    .addOption(
      new Option("-e, --env <sandbox>", "default: container; with sim, embedded").choices(["container", "embedded"]),
    )
    .addOption(
      new Option("--task <dir>", "a Harbor task, whose tests then score the run").conflicts([
        "files",
        "image",
        "timeout",
      ]),
    )
    .option("--image <name>", "the container's image", DEFAULT_IMAGE)
    .option("--files <dir>", "copied to /app in the sandbox; the folder itself is never changed")
    .option("--out <dir>", "a new folder that receives the working directory afterwards")
    .option("--timeout <span>", "the agent's deadline, in seconds or such as 30m", span, DEFAULTS.timeoutSeconds)
    .option("--max-steps <count>", "the most steps", integers(1, MOST_STEPS), DEFAULTS.maxSteps)
    .option("--max-tokens <count>", "a hard cap, such as 5M", amount, DEFAULT_CAPS.tokens)
    .option("--max-usd <dollars>", "a hard cap", money)
    .option("--seed <number>", "keys the mechanisms' randomness, and sim", seed)
    .configureOutput({ outputError: (text, write) => write(inert(text)) })
    .exitOverride(({ exitCode }) => process.exit(exitCode && 2));
}

async function solve(
  harness: Harness,
  instruction: string | undefined,
  flags: Flags,
  scratch: string,
): Promise<Result> {
  if (!instruction?.trim() === !flags.task) throw new InputError("Give either an instruction or --task.");
  if (flags.out) refuseFullFolder(flags.out);
  const chore = { ...flags, instruction: instruction ?? "", timeoutSeconds: flags.timeout };
  const task = flags.task ? readTask(flags.task) : taskFor(chore, join(scratch, "task"));
  const budget = new Budget(join(scratch, "spend.jsonl"), { usd: flags.maxUsd, tokens: flags.maxTokens });
  const model = budget.meter(await connect(flags, task), "solver");
  const provider =
    (flags.env ?? (model.info.simulated ? "embedded" : "container")) === "embedded"
      ? embeddedSandbox()
      : containerSandbox();
  const [refusal] = provider.refusals(task);
  if (refusal) throw new InputError(`${task.name} cannot run: ${refusal}.`);

  const sandbox = await provider.open(task);
  const stages: Pick<AgentResult, "ending" | "steps">[] = [];
  const act = async ({ instruction, agent: { timeoutSeconds } }: Stage): Promise<void> => {
    const { ending, steps } = await runAgent(harness, {
      instruction,
      model,
      sandbox,
      timeoutSeconds,
      maxSteps: flags.maxSteps,
      seed: flags.seed,
      skillsDir: task.skillsDir,
    });
    if (ending.type === "timeout") await sandbox.stopAgent();
    stages.push({ ending, steps });
  };
  try {
    const { rewards, problem } = task.hasTests
      ? await runStages(task, sandbox, act)
      : await act(task.stages[0]).then(() => ({ rewards: undefined, problem: undefined }));
    if (problem) throw problem;
    if (flags.out) await copyOut(sandbox, flags.out, scratch);
    const solved = rewards ? (rewards.reward ?? 0) >= 1 : stages.at(-1)?.ending.type === "claim";
    return { solved, rewards, ...stages.at(-1), usage: budget.spent.byRole.solver, simulated: model.info.simulated };
  } finally {
    await sandbox.close();
  }
}

async function connect(flags: Flags, task: Task): Promise<Model> {
  const { model: name, baseUrl, protocol, task: given } = flags;
  const stored = flags.settings ? solverIn(flags.settings, name) : undefined;
  const settings = checked(
    solverSettingsSchema,
    { ...stored, name, base_url: baseUrl ?? stored?.base_url, protocol: protocol ?? stored?.protocol },
    "The options",
  );
  if (name !== "sim") return connectModel(settings);
  if (!given) throw new InputError("sim can only solve a starter task. Give one with --task, or a real model with -m.");
  return simModel([task], { protocol: settings.protocol });
}

/** One model's address, key and price must not carry over to another. */
function solverIn(path: string, name: string): ModelSettings {
  const solver = checked(solverSettingsSchema, readToml(path).solver, `${path}: [solver]`);
  if (solver.name !== name) throw new InputError(`${path} is for ${solver.name}, and -m names ${name}.`);
  return solver;
}
