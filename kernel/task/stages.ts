import { isUtf8 } from "node:buffer";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { InputError } from "../support/errors.ts";
import type { EnvironmentConfig, StepConfig, TaskConfig } from "./config.ts";
import type { Environment, Stage, Verifier } from "./task.ts";

/** Harbor sets no limit where a task gives none, but an unattended run needs one. */
export const DEFAULT_AGENT_SECONDS = 3600;
const DEFAULT_VERIFIER_SECONDS = 600;

export const COMPOSE_FILE = "docker-compose.yaml";

/** Resolves one of `[[steps]]`, or with no `step` the task itself, by Harbor's rules of inheritance. */
export function stageOf(taskDir: string, config: TaskConfig, step?: StepConfig): Stage {
  const dir = step ? join(taskDir, "steps", step.name) : taskDir;
  const agent = { ...config.agent, ...step?.agent };
  return {
    name: step?.name,
    instruction: readInstruction(join(dir, "instruction.md")),
    agent: {
      timeoutSeconds: agent.timeout_sec ?? DEFAULT_AGENT_SECONDS,
      user: agent.user,
      network: agent.network_mode ?? environmentOf(taskDir, config.environment).network,
    },
    verifier: verifierOf(taskDir, dir, config, step),
    solutionDir: [dir, taskDir].map((base) => join(base, "solution")).find((at) => existsSync(join(at, "solve.sh"))),
    filesDir: step && existsSync(join(dir, "workdir")) ? join(dir, "workdir") : undefined,
    healthcheck: step?.healthcheck,
    minRewards: step?.min_reward ?? {},
  };
}

export function environmentOf(dir: string, config: EnvironmentConfig): Environment {
  const unsupported = {
    'os = "windows"': config.os === "windows",
    gpus: config.gpus,
    tpu: config.tpu,
    mcp_servers: config.mcp_servers.length,
  };
  return {
    dir,
    image: config.docker_image || undefined,
    buildTimeoutSeconds: config.build_timeout_sec,
    cpus: config.cpus,
    memoryMb: config.memory_mb ?? config.memory,
    storageMb: config.storage_mb ?? config.storage,
    workdir: config.workdir,
    env: config.env,
    network: config.network_mode ?? (config.allow_internet === false ? "no-network" : "public"),
    healthcheck: config.healthcheck,
    unsupported: Object.entries(unsupported).flatMap(([setting, isSet]) => (isSet ? [setting] : [])),
  };
}

function verifierOf(taskDir: string, stageDir: string, config: TaskConfig, step?: StepConfig): Verifier {
  const merged = { ...config.verifier, ...step?.verifier };
  // The step's own settings come first.
  const levels = [
    ...(step ? [{ ...step.verifier, testDir: join(stageDir, "tests") }] : []),
    { ...config.verifier, testDir: join(taskDir, "tests") },
  ];
  const modes = levels.map((level) => level.environment_mode ?? (level.environment && "separate"));
  const isSeparate = modes.find(Boolean) === "separate";
  const bundle = levels.find(
    ({ environment, testDir }) =>
      environment?.docker_image || ["Dockerfile", COMPOSE_FILE].some((file) => existsSync(join(testDir, file))),
  );
  const environment = environmentOf(bundle?.testDir ?? join(taskDir, "environment"), {
    ...((isSeparate && merged.environment) || config.environment),
    docker_image: bundle ? bundle.environment?.docker_image : config.environment.docker_image,
  });
  const testDirs = levels.map(({ testDir }) => testDir).filter((dir) => existsSync(dir));
  return {
    // In Harbor a step does not inherit this one.
    timeoutSeconds: (step ?? config).verifier.timeout_sec ?? DEFAULT_VERIFIER_SECONDS,
    user: merged.user,
    network: merged.network_mode ?? environment.network,
    env: { ...config.verifier.env, ...step?.verifier.env },
    testDirs: isSeparate && bundle ? [] : testDirs.reverse(),
    environment: isSeparate ? environment : undefined,
    collect: [...config.verifier.collect, ...(step?.verifier.collect ?? [])].map(({ timeout_sec, ...hook }) => ({
      ...hook,
      timeoutSeconds: timeout_sec,
    })),
    artifacts: [...config.artifacts, ...(step?.artifacts ?? [])],
  };
}

/** Leading comments that mention "canary" mark benchmark data, and the agent is not shown them. */
function readInstruction(path: string): string {
  if (!existsSync(path)) throw new InputError(`${path}: missing. It holds what the agent is asked to do.`);
  if (!isUtf8(readFileSync(path))) throw new InputError(`${path}: not UTF-8. Save it in that encoding.`);
  // To Harbor, every carriage return ends a line.
  const lines = new TextDecoder().decode(readFileSync(path)).split(/\r\n|[\r\n]/);
  const afterCanaries = lines.findIndex((line) => !(/canary/i.test(line) && /^(#|<!--.*-->$)/.test(line.trim())));
  const first = afterCanaries < 0 ? -1 : lines.findIndex((line, index) => index >= afterCanaries && line.trim());
  if (first < 0) throw new InputError(`${path}: empty. It holds what the agent is asked to do.`);
  return lines.slice(first).join("\n");
}
