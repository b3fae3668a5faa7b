import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { table } from "../cli/terminal/output.ts";
import { playOn } from "../evolve/search/advance.ts";
import { evolveAll } from "../evolve/search/evolve.ts";
import { openSearch } from "../evolve/search/open.ts";
import { usualTerms } from "../evolve/search/schedule.ts";
import { baselineHarness, type Harness, harnessOf } from "../kernel/harness/harness.ts";
import { mean } from "../kernel/support/collections.ts";
import { percent } from "../kernel/support/format.ts";
import { meanInterval } from "../measure/stats/paired.ts";
import { MODULES } from "../modules/contract.ts";
import { changeOf, rollArms, scoredAlike, scoreOf, verdictOf } from "../release/eval/compare.ts";
import { combine, readBranches } from "../release/integrate/branches.ts";
import { mergeBranches } from "../release/merge/merge.ts";
import { writeStarterTasks } from "../sim/write.ts";
import { withLab } from "../workspace/lab.ts";
import type { Setting } from "../workspace/setting.ts";
import { allTasks, splitsOf } from "../workspace/tasks.ts";
import { points } from "../workspace/wording.ts";
import { ensureWorkspace, findHarness } from "../workspace/workspace.ts";

const OPTIONS = {
  seeds: { type: "string", default: "10" },
  // The defaults were tuned on seeds 1 to 10 and from 100 up.
  "first-seed": { type: "string", default: "11" },
  rollouts: { type: "string", default: "500" },
  attempts: { type: "string", default: "2" },
  json: { type: "boolean" },
} as const;

const METHODS = ["none", "joint", "unmerged", "independent"] as const;
const NAMES = { none: "none", joint: "joint", unmerged: "evolve --all", independent: "evolve --all, then merge" };
const MERGE_SHARE = 0.2;
/** So that a search with ideas left is ended by the budget. */
const EPOCHS = 10;

type Row = { seed: number; falseGain: boolean } & Record<
  (typeof METHODS)[number],
  { passRate: number; tokens: number; rollouts: number }
>;

/** Independent-then-merge against joint evolution and none, at one budget, on `sim`'s sealed split. */
export async function run(args: string[]): Promise<void> {
  const { values } = parseArgs({ args, options: OPTIONS });
  const [seeds, rollouts, attempts] = [values.seeds, values.rollouts, values.attempts].map(Number) as [
    number,
    number,
    number,
  ];
  const rows: Row[] = [];
  const first = Number(values["first-seed"]);
  for (let seed = first; seed < first + seeds; seed++) {
    const dir = mkdtempSync(join(tmpdir(), "lorimer-bench-"));
    const row = await runSeed(dir, seed, rollouts, attempts).finally(() =>
      rmSync(dir, { recursive: true, force: true }),
    );
    console.error(`seed ${seed}: ${METHODS.map((method) => `${method} ${percent(row[method].passRate)}`).join(", ")}`);
    rows.push(row);
  }
  const gain = (a: Method, b: Method): ReturnType<typeof meanInterval> =>
    meanInterval(rows.map((row) => row[a].passRate - row[b].passRate));
  const gains = Object.fromEntries(METHODS.slice(1).map((method) => [method, gain(method, "none")]));
  const [lead, merging] = [gain("independent", "joint"), gain("independent", "unmerged")];
  const falseGains = rows.filter(({ falseGain }) => falseGain).length;
  if (values.json)
    return console.log(JSON.stringify({ simulated: true, rollouts, gains, lead, merging, falseGains, rows }));
  const lines = METHODS.map((method) => {
    const of = (key: keyof Row[Method]): number => mean(rows.map((row) => row[method][key]));
    return [
      NAMES[method],
      percent(of("passRate")),
      method === "none" ? "" : points(gain(method, "none")),
      of("tokens").toFixed(0),
      of("rollouts").toFixed(0),
    ];
  });
  console.log(`Simulated. ${seeds} seeds, a budget of ${rollouts} rollouts, 95% intervals over seeds.`);
  console.log(
    table([["evolution", "held out", "against none", "tokens a rollout", "rollouts spent"], ...lines]).join("\n"),
  );
  console.log(
    `Merged against joint: ${points(lead)}; against unmerged: ${points(merging)}.\nThe base against itself was called better in ${falseGains} of ${seeds}.`,
  );
}

type Method = (typeof METHODS)[number];

async function runSeed(dir: string, seed: number, rollouts: number, attempts: number): Promise<Row> {
  const path = join(dir, "tasks");
  writeStarterTasks(path, { seed });
  const inWorkspace = async <T>(
    name: string,
    max_rollouts: number | undefined,
    work: (setting: Setting) => Promise<T>,
  ): Promise<T & { rollouts: number }> => {
    const budget = { max_rollouts, held_back: MERGE_SHARE };
    const workspace = await ensureWorkspace(join(dir, name), {
      solver: { name: "sim" },
      seed,
      budget,
      evolve: { epochs: EPOCHS },
    });
    const splits = await splitsOf(workspace, { path });
    return withLab(workspace, { tasks: allTasks(splits) }, async (lab) => ({
      ...(await work({ workspace, lab, splits })),
      rollouts: lab.budget.spent.rollouts,
    }));
  };
  const evolved = {
    none: { ...baselineHarness(), rollouts: 0 },
    joint: await inWorkspace("joint", rollouts, evolveJointly),
    unmerged: await inWorkspace("independent", rollouts, evolveApart),
    independent: await inWorkspace("independent", rollouts, merge),
  };
  return inWorkspace("test", undefined, async ({ lab, splits }) => {
    const arms = [
      ...METHODS.map((label) => ({ label, harness: evolved[label] })),
      { label: "self", harness: evolved.none },
    ];
    const scored = scoredAlike(await rollArms(lab, arms, Array.from({ length: attempts }, () => splits.test).flat()));
    const [none, joint, unmerged, independent] = METHODS.map((method, index) => {
      const { passRate, tokens } = scoreOf(scored[index] ?? []);
      return { passRate, tokens, rollouts: evolved[method].rollouts };
    });
    const falseGain = verdictOf(changeOf(scored.at(-1) ?? [], scored[0] ?? []).passRate) === "better";
    return { seed, none, joint, unmerged, independent, falseGain } as Row;
  });
}

/** All that the five branches hold. */
async function evolveApart(setting: Setting): Promise<Harness> {
  await evolveAll(setting);
  return combine(await readBranches(setting.workspace.repository), MODULES);
}

async function merge(setting: Setting): Promise<Harness> {
  const { workspace, lab } = setting;
  if ((await readBranches(workspace.repository)).heads.size === 0) return baselineHarness();
  const allowance = (lab.budget.caps.rollouts ?? 0) - lab.budget.spent.rollouts;
  const { releases } = await mergeBranches(setting, { allowance });
  return releases.length > 0 ? findHarness(workspace, "heavy") : baselineHarness();
}

/** One harness, which the modules edit in turn through the same gates. It needs no merge, so it gets the whole budget. */
async function evolveJointly(setting: Setting): Promise<Harness> {
  const opened = await openSearch(setting, MODULES[0], MODULES);
  const { search } = await playOn(setting, opened, (now) => usualTerms(now, setting.workspace.config, setting.splits));
  return harnessOf(search.harness);
}
