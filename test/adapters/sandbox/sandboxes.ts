import { onTestFinished } from "vitest";
import type { Sandbox, SandboxProvider } from "../../../kernel/sandbox/sandbox.ts";
import type { Task } from "../../../kernel/task/task.ts";

export async function opened(provider: SandboxProvider, task: Task, whenFinished = onTestFinished) {
  const sandbox = await provider.open(task);
  whenFinished(() => sandbox.close());
  return sandbox;
}

export function run(sandbox: Sandbox, command: string, waitSeconds = 60) {
  return sandbox.terminal({ type: "command", command, waitSeconds });
}

export function typeAhead(sandbox: Pick<Sandbox, "terminal">, command: string, waitSeconds = 60) {
  return sandbox.terminal({ type: "command", command, waitSeconds, typeAhead: true });
}

export function press(sandbox: Sandbox, keys: string, waitSeconds = 60) {
  return sandbox.terminal({ type: "keys", keys, waitSeconds });
}
