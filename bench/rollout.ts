import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { inspectImage } from "../adapters/sandbox/container/images.ts";
import { type Engine, findEngine, mustCall, NO_ENGINE } from "../adapters/sandbox/engine.ts";
import { median } from "../kernel/support/collections.ts";
import { messageOf } from "../kernel/support/errors.ts";
import { writeText } from "../kernel/support/files.ts";
import { CONTENDERS, type Contender } from "./rollout/contenders.ts";
import { install } from "./rollout/python.ts";
import { startScriptedServer } from "./rollout/server.ts";
import { COUNT, writeCountingTask } from "./rollout/task.ts";

interface Scenario {
  name: string;
  steps: number;
  command: string;
  /** The median of these counts. */
  rollouts: number;
}

interface Timing {
  seconds: number;
  /** Lorimer's time between two requests that is not the command's, over the first and the last tenth of the steps. */
  ownMs?: { first: number; last: number };
}

const IMAGE = "localhost/lorimer-bench";
/** Terminus 2 needs tmux, and would otherwise install it in every rollout. */
const DOCKERFILE = `FROM docker.io/library/debian:bookworm-slim
RUN apt-get update -qq && apt-get install -qq --no-install-recommends tmux
RUN mkdir /app
WORKDIR /app
`;
/** About 1 KB and 1 MB. No two steps print the same. */
const OUTPUTS = { small: "ls -l /; echo STEP", huge: "seq STEP 150000" };

/**
 * The same scripted rollouts through Lorimer and its peers. `--long N` shortens the long ones, and `--peers A,B` picks
 * peers. `--install` only installs Harbor, for the tests that use it.
 */
export async function run(args: string[]): Promise<void> {
  const { values } = parseArgs({
    args,
    options: {
      json: { type: "boolean" },
      long: { type: "string", default: "200" },
      peers: { type: "string" },
      install: { type: "boolean" },
    },
  });
  if (values.install) return install("harbor");
  const engine = await findEngine();
  if (!engine) throw new Error(NO_ENGINE);
  const scenarios = [10, Number(values.long)].flatMap((steps, index) =>
    Object.entries(OUTPUTS).map(([size, command]) => ({
      ...{ name: `${steps} steps, ${size} output`, steps },
      ...{ command: `${command}; ${COUNT}`, rollouts: index === 0 ? 3 : 1 },
    })),
  );
  const dir = mkdtempSync(join(tmpdir(), "lorimer-bench-"));
  const timings = new Map<string, Timing[]>();
  const leftOut: Record<string, string> = {};
  try {
    await buildImage(engine, join(dir, "image"));
    for (const contender of CONTENDERS.filter(
      ({ name, peer }) => !peer || (values.peers?.split(",").includes(name) ?? true),
    )) {
      try {
        if (contender.peer) await install(contender.peer);
        const own: Timing[] = [];
        for (const scenario of scenarios)
          own.push(await time(contender, scenario, engine, mkdtempSync(join(dir, "heat-"))));
        timings.set(contender.name, own);
      } catch (error) {
        if (!contender.peer) throw error;
        leftOut[contender.name] = messageOf(error).slice(-500);
      }
    }
  } finally {
    rmSync(dir, { recursive: true, force: true });
  }
  print(scenarios, timings, leftOut, values.json);
}

async function time(
  contender: Contender,
  scenario: Scenario,
  { command: engine }: Engine,
  dir: string,
): Promise<Timing> {
  const { steps, rollouts, command } = scenario;
  console.error(`${contender.name}: ${scenario.name}`);
  const replies = steps + contender.lastReplies;
  // An untimed rollout of one command comes first, so that nobody is charged for loading code.
  const warmUp = 1 + contender.lastReplies;
  const server = await startScriptedServer(contender.dialect, (_, index) => {
    if (index < warmUp) return index === 0 ? `seq ${steps} > /app/count` : undefined;
    return (index - warmUp) % replies < steps ? command.replace("STEP", `${index}`) : undefined;
  });
  const task = writeCountingTask(join(dir, "task"), steps, IMAGE);
  const commandMs: number[] = [];
  const heat = { task, engine, url: server.url, steps, rollouts: 1 + rollouts, dir: join(dir, "out") };
  const [, ...seconds] = await contender.time({ ...heat, onCommand: (ms) => commandMs.push(ms) }).finally(server.close);
  if (server.arrivals.length !== warmUp + rollouts * replies)
    throw new Error(`It made ${server.arrivals.length} requests.`);
  const arrivals = server.arrivals.slice(-replies);
  // The first step also waits for the container.
  const own = commandMs
    .slice(-steps)
    .map((ms, step) => (arrivals[step + 1] ?? 0) - (arrivals[step] ?? 0) - ms)
    .slice(1);
  const tenth = Math.max(3, Math.ceil(steps / 10));
  return {
    seconds: median(seconds),
    ownMs: own.length > 0 ? { first: median(own.slice(0, tenth)), last: median(own.slice(-tenth)) } : undefined,
  };
}

/** A peer's ratio is its lowest over the scenarios. */
function print(
  scenarios: Scenario[],
  timings: Map<string, Timing[]>,
  leftOut: Record<string, string>,
  json?: boolean,
): void {
  const peers = [...timings.keys()].slice(1);
  const rows = scenarios.map(({ name }, index) => {
    const secondsOf = (contender: string): number => timings.get(contender)?.[index]?.seconds ?? Number.NaN;
    return {
      name,
      seconds: byName([...timings.keys()], secondsOf),
      ratios: byName(peers, (peer) => secondsOf(peer) / secondsOf("lorimer")),
      ownMsPerStep: timings.get("lorimer")?.[index]?.ownMs,
    };
  });
  const ratios = byName(peers, (peer) => Math.min(...rows.map((row) => row.ratios[peer] ?? 0)));
  if (json) return void console.log(JSON.stringify({ ratios, scenarios: rows, leftOut }));
  console.table(
    Object.fromEntries(
      rows.map(({ name, seconds, ratios, ownMsPerStep: own }) => [
        name,
        {
          ...Object.fromEntries(
            Object.entries(seconds).map(([who, s]) => [who, `${s} s${ratios[who] ? ` (${ratios[who]}x)` : ""}`]),
          ),
          "own ms a step": `${own?.first.toFixed(1)} first, ${own?.last.toFixed(1)} last`,
        },
      ]),
    ),
  );
  for (const [peer, why] of Object.entries(leftOut)) console.log(`${peer} could not run here: ${why}`);
}

async function buildImage(engine: Engine, dir: string): Promise<void> {
  if (await inspectImage(engine, IMAGE)) return;
  writeText(join(dir, "Dockerfile"), DOCKERFILE);
  await mustCall(engine, ["build", "--tag", IMAGE, dir], { timeoutSeconds: 900 });
}

function byName(names: readonly string[], figureOf: (name: string) => number): Record<string, number> {
  return Object.fromEntries(names.map((name) => [name, Number(figureOf(name).toFixed(2))]));
}
