import { appendFileSync, cpSync, existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { beforeAll, describe, expect, it } from "vitest";
import { describeEval } from "../../cli/terminal/outcomes.ts";
import { packagePath } from "../../kernel/support/package.ts";
import { readTask } from "../../kernel/task/read.ts";
import type { Task } from "../../kernel/task/task.ts";
import { readTrials } from "../../kernel/trial/read.ts";
import { markMined } from "../../mining/store/mined.ts";
import { type EvalOptions, evaluate } from "../../release/eval/evaluate.ts";
import { readLooks } from "../../release/eval/looks.ts";
import { exportRelease } from "../../release/export/export.ts";
import { readBranches } from "../../release/integrate/branches.ts";
import { mergeBranches } from "../../release/merge/merge.ts";
import { promote } from "../../release/promote.ts";
import { withLab } from "../../workspace/lab.ts";
import { readLog } from "../../workspace/log.ts";
import { type Splits, splitsOf } from "../../workspace/tasks.ts";
import { findHarness, openWorkspace, type Workspace } from "../../workspace/workspace.ts";
import { lorimer, lorimerJson } from "../support/cli.ts";
import { scratchDir, starterTasks } from "../support/lab.ts";
import { startModelServer } from "../support/model-server.ts";
import { inPrompt, inSetting, planted, quitter } from "./merge/planted.ts";

let workspace: Workspace;
let splits: Splits;
const evaluated = (options: EvalOptions = {}, where = workspace) =>
  inSetting(where, (setting) => evaluate(setting, { sentenceModel: false, attempts: 1, ...options }));

beforeAll(async () => {
  workspace = await planted(quitter('system.includes("[go]")'), [inPrompt("go", '"[go]"')]);
  splits = await splitsOf(workspace);
  await inSetting(workspace, (setting) => mergeBranches(setting, { allowance: 30 }));
});

describe("eval", () => {
  it("counts a new look, but not a second reading", async () => {
    const first = await evaluated();
    expect(first).toMatchObject({ sealed: true, looks: 1, simulated: true, base: { score: { passRate: 0 } } });
    expect(first.release.score.passRate).toBeGreaterThan(0);
    expect(first.validation?.gap).toBeCloseTo((first.validation?.gain ?? 0) - first.change.passRate.mean);
    expect(await evaluated({ release: "heavy", attempts: undefined })).toMatchObject({ looks: 1, spent: first.spent });
    expect(readLog(workspace).filter(({ type }) => type === "eval")).toHaveLength(1);
    expect(await evaluated({ release: "base" })).toMatchObject({ looks: 2, verdict: "not shown" });
  });

  it("refuses a training task, a renamed near copy of one, and a task that was mined, and spends no look", async () => {
    const looks = readLooks(workspace).length;
    const trained = splits.train[0] as Task;
    await expect(evaluated({ tasks: [trained] })).rejects.toThrow(/was mined or gated on/);
    const copy = join(scratchDir(), "fresh-name");
    cpSync(trained.dir, copy, { recursive: true });
    appendFileSync(join(copy, "instruction.md"), "Thank you.\n");
    writeFileSync(join(copy, "task.toml"), "[metadata]\nembedded = true\n");
    await expect(evaluated({ tasks: [readTask(copy)] })).rejects.toThrow(/fresh-name is like/);
    const [stranger] = starterTasks({ families: ["port-clash"], perFamily: 1 }) as [Task];
    markMined(workspace.stateDir, [{ task: stranger.name }]);
    expect(await lorimerJson(workspace.dir, ["eval", "-p", stranger.dir])).toMatchObject({
      exitCode: 1,
      refused: true,
    });
    expect(readLooks(workspace)).toHaveLength(looks);
  });

  it("withholds its verdict when one harness alone goes unscored, and shows the counts by arm", async () => {
    // The tests give no reward where nothing was done, as under the base that quits.
    const dirs = starterTasks({ families: ["cron-schedule"], perFamily: 3 }).map(({ dir }) => dir);
    for (const dir of dirs) {
      const tests = join(dir, "tests/test.sh");
      writeFileSync(tests, readFileSync(tests, "utf8").replace("reward=0;", "exit;"));
      writeFileSync(join(dir, "solution/solve.sh"), "true");
    }
    const tasks = [...splits.test, ...dirs.map((dir) => readTask(dir))];
    const where = await planted(quitter('system.includes("[go]")'), [inPrompt("go", '"[go]"')]);
    const event = await withLab(where, { tasks }, (lab) =>
      evaluate({ workspace: where, lab, splits }, { release: "context", tasks, attempts: 5, sentenceModel: false }),
    );
    expect(event).toMatchObject({ verdict: "withheld", base: { score: { unscored: 15 } } });
    expect(describeEval(event).join("\n")).toMatch(/unscored +15 of \d+ +\d of \d+.*There is no verdict/s);
  });

  it("compares with another agent's job on the tasks that both have", async () => {
    const job = scratchDir();
    for (const [index, { name }] of [...splits.test.slice(0, 2), ...splits.train].entries()) {
      const agent_info = { name: "mine", version: "1", model_info: { name: "m" } };
      const result = {
        task_name: name,
        trial_name: `${name}__x`,
        agent_info,
        verifier_result: { rewards: { reward: Number(index === 0) } },
      };
      mkdirSync(join(job, result.trial_name));
      writeFileSync(join(job, result.trial_name, "result.json"), JSON.stringify(result));
    }
    expect((await evaluated({ against: job })).imported).toMatchObject({
      tasks: 2,
      passRate: 0.5,
      verdict: "not shown",
    });
    await expect(evaluated({ against: "nobody" })).rejects.toThrow(/no scored trial/);
  });

  it("tries another model without the validation gap, and spends no look that the budget cannot cover", async () => {
    const other = await openWorkspace(workspace.dir, { solver: { protocol: "text" } });
    const trials = readTrials(workspace.trialsDir, workspace.config.reward).length;
    const poor = { ...other, config: { ...other.config, budget: { held_back: 0, max_rollouts: 1 } } };
    const looks = readLooks(workspace).length;
    await expect(evaluated({ attempts: undefined }, poor)).rejects.toThrow(/No look was spent/);
    expect(await evaluated({}, other)).toMatchObject({ looks: looks + 1, validation: undefined });
    expect(readTrials(workspace.trialsDir, workspace.config.reward)).toHaveLength(trials + 2 * splits.test.length);
  });
});

describe("an exported release", () => {
  let dir: string;
  const run = (...args: string[]) => execa(process.execPath, ["run.mjs", ...args], { cwd: dir, reject: false });

  beforeAll(async () => {
    dir = (await exportRelease(workspace, "heavy", join(scratchDir(), "an agént"))).path;
    // In the place of `npm install`: only the libraries that it declares.
    for (const name of Object.keys(JSON.parse(readFileSync(join(dir, "package.json"), "utf8")).dependencies)) {
      mkdirSync(dirname(join(dir, "node_modules", name)), { recursive: true });
      symlinkSync(packagePath("node_modules", name), join(dir, "node_modules", name));
    }
  });

  it("holds readable modules and labelled evidence, and no task's text", () => {
    expect(readFileSync(join(dir, "modules/context/go.ts"), "utf8")).toContain("[go]");
    expect(readFileSync(join(dir, "README.md"), "utf8")).toMatch(/held-out tasks \(simulated\).*`context\/go.ts`/s);
    const manifest = readFileSync(join(dir, "manifest.json"), "utf8");
    for (const { name, instruction } of splits.train) {
      expect(manifest).toContain(name);
      expect(manifest).not.toContain(JSON.stringify(instruction).slice(1, 40));
    }
  });

  it("solves a task outside the checkout", async () => {
    const attempt = (seed: number) =>
      run("-m", "sim", "--max-tokens", "5M", "--seed", `${seed}`, "--task", (splits.test[0] as Task).dir);
    // Like a real model, sim fails some of its attempts.
    let { stdout, exitCode } = await attempt(1);
    for (let seed = 2; exitCode === 1 && seed <= 8; seed++) ({ stdout, exitCode } = await attempt(seed));
    expect({ exitCode, ...JSON.parse(stdout) }).toMatchObject({ exitCode: 0, rewards: { reward: 1 }, simulated: true });
  });

  it("follows one instruction over HTTP, in a sandbox, and hands the files back", async () => {
    const [files, out] = [scratchDir(), join(scratchDir(), "out")];
    writeFileSync(join(files, "a.txt"), "hello\n");
    const command = "tr a-z A-Z < a.txt > b.txt; rm a.txt";
    const server = await startModelServer(({ index }) => ({
      calls: [index > 0 ? { name: "task_complete", args: {} } : { name: "bash", args: { command } }],
    }));
    const flags = ["-m", server.settings.name, "--base-url", server.settings.base_url ?? "", "-e", "embedded"];
    const { stderr, exitCode } = await run(...flags, "--files", files, "--out", out, "Shout.").finally(() =>
      server.close(),
    );
    expect({ stderr, exitCode }).toEqual({ stderr: "", exitCode: 0 });
    expect(readFileSync(join(out, "b.txt"), "utf8")).toBe("HELLO\n");
    expect([existsSync(join(files, "a.txt")), existsSync(join(files, "b.txt"))]).toEqual([true, false]);
  });

  it("starts a new workspace, which will not evaluate on what it was evolved on", async () => {
    const next = join(scratchDir(), "next");
    expect(
      await lorimer(next, ["init", "--base", dir, "-m", "sim", "-p", dirname((splits.test[0] as Task).dir)]),
    ).toMatchObject({ exitCode: 0 });
    const opened = await openWorkspace(next);
    expect((await findHarness(opened, "base")).hash).toBe((await findHarness(workspace, "heavy")).hash);
    const used = [...splits.train, ...splits.validation].map(({ name }) => name);
    expect((await splitsOf(opened)).test.filter(({ name }) => used.includes(name))).toEqual([]);
  });

  it("replaces an earlier export, but never a folder or an edit of the user's", async () => {
    await exportRelease(workspace, "heavy", dir);
    expect(existsSync(join(dir, "node_modules"))).toBe(true);
    await expect(exportRelease(workspace, "heavy", workspace.dir)).rejects.toThrow(/not empty/);
    appendFileSync(join(dir, "modules/context/go.ts"), "// Mine.\n");
    await expect(exportRelease(workspace, "heavy", dir)).rejects.toThrow(/were edited/);
  });
});

it("makes a release the base of the next cycle, and keeps the old branches", async () => {
  const { repository } = workspace;
  const head = await repository.headOf("module/context");
  const { archived } = await promote(workspace, "heavy");
  expect(await repository.resolve(archived[0] ?? "")).toBe(head);
  expect((await findHarness(workspace)).hash).toBe((await findHarness(workspace, "heavy")).hash);
  expect((await readBranches(repository)).pieces).toEqual([]);
  expect((await promote(workspace, "heavy")).archived).toEqual([]);
  expect((await evaluated()).base.score.passRate).toBe(0);
});
