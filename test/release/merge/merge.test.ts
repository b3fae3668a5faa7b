import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { describeMerge } from "../../../cli/terminal/outcomes.ts";
import { StoppedError } from "../../../kernel/support/errors.ts";
import { readTrials } from "../../../kernel/trial/read.ts";
import { evaluate } from "../../../release/eval/evaluate.ts";
import { exportRelease } from "../../../release/export/export.ts";
import { mergeBranches } from "../../../release/merge/merge.ts";
import { promote } from "../../../release/promote.ts";
import { headlineOf } from "../../../report/data/headline.ts";
import { gatherReport } from "../../../report/data/report.ts";
import { readLog } from "../../../workspace/log.ts";
import { findHarness, type Workspace } from "../../../workspace/workspace.ts";
import { logEdit } from "../../report/fixture.ts";
import { baselineWith, inserting } from "../../support/mechanisms.ts";
import { startModelServer } from "../../support/model-server.ts";
import { inGuide, inPrompt, inSetting, planted, quitter } from "./planted.ts";

const merge = (workspace: Workspace, allowance?: number) =>
  inSetting(workspace, (setting) => mergeBranches(setting, { allowance }));
const pathsOf = async (workspace: Workspace, name: string) => Object.keys((await findHarness(workspace, name)).files);

describe("merging planted branches with sim", () => {
  it("does not release both of two edits that help alone and hurt together", async () => {
    const base = quitter('system.includes("[a]") !== system.includes("[b]")');
    const workspace = await planted(base, [inPrompt("a", '"[a]"'), inGuide("b", '"[b]"')]);
    const { interactions, releases } = await merge(workspace, 72);
    expect(interactions[0]?.passRate.mean).toBeLessThan(-0.5);
    expect(releases.map(({ name }) => name)).toEqual(["lite", "medium", "heavy"]);
    for (const { name } of releases) {
      const paths = await pathsOf(workspace, name);
      expect(paths.filter((path) => path === "context/a.ts" || path === "tools/b.ts")).toHaveLength(1);
    }
  });

  it("makes duplicates one, prunes a useless edit and keeps the one that helps", async () => {
    const twin = (id: string, name: string) =>
      inserting("observation", id, `hooks: { afterTool: (${name}) => ${name}.text + " " }`);
    const idle = inserting(
      "context",
      "idle",
      'hooks: { stepStart: ({ step }) => (step > 999 ? "Hurry." : undefined) }',
    );
    const edits = [inPrompt("go", '"[go]"'), idle];
    const workspace = await planted(baselineWith(quitter('system.includes("[go]")').files, twin("pad", "seen")), edits);
    await workspace.repository.commit("module/context", twin("pad-too", "shown"), "Plant a copy");
    const { dropped, integration } = await merge(workspace, 90);
    const paths = await pathsOf(workspace, "heavy");
    expect(paths).toContain("context/go.ts");
    expect(paths.filter((path) => path.includes("/pad"))).toEqual(["observation/pad.ts"]);
    expect(integration).toContainEqual(
      expect.objectContaining({ title: expect.stringContaining("a duplicate of"), accepted: true }),
    );
    expect(dropped.flatMap((piece) => piece.paths).sort()).toEqual(["context/idle.ts"]);
    expect(paths).not.toContain("context/idle.ts");
  });

  it("tags the cost plan's cheap harness lite and a strong one heavy", async () => {
    // At the cost plan's price, some 40 points are worth about 20 times the cost. This takes over 100 times.
    const ponder =
      'for (let turn = 0; turn < 30; turn++) await ask("Think. ".repeat(3000)); return { ...prompt, system: prompt.system + "[all]" };';
    const base = quitter(
      'system.includes("[all]") || (system.includes("[some]") && (messages.length > 3 || Math.random() < 0.35))',
    );
    const workspace = await planted(base, [
      inserting("context", "strong", `order: 9, hooks: { async taskStart(prompt, { ask }) { ${ponder} } }`),
    ]);
    await workspace.repository.commit("plan/cost", inGuide("cheap", '"[some]"'), "Plant");
    await merge(workspace, 90);
    expect(await pathsOf(workspace, "lite")).toContain("tools/cheap.ts");
    expect(await pathsOf(workspace, "lite")).not.toContain("context/strong.ts");
    expect(await pathsOf(workspace, "heavy")).toContain("context/strong.ts");
  });

  it("releases nothing when nothing beats the base", async () => {
    const workspace = await planted(quitter('!system.includes("[bad]")'), [inPrompt("bad", '"[bad]"')]);
    const { releases, effects } = await merge(workspace, 30);
    expect(effects[0]?.passRate.mean).toBeLessThan(0);
    expect(releases).toEqual([]);
    expect((await workspace.repository.git().tags()).all).toEqual([]);
  });

  it("skips the design and the epoch when they could inform nothing", async () => {
    const workspace = await planted(quitter('system.includes("[go]")'), [inPrompt("go", '"[go]"')]);
    const event = await inSetting(workspace, (setting) => {
      const { train, validation } = setting.splits;
      const splits = { ...setting.splits, train: train.slice(0, 2), validation: [...validation, ...train.slice(2)] };
      return mergeBranches({ ...setting, splits }, { allowance: 30 });
    });
    expect(event).toMatchObject({ design: { blocks: 0 }, effects: [], finalists: [{ score: { trials: 15 } }] });
    expect([event.spent.rollouts, event.releases.length]).toEqual([30, 3]);
  });

  it("merges a plan's branch alone, stops one at the static gate, and leaves none after a promotion", async () => {
    const workspace = await planted(quitter('system.includes("[go]")'), []);
    const { repository } = workspace;
    await repository.commit("plan/performance", inPrompt("go", '"[go]"'), "Plant");
    await repository.commit("plan/cost", inPrompt("broken", "nowhere"), "Plant");
    const { releases, conflicts } = await merge(workspace, 30);
    expect(releases.map(({ plan }) => plan)).toEqual(Array(3).fill("performance"));
    expect(conflicts).toMatchObject([{ resolution: expect.stringContaining("stopped the cost plan's") }]);
    await promote(workspace, "heavy");
    expect(await repository.git().raw("branch", "--list", "plan/*")).toBe("");
  });

  it("leaves out a plan's branch that would undo a change to the base", async () => {
    const workspace = await planted(baselineWith(), []);
    await workspace.repository.commit("plan/cost", inPrompt("go", '"[go]"'), "Plant");
    await workspace.repository.commit("main", inGuide("mine", '"[mine]"'), "Plant");
    await expect(merge(workspace)).rejects.toThrow(/plan\/cost: left out/);
  });

  it("leaves eval its share, never touches the sealed split, and repeats itself for free", async () => {
    const workspace = await planted(quitter('system.includes("[go]")'), [inPrompt("go", '"[go]"')], {
      budget: { max_rollouts: 58 },
    });
    const first = await merge(workspace);
    expect(first.finalists).not.toEqual([]);
    const sealed = await inSetting(workspace, async ({ splits }) => splits.test.map(({ name }) => name));
    expect(first.spent.rollouts + 6 * sealed.length).toBeLessThanOrEqual(58);
    expect(
      readTrials(workspace.trialsDir, workspace.config.reward).filter(({ task }) => sealed.includes(task)),
    ).toEqual([]);
    expect(await merge(workspace)).toEqual(JSON.parse(JSON.stringify(first)));

    // As if it had been killed just before it logged anything.
    rmSync(join(workspace.stateDir, "log.jsonl"));
    const resumed = await merge(workspace);
    expect(resumed.spent).toEqual(first.spent);
    expect(resumed.finalists).toEqual(first.finalists);
    expect(readLog(workspace).filter(({ type }) => type === "merge")).toHaveLength(1);
  });

  it("with no share releases what was accepted, unmeasured, and measures it once the cap is raised", async () => {
    const budget = { max_rollouts: 10 };
    const workspace = await planted(quitter('system.includes("[go]")'), [inPrompt("go", '"[go]"')], { budget });
    await workspace.repository.commit("plan/cost", inGuide("cheap", '"[go]"'), "Plant");
    await logEdit(workspace, "context-1", "accepted", "Go", inPrompt("go", '"[go]"'));
    await expect(merge(workspace, 30)).rejects.toThrow(StoppedError);
    const first = await merge(workspace);
    expect(first).toMatchObject({ unmeasured: true, finalists: [], spent: { rollouts: 0 } });
    expect(first.releases.map(({ modules }) => modules.join())).toEqual(["tools", "context", "context"]);
    expect(describeMerge(first).join()).toContain("Unmeasured");
    expect(headlineOf(await gatherReport(workspace)).detail).toContain("Unmeasured");

    const { attempts, change, transfer } = await inSetting(workspace, (setting) => evaluate(setting));
    expect([attempts, transfer]).toEqual([1, { expected: 0.2, share: change.passRate.mean / 0.2 }]);
    const { path } = await exportRelease(workspace);
    expect(readFileSync(join(path, "README.md"), "utf8")).toMatch(
      /On these tasks.*On new tasks.*estimates of its edits.*Unmeasured/s,
    );
    expect((await merge(workspace)).releases).toMatchObject(first.releases.map(({ tag }) => ({ tag })));

    workspace.config.budget.max_rollouts = 64;
    expect(await merge(workspace)).toMatchObject({ unmeasured: undefined, finalists: { length: 2 } });
  });

  it("gates a model's edit across modules, and shows the model no validation or test task", async () => {
    const [[path, source]] = Object.entries(inGuide("moved", '"[go]"')) as [[string, string]];
    const server = await startModelServer((request) => {
      const text = JSON.stringify(request);
      if (text.includes("Where two mechanisms do one job")) {
        const submit = { name: "submit", args: { title: "Move the marker", rationale: "Tools own the guide." } };
        return {
          calls: [
            { name: "remove", args: { path: "context/go.ts" } },
            { name: "write", args: { path, source } },
            submit,
          ],
        };
      }
      if (text.includes("You tidy the harness")) return { calls: [{ name: "give_up", args: { reason: "Nothing." } }] };
      return "I have no verdict.";
    });
    try {
      const workspace = await planted(quitter('system.includes("[go]")'), [inPrompt("go", '"[go]"')], {
        proposer: server.settings,
        budget: { max_rollouts: 99 },
      });
      const { integration } = await merge(workspace, 30);
      expect(integration).toEqual([expect.objectContaining({ title: "Move the marker", accepted: false })]);
      const event = readLog(workspace).find((event) => event.type === "edit" && event.proposer === "model");
      expect(event).toMatchObject({
        module: "integration",
        gates: [
          { gate: "static", passed: true },
          { gate: "review", passed: false },
        ],
      });
      expect(await pathsOf(workspace, "heavy")).toContain("context/go.ts");
      const { validation, test } = await inSetting(workspace, async ({ splits }) => splits);
      for (const { name } of [...validation, ...test]) expect(JSON.stringify(server.requests)).not.toContain(name);
    } finally {
      await server.close();
    }
  });
});
