import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { staticGate } from "../gates/static.ts";
import { baselineHarness } from "../kernel/harness/harness.ts";
import { readTask } from "../kernel/task/read.ts";
import { writeStarterTasks } from "../sim/write.ts";

const EDITS = 40;
const PATH = "observation/cap-output.ts";

/** Times the static gate, from parsing to loading in the isolate, on edits that it has not seen before. */
export async function run(args: string[]): Promise<void> {
  const dir = mkdtempSync(join(tmpdir(), "lorimer-bench-"));
  const tasks = writeStarterTasks(dir).map((folder) => readTask(folder));
  const parent = baselineHarness();
  const times: number[] = [];
  for (let index = 0; index <= EDITS; index++) {
    const edit = { [PATH]: parent.files[PATH]?.replace("10_000", `${2000 + 100 * index}`) ?? "" };
    const started = performance.now();
    const { passed, reasons } = await staticGate({ parent, edit, module: "observation", tasks });
    times.push(Math.round(performance.now() - started));
    if (!passed) throw new Error(reasons.join("\n"));
  }
  rmSync(dir, { recursive: true });
  const warm = times.slice(1).sort((a, b) => a - b);
  const result = { tasks: tasks.length, coldMs: times[0], warmMedianMs: warm[EDITS / 2], warmP90Ms: warm[EDITS * 0.9] };
  if (args.includes("--json")) console.log(JSON.stringify(result));
  else console.table([result]);
}
