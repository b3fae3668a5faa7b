import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { table } from "../cli/terminal/output.ts";
import { groupBy, sum } from "../kernel/support/collections.ts";
import { seedOf } from "../kernel/support/hash.ts";
import { seededRandom } from "../kernel/support/random.ts";
import { mountSmallDisk } from "./kills/disk.ts";
import { startModels } from "./kills/models.ts";
import { drawPoints, KINDS, type Point } from "./kills/points.ts";
import { SCENARIOS, type Scenario } from "./kills/scenarios.ts";
import { faultsOf, type Run, Stage } from "./kills/stage.ts";

const KILLS_PER_RUN = 5;
const FAULTS_SHOWN = 4;

interface Outcome {
  scenario: string;
  runs: number;
  /** The runs with no fault. */
  sound: number;
  kills: Point[];
  /** Summed over the runs, as are the two counts of model calls. */
  finishedTrials: number;
  inFlight: number;
  repeated: number;
  faults: { kills: Point[]; found: string[] }[];
}

/**
 * Kills the real commands at seeded points, or with `--full-disk` fills the disk there. It also takes `--points N`,
 * `--seed N`, and `--only TEXT` to choose scenarios by name.
 */
export async function run(args: string[]): Promise<void> {
  const { values } = parseArgs({
    args,
    options: {
      json: { type: "boolean" },
      "full-disk": { type: "boolean", default: false },
      points: { type: "string", default: "100" },
      seed: { type: "string", default: "1" },
      only: { type: "string", default: "" },
    },
  });
  const outcomes: Outcome[] = [];
  for (const [name, scenario] of Object.entries(SCENARIOS).filter(([name]) => name.includes(values.only))) {
    console.error(`${name}…`);
    const count = Math.ceil((scenario.points * Number(values.points)) / 100);
    outcomes.push(await killIn(name, scenario, count, seedOf(values.seed, name), values["full-disk"]));
  }
  console.log(values.json ? JSON.stringify({ outcomes }) : describe(outcomes, values["full-disk"]).join("\n"));
  if (outcomes.some(({ faults }) => faults.length > 0)) process.exitCode = 1;
}

async function killIn(name: string, scenario: Scenario, count: number, seed: number, fills: boolean): Promise<Outcome> {
  const [root, models] = [mkdtempSync(join(tmpdir(), "lorimer-kills-")), await startModels()];
  const disk = fills ? join(root, "disk") : undefined;
  const [unmount, random] = [disk ? mountSmallDisk(disk) : undefined, seededRandom(seed)];
  try {
    if (disk && !unmount) throw new Error("--full-disk mounts a tmpfs, which takes root on Linux.");
    const stage = new Stage(root, scenario, models, disk);
    const unbroken = await stage.prepare();
    const runs: Run[] = [];
    // A point that a run does not come to is not counted, and another is drawn.
    for (let left = count; left > 0; left -= runs.at(-1)?.kills.length ?? 0) {
      runs.push(await stage.run(drawPoints(unbroken.work, Math.min(left, KILLS_PER_RUN), random)));
    }
    const faults = runs
      .map((run) => ({ kills: run.kills, found: faultsOf(run, unbroken) }))
      .filter(({ found }) => found.length > 0);
    return {
      ...{ scenario: name, runs: runs.length, sound: runs.length - faults.length, faults },
      kills: runs.flatMap(({ kills }) => kills),
      finishedTrials: sum(runs.map(({ finished }) => finished)),
      inFlight: sum(runs.map(({ work }) => (work.call ?? 0) - (work.heard ?? 0))),
      repeated: sum(runs.map(({ work }) => (work.call ?? 0) - (unbroken.work.call ?? 0))),
    };
  } finally {
    models.close();
    unmount?.();
    rmSync(root, { recursive: true, force: true });
  }
}

function describe(outcomes: readonly Outcome[], fills: boolean): string[] {
  const kills = outcomes.flatMap(({ kills }) => kills);
  const places = groupBy(kills, ({ kind, way }) => (fills ? kind : `${kind}: ${KINDS[kind][way]}`));
  return [
    ...table([
      ["", "points", "runs", "sound", "finished trials", "calls in flight", "calls repeated"],
      ...outcomes.map(({ scenario, kills, runs, sound, finishedTrials, inFlight, repeated }) =>
        [scenario, kills.length, runs, sound, finishedTrials, inFlight, repeated].map(String),
      ),
    ]),
    "",
    ...table([...places].map(([place, points]) => [place, `${points.length}`]).sort()),
    ...outcomes.flatMap(({ scenario, faults }) =>
      faults.flatMap(({ kills, found }) => [
        `\n${scenario}, at ${JSON.stringify(kills)}: ${found.length} faults`,
        ...found.slice(0, FAULTS_SHOWN),
      ]),
    ),
  ];
}
