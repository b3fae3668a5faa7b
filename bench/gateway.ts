import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { median } from "../kernel/support/collections.ts";
import { messageOf } from "../kernel/support/errors.ts";
import { converse, ScriptedAgent } from "./gateway/agent.ts";
import { type Running, startGateway, startLiteLlm } from "./gateway/proxies.ts";
import { type Dialect, startScriptedServer } from "./rollout/server.ts";

const BASH: Dialect = (command) => ({ call: ["bash", { command }] });
/** The calls that are timed are the last of a conversation. */
const TIMED = 10;

/**
 * What the gateway adds to a call late in a conversation, beside LiteLLM's proxy, and its memory with many
 * conversations at once. `--peers none` leaves LiteLLM out.
 */
export async function run(args: string[]): Promise<void> {
  const options = {
    json: { type: "boolean" },
    steps: { type: "string", default: "200" },
    conversations: { type: "string", default: "200" },
    repeats: { type: "string", default: "5" },
    peers: { type: "string", default: "litellm" },
  } as const;
  const { values } = parseArgs({ args, options });
  const [steps, conversations, repeats] = [values.steps, values.conversations, values.repeats].map(Number) as [
    number,
    number,
    number,
  ];
  const dir = mkdtempSync(join(tmpdir(), "lorimer-bench-"));
  const server = await startScriptedServer(BASH, () => "cat notes.txt");
  const proxies = new Map<string, Running>();
  try {
    proxies.set("empty", await startGateway(join(dir, "empty"), server.url, false));
    proxies.set("fiveMechanisms", await startGateway(join(dir, "five"), server.url, true));
    if (values.peers === "litellm") {
      await startLiteLlm(dir, server.url).then(
        (proxy) => proxies.set("litellm", proxy),
        (error: unknown) => console.error(`LiteLLM is left out: ${messageOf(error)}`),
      );
    }
    const urls = new Map([["direct", server.url], ...[...proxies].map(([name, { url }]) => [name, url] as const)]);
    const { direct = 0, ...others } = await lateCalls(urls, steps, repeats);
    const addedMs = Object.fromEntries(Object.entries(others).map(([name, ms]) => [name, ms - direct]));

    const crowded = await startGateway(join(dir, "crowded"), server.url, true);
    proxies.set("crowded", crowded);
    await Promise.all(
      Array.from({ length: conversations }, (_, index) => converse(crowded.url, `Task ${index}.`, steps)),
    );
    const peakMb = Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${crowded.pid}/status`, "utf8"))?.[1]) / 1024;

    if (values.json) return console.log(JSON.stringify({ steps, directMs: direct, addedMs, conversations, peakMb }));
    console.log(`At step ${steps}, a call straight to the server takes ${direct.toFixed(2)} ms.`);
    for (const [name, ms] of Object.entries(addedMs)) console.log(`${name} adds ${ms.toFixed(2)} ms.`);
    console.log(`${conversations} conversations of ${steps} steps at once take ${Math.round(peakMb)} MB at most.`);
  } finally {
    await Promise.all([...proxies.values()].map((proxy) => proxy.stop()));
    server.close();
    rmSync(dir, { recursive: true });
  }
}

/** By name, the median milliseconds of a conversation's last calls. The ways take turns, so that noise hits all alike. */
async function lateCalls(urls: Map<string, string>, steps: number, repeats: number): Promise<Record<string, number>> {
  const ways = [...urls].map(([name, url]) => ({ name, url, times: [] as number[] }));
  for (let repeat = 0; repeat < repeats; repeat++) {
    const agents = ways.map((way) => ({ way, agent: new ScriptedAgent(way.url, `Task ${repeat}.`) }));
    for (let step = 1; step <= steps; step++) {
      for (const { way, agent } of agents) {
        const ms = await agent.step();
        if (step > steps - TIMED) way.times.push(ms);
      }
    }
  }
  return Object.fromEntries(ways.map(({ name, times }) => [name, median(times)]));
}
