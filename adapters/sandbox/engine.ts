import { execFile } from "node:child_process";
import { InfrastructureError } from "../../kernel/support/errors.ts";
import { millisecondsOf } from "../../kernel/support/format.ts";

export interface Engine {
  /** The program on PATH. */
  command: string;
  /** `docker` may be Podman under another name. */
  kind: "docker" | "podman";
}

export interface EngineResult {
  ok: boolean;
  timedOut: boolean;
  stdout: Buffer;
  stderr: string;
}

export interface CallOptions {
  timeoutSeconds?: number;
  input?: Buffer;
}

export const NO_ENGINE = "No container engine answers. Install and start Docker or Podman.";

const MAX_REPLY_BYTES = 1024 ** 3;

/** The chosen program, else the first of Docker and Podman, if its engine answers. A client alone does not count. */
export async function findEngine(chosen?: string): Promise<Engine | undefined> {
  const commands = chosen ? [chosen] : ["docker", "podman"];
  const asked = commands.map((command) => ({ command, reply: call({ command }, ["version"], { timeoutSeconds: 30 }) }));
  for (const { command, reply } of asked) {
    const { ok, stdout } = await reply;
    if (ok) return { command, kind: /^Client:\s+Podman/m.test(stdout.toString()) ? "podman" : "docker" };
  }
  return undefined;
}

/** Never throws. */
export function call(
  { command }: Pick<Engine, "command">,
  args: readonly string[],
  { timeoutSeconds = 300, input }: CallOptions = {},
): Promise<EngineResult> {
  return new Promise((resolve) => {
    const options = {
      encoding: "buffer",
      maxBuffer: MAX_REPLY_BYTES,
      timeout: millisecondsOf(timeoutSeconds),
    } as const;
    const child = execFile(command, args, options, (error, stdout, stderr) => {
      const reason = stderr.toString() || (typeof error?.code === "string" ? error.code : "");
      resolve({ ok: !error && !child.killed, timedOut: child.killed, stdout, stderr: reason });
    });
    child.stdin?.on("error", () => {}).end(input);
  });
}

/** Gives the output, or throws. The message leaves the arguments out, as they may hold an allowed secret. */
export async function mustCall(engine: Engine, args: readonly string[], options?: CallOptions): Promise<string> {
  const { ok, stdout, stderr, timedOut } = await call(engine, args, options);
  if (ok) return stdout.toString();
  throw sandboxFault(`${engine.command} ${args[0]} ${timedOut ? "timed out" : `failed: ${lastLines(stderr)}`}`);
}

export function sandboxFault(message: string): InfrastructureError {
  return new InfrastructureError("SandboxError", message);
}

export function lastLines(text: string, count: number = 3): string {
  return text.trim().split("\n").slice(-count).join(" | ").slice(-600);
}

/** `flag value` for each value that is given. */
export function flags(flag: string, ...values: (string | number | undefined)[]): string[] {
  return values.flatMap((value) => (value === undefined ? [] : [flag, String(value)]));
}

export function pairs(variables: Record<string, string>): string[] {
  return Object.entries(variables).map(([name, value]) => `${name}=${value}`);
}
