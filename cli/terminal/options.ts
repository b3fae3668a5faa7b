import { type Command, InvalidArgumentError, Option } from "commander";
import type { Overrides, TaskChoice } from "../../index.ts";
import { likelyMeant } from "../../kernel/support/text.ts";
import { amount, moment, money, positiveInteger } from "../../kernel/support/values.ts";
import { MODULES, type ModuleName } from "../../modules/contract.ts";

/** Each module under its own name, and under the one that the papers give it. */
const MODULE_NAMES = new Map<string, ModuleName>([
  ...MODULES.map((module) => [module, module] as const),
  ["agent-loop", "loop"],
  ["tool-use", "tools"],
  ["observation-management", "observation"],
  ["context-management", "context"],
  ["task-completion-detection", "completion"],
]);

export const PAPER_NAMES = [...MODULE_NAMES.keys()].slice(MODULES.length);

/** The flags that many commands share. */
export interface SharedFlags extends TaskChoice {
  workspace: string;
  model?: string;
  baseUrl?: string;
  protocol?: "native" | "text";
  proposer?: string;
  proposerBaseUrl?: string;
  env?: string;
  concurrency?: number;
  queue?: string;
  maxSteps?: number;
  allowEnv?: string[];
  maxUsd?: number;
  maxTokens?: number;
  maxRollouts?: number;
  deadline?: Date;
}

export function addTaskOptions(command: Command): Command {
  command
    .optionsGroup("Tasks:")
    .option("-p, --path <tasks>", "a Harbor task or a folder of them; starter and primer are bundled sets")
    .addOption(
      new Option(
        "-d, --dataset <name@version>",
        "a dataset from Harbor's registry, or org/name from its Hub",
      ).conflicts("path"),
    )
    .option("--registry <url>", "the URL or path of another registry.json")
    .hook("preAction", fetchNamedDataset);
  return addNameOptions(command).optionsGroup("Options:");
}

export function addNameOptions(command: Command): Command {
  return command
    .option("-i, --include <glob>", "only tasks with these names; may be repeated", collect)
    .option("-x, --exclude <glob>", "leave out tasks with these names; may be repeated", collect);
}

/** For every command that opens a lab. */
export function addLabOptions(command: Command): Command {
  return command
    .optionsGroup("Models:")
    .option("-m, --model <name>", "the model that solves tasks: provider/model, or sim for a simulated one")
    .option("--base-url <url>", "that model's OpenAI-compatible server")
    .addOption(new Option("--protocol <kind>", "how that model calls tools").choices(["native", "text"]))
    .optionsGroup("Rollouts:")
    .option(
      "-e, --env <sandbox>",
      "container, docker, podman, embedded, or Harbor's daytona, e2b, modal or harbor:NAME",
    )
    .option("-n, --concurrency <count>", "how many runs of the agent go at once (default: 4)", positiveInteger)
    .addOption(queueOption("run rollouts on the workers of this Redis or Valkey server"))
    .option("--max-steps <count>", "the most model turns in one run of the agent (default: 300)", positiveInteger)
    .option("--allow-env <name>", "let tasks read this host variable; may be repeated", collect)
    .optionsGroup("Budget:")
    .option("--max-usd <dollars>", "the most that this workspace may ever spend; saved in lorimer.toml", money)
    .option("--max-tokens <count>", "the same in tokens, such as 20M", amount)
    .option("--max-rollouts <count>", "the same in runs of the agent", amount)
    .option("--deadline <when>", "start nothing after this: 8h, 90m, or 2027-03-01T08:00", moment)
    .optionsGroup("Options:");
}

export function queueOption(description: string): Option {
  return new Option("--queue <url>", description).env("LORIMER_QUEUE");
}

/** For commands in which a model diagnoses, proposes, reviews or writes tasks. */
export function addProposerOptions(command: Command): Command {
  return command
    .optionsGroup("Models:")
    .option("--proposer <name>", "the model that writes edits, or catalog for ready-made ones (default: as -m)")
    .option("--proposer-base-url <url>", "the proposer's OpenAI-compatible server")
    .optionsGroup("Options:");
}

/** The model of every example. A test holds the README to it, and fails once it has been shut down. */
export const EXAMPLE_MODEL = "openai/gpt-6.1-terra";

/** Lines that follow the options in a command's help. */
export function addDetails(command: Command, ...lines: string[]): Command {
  return command.addHelpText("after", `\n${lines.join("\n")}`);
}

export function addExample(command: Command, ...lines: string[]): Command {
  return command.addHelpText("after", `\nExample:\n${lines.map((line) => `  ${line}`).join("\n")}`);
}

export function flagsOf<Own = object>(command: Command): SharedFlags & Own {
  return command.optsWithGlobals();
}

/** The flags as settings of `lorimer.toml`. */
export function overridesOf(flags: SharedFlags): Overrides {
  const isCatalog = flags.proposer === "catalog";
  return {
    sandbox: flags.env,
    concurrency: flags.concurrency,
    queue: flags.queue,
    max_steps: flags.maxSteps,
    allow_env: flags.allowEnv,
    solver: { name: flags.model, base_url: flags.baseUrl, protocol: flags.protocol },
    proposer: { name: isCatalog ? undefined : flags.proposer, base_url: flags.proposerBaseUrl },
    budget: {
      max_usd: flags.maxUsd,
      max_tokens: flags.maxTokens,
      max_rollouts: flags.maxRollouts,
      deadline: flags.deadline,
    },
    evolve: { catalog: isCatalog || undefined },
  };
}

export function moduleName(text: string): ModuleName {
  const name = text
    .trim()
    .toLowerCase()
    .replace(/[\s_]+/g, "-");
  const module = MODULE_NAMES.get(name);
  if (module) return module;
  const meant = MODULE_NAMES.get(likelyMeant(name, [...MODULE_NAMES.keys()]) ?? "");
  throw new InvalidArgumentError(`${meant ? `Did you mean ${meant}? ` : ""}The modules are ${MODULES.join(", ")}.`);
}

export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

/** Turns `-d` into `-p`. */
async function fetchNamedDataset(command: Command): Promise<void> {
  const { dataset, registry, workspace } = flagsOf<{ dataset?: string; registry?: string }>(command);
  if (!dataset) return;
  const { datasetIn } = await import("../../index.ts");
  command.setOptionValue("path", await datasetIn(workspace, dataset, registry));
}
