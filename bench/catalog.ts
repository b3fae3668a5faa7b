import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import pLimit from "p-limit";
import { embeddedSandbox } from "../adapters/sandbox/embedded/provider.ts";
import { changeFor } from "../evolve/catalog/edits.ts";
import { ENTRIES, suits } from "../evolve/catalog/entries.ts";
import { applyEdits, baselineHarness, type Harness, harnessOf, moduleOf } from "../kernel/harness/harness.ts";
import { type Model, tokensOf } from "../kernel/model/model.ts";
import { Rollout } from "../kernel/rollout/rollout.ts";
import { mean } from "../kernel/support/collections.ts";
import { seedOf } from "../kernel/support/hash.ts";
import { readTask } from "../kernel/task/read.ts";
import type { Task } from "../kernel/task/task.ts";
import type { Trial } from "../kernel/trial/trial.ts";
import { pairedEffect } from "../measure/stats/paired.ts";
import { MODULES } from "../modules/contract.ts";
import { simModel } from "../sim/solver/model.ts";
import { writeStarterTasks } from "../sim/write.ts";

const OPTIONS = {
  "per-family": { type: "string", default: "4" },
  attempts: { type: "string", default: "2" },
  only: { type: "string", default: "" },
  text: { type: "boolean" },
  json: { type: "boolean" },
} as const;

/** The effect of each catalog entry, and of emptying each module, on `sim` against the baseline. `--only` takes a pattern of paths. */
export async function run(args: string[]): Promise<void> {
  const { values } = parseArgs({ args, options: OPTIONS });
  const dir = mkdtempSync(join(tmpdir(), "lorimer-bench-"));
  try {
    const tasks = writeStarterTasks(dir, { perFamily: Number(values["per-family"]) }).map((folder) => readTask(folder));
    const sim = simModel(tasks, { protocol: values.text ? "text" : "native" });
    const measure = (harness: Harness): Promise<Trial[]> => rollOut(harness, sim, tasks, Number(values.attempts), dir);
    const baseline = baselineHarness();
    const before = await measure(baseline);
    const rows = [rowOf("Baseline", before, before)];
    for (const entry of ENTRIES.filter((known) => known.path.match(values.only) && suits(known, sim.info))) {
      const change = changeFor(entry, baseline);
      if (change) rows.push(rowOf(change.title, before, await measure(applyEdits(baseline, change.edit))));
    }
    for (const module of MODULES.filter((name) => name.match(values.only))) {
      const rest = harnessOf(
        Object.fromEntries(Object.entries(baseline.files).filter(([path]) => moduleOf(path) !== module)),
      );
      rows.push(rowOf(`Empty the ${module} module`, before, await measure(rest)));
    }
    if (values.json) console.log(JSON.stringify({ simulated: true, rolloutsEach: before.length, rows }));
    else {
      console.log(`Simulated. ${before.length} rollouts a row; gains in points, with 95% intervals over families.`);
      console.table(rows);
    }
  } finally {
    rmSync(dir, { recursive: true, force: true });
  }
}

/** Every harness meets the same luck at its nth call. That narrows the intervals, and only a simulation allows it. */
function rollOut(
  harness: Harness,
  sim: Model,
  tasks: readonly Task[],
  attempts: number,
  dir: string,
): Promise<Trial[]> {
  const sandbox = embeddedSandbox();
  const jobs = tasks.flatMap((task) => Array.from({ length: attempts }, (_, attempt) => ({ task, attempt })));
  return pLimit(4).map(jobs, async ({ task, attempt }) => {
    const arm = { name: `trial-${task.name}-${attempt}`, agent: harness, attempt: String(attempt) };
    let calls = 0;
    const model: Model = {
      ...sim,
      complete: (request) => sim.complete({ ...request, seed: seedOf(arm.name, calls++) }),
    };
    const job = { task, arms: [arm], maxSteps: 60, scoring: { key: "reward", threshold: 1 } };
    const trial = await new Rollout(job, arm, { model, sandboxFor: () => sandbox, trialsDir: dir }).finish();
    rmSync(join(dir, arm.name), { recursive: true });
    return trial;
  });
}

function rowOf(edit: string, before: readonly Trial[], after: readonly Trial[]): Record<string, string | number> {
  const passed = (trial?: Trial): number => Number(trial?.outcome === "passed");
  const points = (share: number): number => Math.round(share * 1000) / 10;
  const effect = pairedEffect(after.map((trial, at) => ({ ...trial, difference: passed(trial) - passed(before[at]) })));
  return {
    edit,
    passed: points(mean(after.map(passed))),
    gain: points(effect.mean),
    low: points(effect.low),
    high: points(effect.high),
    tokens: Math.round(mean(after.map(({ usage }) => tokensOf(usage)))),
    steps: Math.round(10 * mean(after.map(({ steps }) => steps))) / 10,
    mostSteps: Math.max(...after.map(({ steps }) => steps)),
    unfinished: after.filter(({ ending }) => ending?.type !== "claim").length,
  };
}
