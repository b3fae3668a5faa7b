import { setTimeout } from "node:timers/promises";
import { execa } from "execa";
import { InputError } from "../../kernel/support/errors.ts";

/** The conversations that the server keeps. With more at once, they push each other out of its cache. */
const SLOTS = 12;
/** A side call takes a slot of its own. */
export const CONCURRENCY = 8;
const CONTEXT_TOKENS = 8192;

export function urlOf(port: number): string {
  return `http://127.0.0.1:${port}/v1`;
}

/** Runs `work` while llama.cpp serves the weights on loopback. */
export async function withServer<T>(weights: string, port: number, work: () => Promise<T>): Promise<T> {
  const flags = { model: weights, host: "127.0.0.1", port, parallel: SLOTS, "ctx-size": SLOTS * CONTEXT_TOKENS };
  const words = Object.entries(flags).flatMap(([flag, value]) => [`--${flag}`, `${value}`]);
  const health = (): Promise<Response | undefined> => fetch(new URL("/health", urlOf(port))).catch(() => undefined);
  // Or the figures could be those of another model.
  if (await health()) throw new InputError(`Port ${port} is in use. Give another with --port.`);
  // With a cache for each slot, the server decodes only neighbouring slots in one batch.
  const server = execa("llama-server", [...words, "--kv-unified", "--log-disable"], { stdio: "ignore" });
  try {
    while (!(await health())?.ok) await Promise.race([server, setTimeout(200)]);
    return await work();
  } finally {
    server.kill();
    await server.catch(() => undefined);
  }
}
