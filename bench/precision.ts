import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { embeddedSandbox } from "../adapters/sandbox/embedded/provider.ts";
import { changeFor } from "../evolve/catalog/edits.ts";
import { ENTRIES } from "../evolve/catalog/entries.ts";
import { baselineHarness, type Edit } from "../kernel/harness/harness.ts";
import { readTask } from "../kernel/task/read.ts";
import { simModel } from "../sim/solver/model.ts";
import { writeStarterTasks } from "../sim/write.ts";
import { forkAgainstItself } from "./precision/containers.ts";
import { labIn } from "./precision/lab.ts";
import { type Measurement, measureAll } from "./precision/methods.ts";

/** The standard error that every method is asked to reach. */
const PRECISION = 0.02;

const CATALOG_EDITS = [
  "loop/break-ruts.ts",
  "tools/repair-calls.ts",
  "observation/keep-error-lines.ts",
  "context/environment-snapshot.ts",
  "completion/check-after-change.ts",
];

/** Fires only after errors, so mostly in trials that are going badly, and changes nothing that matters. */
const HARMLESS = `import { mechanism } from "../contract.ts";
export default mechanism("observation", {
  id: "harmless",
  purpose: "Adds a space after an error.",
  order: 200,
  hooks: { afterTool: ({ text, exitCode }) => (exitCode ? text + " " : undefined) },
});`;

/** Whether forks, multiplexing and whole rollouts agree, and what each pays for one precision. `--containers` checks rebuilds. */
export async function run(args: string[]): Promise<void> {
  const { values } = parseArgs({
    args,
    options: { json: { type: "boolean" }, containers: { type: "boolean" }, pairs: { type: "string" } },
  });
  const dir = mkdtempSync(join(tmpdir(), "lorimer-precision-"));
  try {
    const rows = values.containers
      ? await forkAgainstItself(dir, Number(values.pairs ?? 10))
      : await compareMethods(dir, Number(values.pairs ?? 72));
    if (values.json) console.log(JSON.stringify({ simulated: true, rows }));
    else {
      const costs = `tokens and seconds are scaled to a standard error of ${100 * PRECISION} points`;
      console.log(`Simulated solver. In points, with 95% intervals${values.containers ? "" : `; ${costs}`}.`);
      console.table(rows);
    }
  } finally {
    rmSync(dir, { recursive: true, force: true });
  }
}

async function compareMethods(dir: string, pairs: number): Promise<Record<string, string | number>[]> {
  const tasks = writeStarterTasks(join(dir, "tasks"), { perFamily: 2 }).map((folder) => readTask(folder));
  const base = baselineHarness();
  const chosen = ENTRIES.filter(({ path }) => CATALOG_EDITS.includes(path));
  const edits: Record<string, Edit> = {
    ...Object.fromEntries(chosen.map((entry) => [entry.path, changeFor(entry, base)?.edit ?? {}])),
    "observation/harmless.ts": { "observation/harmless.ts": HARMLESS },
  };
  const lab = labIn(dir, simModel(tasks), embeddedSandbox());
  const measured = Object.values(await measureAll({ lab, tasks, base, edits, pairs })).flat();
  await lab.close();
  return Object.keys(edits).flatMap((path) => measured.filter(({ edit }) => edit === path).map(rowOf));
}

function rowOf({ edit, evidence, variance, perPair, fixed }: Measurement): Record<string, string | number> {
  const { mean = 0, low = -1, high = 1 } = evidence.passRate ?? {};
  const pairs = variance / PRECISION ** 2;
  return {
    edit,
    method: evidence.method,
    reach: `${evidence.reach.reached}/${evidence.reach.trials}`,
    pairs: evidence.pairs,
    effect: Math.round(1000 * mean) / 10,
    low: Math.round(1000 * low) / 10,
    high: Math.round(1000 * high) / 10,
    fellBack: Math.round(100 * evidence.fellBack),
    tokens: Math.round(fixed.tokens + pairs * perPair.tokens),
    seconds: Math.round(fixed.seconds + pairs * perPair.seconds),
  };
}
