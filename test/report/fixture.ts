import { writeManifest } from "../../corpus/manifest.ts";
import { diffOf } from "../../kernel/harness/diff.ts";
import { baselineHarness } from "../../kernel/harness/harness.ts";
import { recordWriter } from "../../kernel/support/files.ts";
import { spendPath } from "../../workspace/caps.ts";
import { appendLog } from "../../workspace/log.ts";
import { importJobs } from "../../workspace/mine.ts";
import { ensureWorkspace, type Workspace } from "../../workspace/workspace.ts";
import { done, run, writeJob } from "../mining/fixtures.ts";
import { scratchDir } from "../support/lab.ts";

export const MARKUP = '</script><!--<img src="x" onerror="document.title=1"><b id="injected">$& \x1b[31mred\u202e';
export const SPLIT_OF = { sorting: "train", parsing: "validation", packing: "test" } as const;

const base = baselineHarness();
const spent = { usd: 12.5, tokens: 900_000, rollouts: 40 };
const score = { trials: 60, unscored: 0, passRate: 0.4, passAll: 0.2, steps: 9, tokens: 9000, usd: 0.2 };
const sample = { model: "p/m", tasks: 20, families: 10, synthesizedTests: false };
const ratio = { mean: 0.9, low: 0.8, high: 1.1 };
const gain = { mean: 0.2, low: 0.05, high: 0.35 };
const head = (key: string) => ({ format: 1, key, at: new Date().toISOString(), simulated: false, spent }) as const;

/** A success and two failures of each task, which part at their second command. Every output names its task. */
export function jobOf(tasks: string[]) {
  const opening = (task: string) => run("cat notes", `secret of ${task} ${MARKUP}`);
  const stuck = (task: string) => Array(5).fill(run("make everything", `error: ${task} is stuck`));
  return writeJob(
    tasks.flatMap((task) => [
      { task, reward: 1, steps: [opening(task), run("./fix --now"), done] },
      { task, reward: 0, steps: [opening(task), ...stuck(task), done] },
      { task, reward: 0, steps: [opening(task), ...stuck(task), done] },
    ]),
  );
}

export async function importedWorkspace({ split = true } = {}) {
  const workspace = await ensureWorkspace(scratchDir());
  const tasks = Object.entries(SPLIT_OF).map(([name, split]) => ({ name, dir: name, hash: name, family: name, split }));
  if (split) writeManifest(workspace.stateDir, { format: 1, seed: 0, tasks, screenedAgainst: [], excluded: [] });
  await importJobs(workspace, [jobOf(Object.keys(SPLIT_OF))]);
  return workspace;
}

/** Logs an edit that adds one file, and commits it on the module's branch if it is accepted. */
export async function logEdit(
  workspace: Workspace,
  id: string,
  verdict: "accepted" | "rejected" | "pruned",
  title = id,
  edit = { [`${id.split("-")[0]}/${id}.ts`]: `// ${title}\n` },
) {
  const module = id.split("-")[0] as "loop";
  const commit = verdict === "accepted" ? await workspace.repository.commit(`module/${module}`, edit, id) : undefined;
  appendLog(workspace, {
    ...{ ...head(`${id} ${verdict}`), type: "edit", id, module, title, verdict, commit, diff: diffOf(base, edit) },
    ...{
      proposer: "p/m",
      rationale: title,
      finding: { symptom: "rut", hook: "stepEnd", summary: "It repeats", tasks: 3 },
    },
    gates: [{ gate: "benefit", passed: verdict === "accepted", reasons: [`the gate's reason for ${id}`] }],
    evidence: {
      ...{ reach: { reached: 14, trials: 120, step: 4 }, method: "forks", pairs: 30, unscoredPairs: 0, passRate: gain },
      ...{ chanceOfGain: 0.9, flipped: { fixed: ["parsing"], broken: [] }, rollouts: 60, fellBack: 0 },
    },
  });
}

/** A round, three edits, and a merge that releases the loop's branch alone. */
export async function evolvedWorkspace() {
  const workspace = await importedWorkspace();
  const { repository } = workspace;
  const usage = { inputTokens: 800_000, cachedTokens: 0, outputTokens: 100_000, usd: 12.5 };
  recordWriter(spendPath(workspace))({ type: "call", role: "solver", usage });
  appendLog(workspace, {
    ...{ ...head("round"), type: "round", module: "loop", round: 1, harness: base.hash, findings: [], proposed: 3 },
    ...{ trials: ["sorting__0", "sorting__1"], passed: 1, failed: 1, unscored: 0 },
  });
  await logEdit(workspace, "loop-1", "accepted", "Break ruts");
  await logEdit(workspace, "tools-1", "accepted");
  await logEdit(workspace, "context-1", "rejected", MARKUP);
  const commit = await repository.headOf("module/loop");
  const change = { passRate: gain, cost: ratio };
  const harness = (await repository.harnessAt(commit)).hash;
  const finalist = { harness, modules: ["loop" as const], score: { ...score, passRate: 0.6, usd: 0.18 }, change };
  appendLog(workspace, {
    ...{ ...head("merge"), type: "merge", ...sample, conflicts: [], dropped: [], integration: [] },
    base: { commit: await repository.headOf("main"), harness: base.hash, score },
    design: { modules: ["loop", "tools"], cells: 4, blocks: 20 },
    effects: [{ modules: ["loop"], ...change }],
    interactions: [{ modules: ["loop", "tools"], ...change }],
    finalists: [{ ...finalist, standing: "front" }],
    releases: [{ ...finalist, name: "heavy", tag: "v1-heavy", commit }],
  });
  return { workspace, release: harness };
}

export function logEval(workspace: Workspace, release: string, passRate = gain, more: object = {}) {
  const verdict = passRate.low > 0 ? "better" : passRate.high < 0 ? "worse" : "not shown";
  appendLog(workspace, {
    ...{ ...head(`eval ${JSON.stringify([passRate, more])}`), type: "eval", ...sample, sealed: true, looks: 1 },
    release: { name: "heavy", harness: release, score: { ...score, passRate: score.passRate + passRate.mean } },
    base: { name: "base", harness: base.hash, score },
    change: { passRate, passAll: passRate, cost: ratio, steps: ratio, tokens: ratio },
    ...{ attempts: 3, verdict, screening: { against: 2, byMeaning: true, doubtful: [] } },
    byFamily: [{ family: "packing", tasks: 2, base: 0.4, release: 0.6 }],
    ...more,
  });
}
