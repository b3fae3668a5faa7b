import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { embeddedSandbox } from "../adapters/sandbox/embedded/provider.ts";
import { applyEdits, type Harness } from "../kernel/harness/harness.ts";
import { localQueue } from "../kernel/rollout/queue.ts";
import { mean } from "../kernel/support/collections.ts";
import { seededRandom, shuffled } from "../kernel/support/random.ts";
import { readTask } from "../kernel/task/read.ts";
import type { Task } from "../kernel/task/task.ts";
import { Budget } from "../measure/budget.ts";
import { Lab } from "../measure/lab.ts";
import type { RankedFinding } from "../mining/detect/finding.ts";
import { mine } from "../mining/mine.ts";
import { openStore } from "../mining/store/store.ts";
import { simModel } from "../sim/solver/model.ts";
import { writeStarterTasks } from "../sim/write.ts";
import { faultsOf, healthyHarness } from "./mining/faults.ts";

interface Run {
  passRate: number;
  contrast: RankedFinding[];
  failuresAlone: RankedFinding[];
}

const ATTEMPTS = 3;

/** Breaks each module in turn and asks whether mining names it first, with contrast and from failures alone. Simulated. */
export async function run(args: string[]): Promise<void> {
  const { values } = parseArgs({
    args,
    options: {
      runs: { type: "string", default: "10" },
      seed: { type: "string", default: "200" },
      tasks: { type: "string", default: "20" },
      /** Keeps the rollouts there, so that a second run only mines. */
      dir: { type: "string" },
      json: { type: "boolean" },
    },
  });
  const root = values.dir ?? mkdtempSync(join(tmpdir(), "lorimer-faults-"));
  const healthy = healthyHarness();
  const arms = [{ module: undefined, name: "healthy", edit: {} }, ...faultsOf(healthy)].map((fault) => ({
    ...fault,
    runs: [] as Run[],
  }));
  for (let seed = Number(values.seed); seed < Number(values.seed) + Number(values.runs); seed++) {
    const folders = writeStarterTasks(join(root, `tasks-${seed}`), { perFamily: 1, seed });
    const tasks = shuffled(folders, seededRandom(seed))
      .slice(0, Number(values.tasks))
      .map((folder) => readTask(folder));
    for (const { edit, runs } of arms) {
      const harness = applyEdits(healthy, edit);
      runs.push(await rollOutAndMine(join(root, `${seed}-${harness.hash}`), harness, tasks));
    }
  }
  if (!values.dir) rmSync(root, { recursive: true });

  const rows = arms.map(({ module, name, runs }) => {
    const share = (measure: (one: Run) => number): number => Number(mean(runs.map(measure)).toFixed(2));
    const causes = (findings: RankedFinding[]): number => findings.filter(({ basis }) => basis === "observed").length;
    return {
      fault: module ? `${module}: ${name}` : name,
      passRate: share(({ passRate }) => passRate),
      first: module && share(({ contrast }) => Number(contrast[0]?.module === module)),
      firstFromFailuresAlone: module && share(({ failuresAlone }) => Number(failuresAlone[0]?.module === module)),
      causes: share(({ contrast }) => causes(contrast)),
      causesFromFailuresAlone: share(({ failuresAlone }) => causes(failuresAlone)),
      topScore: share(({ contrast }) => contrast[0]?.score ?? 0),
    };
  });
  if (values.json) console.log(JSON.stringify({ simulated: true, runs: Number(values.runs), rows }));
  else {
    console.log(`Simulated: ${values.runs} runs of ${values.tasks} tasks, ${ATTEMPTS} attempts each.`);
    console.table(rows);
  }
}

async function rollOutAndMine(dir: string, harness: Harness, tasks: readonly Task[]): Promise<Run> {
  const store = openStore(dir);
  const sandbox = embeddedSandbox();
  const rig = { model: simModel(tasks), sandboxFor: () => sandbox, trialsDir: join(dir, "trials") };
  const lab = new Lab({
    rig,
    queue: localQueue(rig, 2),
    budget: new Budget(join(dir, "spend.jsonl")),
    scoring: store.scoring,
    maxSteps: 40,
    repliesDir: dir,
    connect: async () => undefined,
  });
  await Promise.all(
    tasks.flatMap((task) => Array.from({ length: ATTEMPTS }, (_, attempt) => lab.trial(harness, task, `${attempt}`))),
  );
  await lab.close();
  // Mining is not given the harness, so it cannot know which mechanism is new.
  const trials = store.list();
  const { passed, findings } = await mine(store, { trials });
  const alone = await mine(store, { trials: trials.filter(({ outcome }) => outcome !== "passed") });
  return { passRate: passed / trials.length, contrast: findings, failuresAlone: alone.findings };
}
