import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { allFinished } from "../kernel/support/collections.ts";
import { LORIMER, type ScriptedServer, startScriptedServer } from "./rollout/server.ts";
import { COUNT, writeCountingTask } from "./rollout/task.ts";
import { SERVER_PROGRAM, type Started, startLorimer, startQueueServer, startWorkerProcess } from "./scale/cluster.ts";

const SLOTS = 8;
/** Each slot of each worker gets this many rollouts. */
const WAVES = 2;
const PRINT_PEAK = `process.on("exit", () => console.error("peak", process.resourceUsage().maxRSS))`;

/** The real command against a slow model. `--image NAME` uses containers; `--flight N` and `--delay MS` change the size. */
export async function run(args: string[]): Promise<void> {
  const { values } = parseArgs({
    args,
    options: {
      json: { type: "boolean" },
      image: { type: "string" },
      flight: { type: "string", default: "200" },
      delay: { type: "string", default: "2000" },
    },
  });
  const dir = mkdtempSync(join(tmpdir(), "lorimer-bench-"));
  const race = new Race(dir, Number(values.delay), values.image);
  try {
    const flight = await race.inOneProcess(Number(values.flight));
    const [one, four] = SERVER_PROGRAM ? [await race.onWorkers(1), await race.onWorkers(4)] : [];
    const workers = one && four ? { rolloutsPerMinute: { one, four }, times: four / one } : undefined;
    if (values.json) return void console.log(JSON.stringify({ flight, workers }));
    console.log(`One process: ${flight.mostAtOnce} calls in flight, peak memory ${flight.peakMb} MB.`);
    console.log(
      one && four
        ? `Rollouts a minute: ${one.toFixed(1)} with one worker, ${four.toFixed(1)} with four (${(four / one).toFixed(2)}x).`
        : "Workers are left out: neither valkey-server nor redis-server is installed.",
    );
  } finally {
    rmSync(dir, { recursive: true, force: true });
  }
}

class Race {
  constructor(
    private readonly dir: string,
    private readonly delayMs: number,
    private readonly image?: string,
  ) {}

  /** Each rollout has 20 commands, and each of them fills the 10 KB that the baseline shows. */
  async inOneProcess(rollouts: number): Promise<{ mostAtOnce: number; peakMb: number }> {
    const server = await this.serve(20, "seq 3000");
    const env = { NODE_OPTIONS: `--import data:text/javascript,${encodeURIComponent(PRINT_PEAK)}` };
    const output = await this.coordinate(server, 20, rollouts, ["-n", `${rollouts}`], env).finally(server.close);
    const peaks = [...output.matchAll(/^peak (\d+)/gm)].map(([, kilobytes]) => Number(kilobytes));
    return { mostAtOnce: server.mostAtOnce, peakMb: Math.round(Math.max(...peaks) / 1024) };
  }

  /** Rollouts a minute, from the first model call to the end of the command, on workers that have run before. */
  async onWorkers(count: number): Promise<number> {
    const [steps, rollouts] = [6, count * SLOTS * WAVES];
    const [server, warmUp] = [await this.serve(steps, "ls"), await this.serve(1, "ls")];
    const queue = await startQueueServer();
    const started: Started[] = [queue];
    try {
      const flags = ["-n", `${SLOTS}`, "--allow-server", server.url, "--allow-server", warmUp.url];
      const add = async (): Promise<number> =>
        started.push(await startWorkerProcess(queue.url, flags, { TMPDIR: this.dir }));
      await allFinished(Array.from({ length: count }, add));
      await this.coordinate(warmUp, 1, count * SLOTS, ["--queue", queue.url]);
      await this.coordinate(server, steps, rollouts, ["--queue", queue.url]);
      return (60_000 * rollouts) / (performance.now() - (server.arrivals[0] ?? 0));
    } finally {
      for (const each of [server, warmUp]) each.close();
      await Promise.all(started.map(({ kill }) => kill()));
    }
  }

  private serve(steps: number, command: string): Promise<ScriptedServer> {
    const commandFor = (body: Buffer[]): string | undefined =>
      Buffer.concat(body).toString("latin1").split('"role":"assistant"').length <= steps
        ? `${command}; ${COUNT}`
        : undefined;
    return startScriptedServer(LORIMER, commandFor, this.delayMs);
  }

  private async coordinate(
    server: ScriptedServer,
    steps: number,
    rollouts: number,
    flags: string[],
    env?: NodeJS.ProcessEnv,
  ): Promise<string> {
    const dir = mkdtempSync(join(this.dir, "run-"));
    const task = writeCountingTask(join(dir, "task"), steps, this.image);
    const { child, output } = await startLorimer(
      [
        ...["-C", dir, "run", "-p", task.dir, "-k", `${rollouts}`, "-e", this.image ? "container" : "embedded"],
        ...["-m", "bench/scripted", "--base-url", server.url, "--max-tokens", "100000M", ...flags],
      ],
      env,
    );
    await once(child, "close");
    if (!output().includes(`: ${rollouts} passed`)) throw new Error(`Not every trial passed.\n${output()}`);
    return output();
  }
}
