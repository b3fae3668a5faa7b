import { randomUUID } from "node:crypto";
import { pathToFileURL } from "node:url";
import type { Task } from "../task/task.ts";
import { type Ending, isHarnessFault, type Trial } from "./trial.ts";

const EXCEPTIONS: Partial<Record<Ending["type"], string>> = {
  timeout: "AgentTimeoutError",
  overflow: "ContextLengthExceededError",
  crash: "HarnessCrashError",
};

/** A trial as Harbor's `result.json`. */
export function resultOf(
  trial: Trial,
  task: Task,
  dir: string,
  startedAt: number,
): { config: object; [key: string]: unknown } {
  const { usage, model } = trial;
  const finishedAt = new Date().toISOString();
  const agent = model ? { name: "lorimer", version: trial.harness } : { name: trial.harness, version: "1" };
  const [, provider = null, name = model] = /^([^/]+)\/(.+)$/.exec(model) ?? [];
  return {
    id: randomUUID(),
    task_name: task.name,
    trial_name: trial.name,
    trial_uri: pathToFileURL(dir).href,
    task_id: { path: task.dir },
    task_checksum: task.hash,
    config: {
      task: { path: task.dir },
      trial_name: trial.name,
      agent: { name: agent.name, model_name: model || null },
    },
    agent_info: { ...agent, model_info: model ? { name, provider } : null },
    agent_result: {
      n_input_tokens: usage.inputTokens,
      n_cache_tokens: usage.cachedTokens,
      n_output_tokens: usage.outputTokens,
      cost_usd: usage.usd,
      metadata: { lorimer: trial },
    },
    verifier_result: trial.rewards && !isHarnessFault(trial.ending) ? { rewards: trial.rewards } : null,
    exception_info: exceptionOf(trial, finishedAt),
    started_at: new Date(startedAt).toISOString(),
    finished_at: finishedAt,
  };
}

function exceptionOf({ fault, ending }: Trial, at: string): object | null {
  const type = fault?.kind ?? (ending && EXCEPTIONS[ending.type]);
  if (!type) return null;
  const message = fault?.message ?? ending?.reason ?? "the agent ran out of time";
  return { exception_type: type, exception_message: message, exception_traceback: "", occurred_at: at };
}
