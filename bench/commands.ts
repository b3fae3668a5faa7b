import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { table } from "../cli/terminal/output.ts";
import { groupBy } from "../kernel/support/collections.ts";
import { SCRIPTED } from "./commands/scripted.ts";
import { SIMULATED } from "./commands/simulated.ts";
import { type Scenario, type Timing, timed } from "./commands/timed.ts";

const SCALES = [1, 10];
const OPTIONS = {
  json: { type: "boolean" },
  /** One command, such as `merge` or `corpus split`. */
  only: { type: "string" },
  /** A new folder to leave the inputs and workspaces in. */
  keep: { type: "string" },
} as const;

interface Row extends Timing {
  name: string;
  grows: string;
  size: number;
}

/** Times each command as a process of its own, on a small input and on one of ten times the size. */
export async function run(args: string[]): Promise<void> {
  const { json, only, keep } = parseArgs({ args, options: OPTIONS }).values;
  const root = keep ? resolve(keep) : mkdtempSync(join(tmpdir(), "lorimer-bench-"));
  const rows: Row[] = [];
  try {
    for (const [name, scenario] of Object.entries({ ...SIMULATED, ...SCRIPTED })) {
      for (const scale of SCALES) rows.push(...(await play(scenario, join(root, `${name}-${scale}`), scale, only)));
    }
  } finally {
    if (!keep) rmSync(root, { recursive: true });
  }
  if (rows.length === 0) throw new Error(`No command is called ${only}.`);
  const pairs = [...groupBy(rows, ({ name, grows }) => `${name} ${grows}`).values()] as [Row, Row][];
  if (json) console.log(JSON.stringify({ commands: pairs.map(([small, large]) => ({ small, large })) }));
  else console.log(table([["command", "input", "wall s", "CPU s", "peak MB"], ...pairs.map(cellsOf)]).join("\n"));
}

/** With `only`, it runs that command and the ones that prepare for it. */
async function play(scenario: Scenario, dir: string, scale: number, only?: string): Promise<Row[]> {
  const steps = scenario(dir, scale);
  const wanted = steps.filter(({ name }) => name && (!only || name.split(",")[0] === only));
  const last = steps.findLastIndex((step) => wanted.includes(step));
  const rows: Row[] = [];
  for (const step of steps.slice(0, last + 1).filter((one) => one.prepares || wanted.includes(one))) {
    mkdirSync(dir, { recursive: true });
    const timing = await step.run((args, meanwhile) => timed(dir, args, meanwhile));
    console.error(`${step.name || "preparing"}, ${step.size} ${step.grows}: ${timing.cpuSeconds.toFixed(1)} s of CPU`);
    if (wanted.includes(step)) rows.push({ name: step.name, grows: step.grows, size: step.size, ...timing });
  }
  return rows;
}

function cellsOf([small, large]: [Row, Row]): string[] {
  const growth = (key: keyof Timing, digits: number): string =>
    `${small[key].toFixed(digits)} → ${large[key].toFixed(digits)} (${(large[key] / small[key]).toFixed(1)}x)`;
  const input = `${small.size} → ${large.size} ${small.grows}`;
  return [small.name, input, growth("wallSeconds", 2), growth("cpuSeconds", 2), growth("peakMb", 0)];
}
