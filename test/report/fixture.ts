import { writeManifest } from "../../corpus/manifest.ts";
import { saveSearch } from "../../evolve/search/state.ts";
import { GROUNDS } from "../../gates/benefit/describe.ts";
import { newPool } from "../../gates/benefit/pool.ts";
import { diffOf } from "../../kernel/harness/diff.ts";
import { applyEdits, baselineHarness } from "../../kernel/harness/harness.ts";
import { recordWriter } from "../../kernel/support/files.ts";
import { opaqueId } from "../../mining/blind.ts";
import { spendPath } from "../../workspace/caps.ts";
import { appendLog } from "../../workspace/log.ts";
import { importJobs } from "../../workspace/mine.ts";
import { ensureWorkspace, type Workspace } from "../../workspace/workspace.ts";
import { done, run, writeJob } from "../mining/fixtures.ts";
import { scratchDir } from "../support/lab.ts";

export const MARKUP = '</script><!--<img src="x" onerror="document.title=1"><b id="injected">$& \x1b[31mred\u202e';
export const SPLIT_OF = { sorting: "train", parsing: "validation", packing: "test" } as const;

/** The second is of a validation task, as after a new split. */
const CITATIONS = [
  { trial: opaqueId("trial", "sorting__2"), task: opaqueId("task", "sorting"), step: 6, quote: "sorting is stuck" },
  { trial: opaqueId("trial", "parsing__4"), task: opaqueId("task", "parsing"), step: 6, quote: "parsing is stuck" },
];

const base = baselineHarness();
const spent = { usd: 12.5, tokens: 900_000, rollouts: 40 };
export const SCORE = { trials: 60, unscored: 0, passRate: 0.4, passAll: 0.2, steps: 9, tokens: 9000, usd: 0.2 };
export const HUMANEVAL = {
  sealed: false,
  tasks: 164,
  families: 164,
  byFamily: [0, 1].map((number) => ({ family: `humaneval-${number}`, tasks: 1, base: 0, release: number })),
};
const sample = { model: "p/m", tasks: 20, families: 10, synthesizedTests: false };
const ratio = { mean: 0.9, low: 0.8, high: 1.1 };
const gain = { mean: 0.2, low: 0.05, high: 0.35 };
const head = (key: string) => ({ format: 1, key, at: new Date().toISOString(), simulated: false, spent }) as const;

/** A success and two failures of each task, which part at their second command. Every output names its task. */
export function jobOf(tasks: string[]) {
  const opening = (task: string) => run("cat notes", `secret of ${task} ${MARKUP}`);
  const stuck = (task: string) => Array(5).fill(run("make everything", `error: ${task} is stuck`));
  const failure = (task: string) => ({
    task,
    reward: 0,
    steps: [opening(task), ...stuck(task), done],
    files: { "verifier/test-stdout.txt": `AssertionError: the tests of ${task} ${MARKUP}` },
  });
  return writeJob(
    tasks.flatMap((task) => [
      { task, reward: 1, steps: [opening(task), run("./fix --now"), done] },
      failure(task),
      failure(task),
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
  more: object = {},
) {
  const module = id.split("-")[0] as "loop";
  const commit = verdict === "accepted" ? await workspace.repository.commit(`module/${module}`, edit, id) : undefined;
  appendLog(workspace, {
    ...{ ...head(`${id} ${verdict}`), type: "edit", id, module, title, verdict, commit, diff: diffOf(base, edit) },
    ...{
      proposer: "p/m",
      rationale: title,
      finding: { symptom: "rut", hook: "stepEnd", summary: "It repeats", tasks: 3, citations: CITATIONS },
    },
    gates: [{ gate: "benefit", passed: verdict === "accepted", reasons: [`the gate's reason for ${id}`] }],
    evidence: {
      ...{ reach: { reached: 14, trials: 120, step: 4 }, method: "forks", pairs: 30, unscoredPairs: 0, passRate: gain },
      ...{ chanceOfGain: 0.9, flipped: { fixed: ["parsing"], broken: [] }, rollouts: 60, fellBack: 0 },
    },
    ...more,
  });
}

/** Merge's trial of the harness without a file. To accept that is to drop the file. */
function logRetest(workspace: Workspace, path: string, verdict: "accepted" | "rejected") {
  const title = `Take back the change to ${path}`;
  const edit = { [path]: null };
  const diff = diffOf(applyEdits(base, { [path]: "//\n" }), edit);
  return logEdit(workspace, `merge-${verdict}`, "rejected", title, edit, { module: "integration", verdict, diff });
}

/** Saves a search that is testing one edit. */
export function putUnderTest(workspace: Workspace, id: string) {
  const proposal = { id, module: "loop", title: `Try ${id}`, author: "model", rationale: "", edit: {}, tasksRead: [] };
  saveSearch(workspace, {
    ...{ format: 1, id: "search", name: "loop", modules: ["loop"], setting: "", base: {}, harness: {}, round: 1 },
    ...{ turns: [], mined: 0, settled: false, pool: newPool([], []) },
    verdicts: [{ ...proposal, decision: "pending", gates: [], reasons: [], diff: "" }],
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
  await logRetest(workspace, "loop/loop-1.ts", "rejected");
  await logRetest(workspace, "tools/tools-1.ts", "accepted");
  const dropped = [
    { module: "tools" as const, paths: ["tools/tools-1.ts"], reason: `taken back, since ${GROUNDS.cheaper}` },
  ];
  const commit = await repository.headOf("module/loop");
  const change = { passRate: gain, cost: ratio };
  const harness = (await repository.harnessAt(commit)).hash;
  const finalist = { harness, modules: ["loop" as const], score: { ...SCORE, passRate: 0.6, usd: 0.18 }, change };
  appendLog(workspace, {
    ...{ ...head("merge"), type: "merge", ...sample, conflicts: [], dropped, integration: [] },
    base: { commit: await repository.headOf("main"), harness: base.hash, score: SCORE },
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
    release: { name: "heavy", harness: release, score: { ...SCORE, passRate: SCORE.passRate + passRate.mean } },
    base: { name: "base", harness: base.hash, score: SCORE },
    change: { passRate, passAll: passRate, cost: ratio, steps: ratio, tokens: ratio },
    ...{ attempts: 3, verdict, screening: { against: 2, byMeaning: true, doubtful: [] } },
    byFamily: [{ family: "packing", tasks: 2, base: 0.4, release: 0.6 }],
    ...more,
  });
}
