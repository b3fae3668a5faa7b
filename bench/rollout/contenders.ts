import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { execa } from "execa";
import { globSync } from "tinyglobby";
import { z } from "zod";
import { connectModel } from "../../adapters/model/connect.ts";
import { containerSandbox } from "../../adapters/sandbox/container/provider.ts";
import { baselineHarness } from "../../kernel/harness/harness.ts";
import { localQueue } from "../../kernel/rollout/queue.ts";
import type { SandboxProvider } from "../../kernel/sandbox/sandbox.ts";
import { readJson } from "../../kernel/support/files.ts";
import { packagePath } from "../../kernel/support/package.ts";
import type { Task } from "../../kernel/task/task.ts";
import { Budget } from "../../measure/budget.ts";
import { Lab } from "../../measure/lab.ts";
import { type Peer, variablesOf } from "./python.ts";
import { type Dialect, LORIMER } from "./server.ts";

export interface Heat {
  task: Task;
  engine: string;
  url: string;
  steps: number;
  rollouts: number;
  /** A new folder. */
  dir: string;
  /** Hears how long each of Lorimer's commands took in the container. */
  onCommand(milliseconds: number): void;
}

export interface Contender {
  name: string;
  peer?: Peer;
  dialect: Dialect;
  /** How many replies it takes to end a rollout. */
  lastReplies: number;
  /** The seconds of each rollout, one after another in one process. Throws unless every command ran once. */
  time(heat: Heat): Promise<number[]>;
}

/** No history is ever summarized, by anyone. */
const CONTEXT_TOKENS = 100_000_000;
const PEER_FILES = packagePath("bench/rollout");

export const CONTENDERS: Contender[] = [
  { name: "lorimer", dialect: LORIMER, lastReplies: 2, time: timeLorimer },
  {
    name: "mini-swe-agent",
    peer: "mini-swe-agent",
    dialect: (command = "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT") => ({ call: ["bash", { command }] }),
    lastReplies: 1,
    time: timeMini,
  },
  {
    name: "terminus-2",
    peer: "harbor",
    // Its prompt asks for a duration of 0.1 s on immediate commands.
    dialect: (command) => ({
      content: JSON.stringify({
        ...{ analysis: "", plan: "Next." },
        commands: command ? [{ keystrokes: `${command}\n`, duration: 0.1 }] : [],
        task_complete: !command,
      }),
    }),
    lastReplies: 2,
    time: timeTerminus,
  },
];

/** Unlike the peers', Lorimer's time includes the tests and storing the trial. */
async function timeLorimer({ task, engine, url, rollouts, dir, onCommand }: Heat): Promise<number[]> {
  const budget = new Budget(join(dir, "spend.jsonl"));
  const model = await connectModel({ name: "bench/scripted", base_url: url, context_tokens: CONTEXT_TOKENS });
  const provider = timingCommands(containerSandbox({ engine }), onCommand);
  const rig = { model: budget.meter(model, "solver"), sandboxFor: () => provider, trialsDir: join(dir, "trials") };
  const lab = new Lab({
    ...{ rig, budget, queue: localQueue(rig, 1), maxSteps: 10_000, scoring: { key: "reward", threshold: 1 } },
    ...{ repliesDir: join(dir, "replies"), connect: async () => undefined },
  });
  const [harness, seconds] = [baselineHarness(), [] as number[]];
  while (seconds.length < rollouts) {
    const began = performance.now();
    const { outcome, fault } = await lab.trial(harness, task, `${seconds.length}`);
    seconds.push((performance.now() - began) / 1000);
    if (outcome !== "passed") throw new Error(`The trial ${outcome}. ${fault?.message ?? ""}`);
    // Nobody's time includes removing a container.
    await sleep(1000);
  }
  return seconds;
}

async function timeMini({ task, engine, url, steps, rollouts }: Heat): Promise<number[]> {
  const args = [join(PEER_FILES, "mini.py"), engine, `${task.environment.image}`, url, `${steps}`, `${rollouts}`];
  const { stdout } = await execa("python", args, { env: variablesOf("mini-swe-agent") });
  return z.array(z.number()).parse(JSON.parse(stdout.split("\n").at(-1) ?? ""));
}

const phaseSchema = z.object({ started_at: z.coerce.date(), finished_at: z.coerce.date() });
const harborResultSchema = z.object({
  environment_setup: phaseSchema,
  agent_execution: phaseSchema,
  verifier_result: z.object({ rewards: z.object({ reward: z.literal(1, "a command was lost") }) }),
});

/** Harbor's own timings, from starting the container to the agent's last step. Recording and summaries are off. */
async function timeTerminus({ task, engine, url, rollouts, dir }: Heat): Promise<number[]> {
  const limits = {
    max_input_tokens: CONTEXT_TOKENS,
    max_output_tokens: 8192,
    input_cost_per_token: 0,
    output_cost_per_token: 0,
  };
  const options = [
    `api_base=${url}`,
    "record_terminal_session=false",
    "enable_summarize=false",
    `model_info=${JSON.stringify(limits)}`,
  ];
  await execa(
    "harbor",
    [
      ...["run", "-p", task.dir, "-a", "terminus-2", "-m", "openai/scripted", "-e", "direct:Direct"],
      ...["-k", `${rollouts}`, "-n", "1", "-o", dir, "-q", "-y", ...options.flatMap((option) => ["--ak", option])],
    ],
    { env: { ...variablesOf("harbor"), PYTHONPATH: PEER_FILES, PYTHONDONTWRITEBYTECODE: "1", LORIMER_ENGINE: engine } },
  );
  return globSync("*/*/result.json", { cwd: dir, absolute: true })
    .map((path) => readJson(path, harborResultSchema))
    .map(
      ({ environment_setup, agent_execution }) =>
        [+environment_setup.started_at, +agent_execution.finished_at] as const,
    )
    .sort(([a], [b]) => a - b)
    .map(([began, ended]) => (ended - began) / 1000);
}

function timingCommands(provider: SandboxProvider, onCommand: Heat["onCommand"]): SandboxProvider {
  return {
    ...provider,
    async open(task) {
      const sandbox = await provider.open(task);
      const terminal = sandbox.terminal.bind(sandbox);
      sandbox.terminal = (action) => {
        const began = performance.now();
        return terminal(action).finally(() => onCommand(performance.now() - began));
      };
      return sandbox;
    },
  };
}
