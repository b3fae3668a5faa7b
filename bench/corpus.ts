import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { execaNode } from "execa";
import { hubCacheDir } from "../adapters/embedding/hub.ts";
import { readBenchmark } from "../corpus/screen/entries.ts";
import { screenTasks } from "../corpus/screen/screen.ts";
import { packagePath } from "../kernel/support/package.ts";
import { seededRandom } from "../kernel/support/random.ts";
import { madeUpInstruction, writeTask } from "./corpus/texts.ts";

const FIXTURES = packagePath("test/fixtures/screen");
const TARGETS = { coldSeconds: 180, warmSeconds: 5, rewordedFlagged: 0.95, sameTopicFlagged: 0.05 };
const SIZES = { tasks: 2000, benchmark: 600, changed: 10 };

/** `--sets DIR` holds reworded.jsonl and same-topic.jsonl, written from the benchmark at `--against PATH`. */
export async function run(args: string[]): Promise<void> {
  const { values } = parseArgs({
    args,
    options: {
      json: { type: "boolean" },
      sets: { type: "string", default: FIXTURES },
      against: { type: "string", default: join(FIXTURES, "benchmark.jsonl") },
      "accuracy-only": { type: "boolean" },
    },
  });
  const dir = mkdtempSync(join(tmpdir(), "lorimer-bench-"));
  try {
    const accuracy = {
      reworded: await flaggedIn(join(values.sets, "reworded.jsonl"), values.against, dir),
      sameTopic: await flaggedIn(join(values.sets, "same-topic.jsonl"), values.against, dir),
    };
    const speed = values["accuracy-only"] ? undefined : await measureSpeed(dir);
    if (values.json) return console.log(JSON.stringify({ accuracy, speed, sizes: SIZES, targets: TARGETS }));
    console.log(`Targets: ${JSON.stringify(TARGETS)}`);
    console.table(accuracy);
    if (speed)
      console.log(`${SIZES.tasks} task folders against ${SIZES.benchmark}; warm is with ${SIZES.changed} changed`);
    if (speed) console.table(speed);
  } finally {
    rmSync(dir, { recursive: true, force: true });
  }
}

async function flaggedIn(path: string, against: string, dir: string): Promise<Record<string, number>> {
  const tasks = await readBenchmark(path);
  const { flagged, doubtful } = await screenTasks(tasks, await readBenchmark(against), {
    cacheDir: join(dir, "accuracy"),
  });
  const share = Number((flagged.length / tasks.length).toFixed(3));
  return { tasks: tasks.length, flagged: flagged.length, share, doubtful: doubtful.length };
}

/** Times the whole command in a new process, with an empty cache but the model already downloaded. */
async function measureSpeed(dir: string): Promise<Record<"cold" | "warm", Timing>> {
  const seeds = (await readBenchmark(FIXTURES)).map(({ instruction }) => instruction);
  const random = seededRandom(1);
  const write = (folder: string, count: number): void => {
    for (let i = 0; i < count; i++) writeTask(join(dir, folder, `${folder}-${i}`), madeUpInstruction(seeds, random));
  };
  write("tasks", SIZES.tasks);
  write("benchmark", SIZES.benchmark);
  const cold = await timeScreen(dir);
  write("tasks", SIZES.changed);
  return { cold, warm: await timeScreen(dir) };
}

interface Timing {
  seconds: number;
  /** Of the main process, which takes longest. Those that read ahead run beside it. */
  cpuSeconds: number;
  flagged: number;
}

async function timeScreen(dir: string): Promise<Timing> {
  const reportCpu =
    "process.on('exit', () => console.error(Object.values(process.cpuUsage()).reduce((a, b) => a + b)))";
  const screen = ["corpus", "screen", "tasks", "--against", "benchmark", "--json"];
  const { stdout, stderr, durationMs } = await execaNode(packagePath("dist/cli/main.js"), screen, {
    cwd: dir,
    nodeOptions: ["--import", `data:text/javascript,${reportCpu}`],
    env: { XDG_CACHE_HOME: join(dir, "cache"), HF_HUB_CACHE: hubCacheDir() },
    reject: false,
  });
  if (!stdout) throw new Error(stderr);
  return {
    seconds: Math.round(durationMs / 100) / 10,
    cpuSeconds: Math.round(Number(stderr.split("\n").at(-1)) / 1e5) / 10,
    flagged: JSON.parse(stdout).flagged.length,
  };
}
