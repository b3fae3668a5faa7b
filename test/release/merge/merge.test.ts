import { rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { StoppedError } from "../../../kernel/support/errors.ts";
import { readTrials } from "../../../kernel/trial/read.ts";
import { mergeBranches } from "../../../release/merge/merge.ts";
import { readLog } from "../../../workspace/log.ts";
import { findHarness, type Workspace } from "../../../workspace/workspace.ts";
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

  it("tags a cheap harness lite and a strong one heavy", async () => {
    const ponder = 'await ask("Think. ".repeat(3000)); return { ...prompt, system: prompt.system + "[all]" };';
    const base = quitter(
      'system.includes("[all]") || (system.includes("[some]") && (messages.length > 3 || Math.random() < 0.35))',
    );
    const workspace = await planted(base, [
      inGuide("cheap", '"[some]"'),
      inserting("context", "strong", `order: 9, hooks: { async taskStart(prompt, { ask }) { ${ponder} } }`),
    ]);
    await merge(workspace, 120);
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

  it("measures further before it gives up, and still leaves eval a third of the budget", async () => {
    const settings = { budget: { max_rollouts: 60 } };
    const workspace = await planted(quitter('!system.includes("[bad]")'), [inPrompt("bad", '"[bad]"')], settings);
    const { releases, spent } = await merge(workspace);
    expect(releases).toEqual([]);
    expect(spent.rollouts).toBeGreaterThan(30);
    expect(spent.rollouts).toBeLessThanOrEqual(40);
  });

  it("stays within half of the budget, never touches the sealed split, and repeats itself for free", async () => {
    const workspace = await planted(quitter('system.includes("[go]")'), [inPrompt("go", '"[go]"')], {
      budget: { max_rollouts: 64 },
    });
    const first = await merge(workspace);
    expect(first.spent.rollouts).toBeLessThanOrEqual(32);
    const sealed = await inSetting(workspace, async ({ splits }) => splits.test.map(({ name }) => name));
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

  it("stops before spending when the budget cannot cover a merge and an eval", async () => {
    const workspace = await planted(baselineWith(), [inPrompt("go", '"[go]"')], { budget: { max_rollouts: 20 } });
    await expect(merge(workspace)).rejects.toThrow(StoppedError);
    expect(readTrials(workspace.trialsDir, workspace.config.reward)).toEqual([]);
  });

  it("asks for no more than the smallest merge and one look at the sealed tasks", async () => {
    const workspace = await planted(baselineWith(), [inPrompt("go", '"[go]"')], { budget: { max_rollouts: 20 } });
    const sealed = await inSetting(workspace, async ({ splits }) => splits.test.length);
    expect(sealed).toBeLessThan(15);
    await expect(merge(workspace)).rejects.toThrow(`merge and eval need ${30 + 2 * sealed}.`);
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
