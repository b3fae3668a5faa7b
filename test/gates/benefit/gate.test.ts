import { describe, expect, it } from "vitest";
import { coarseVerdict, describeDecision } from "../../../gates/benefit/describe.ts";
import { weighEdits } from "../../../gates/benefit/gate.ts";
import { newPool } from "../../../gates/benefit/pool.ts";
import { applyEdits, baselineHarness } from "../../../kernel/harness/harness.ts";
import type { Model } from "../../../kernel/model/model.ts";
import { BudgetError } from "../../../measure/budget.ts";
import { poolSchema } from "../../../measure/rule/pool.ts";
import { taskOf } from "../../kernel/task/fixture.ts";
import { scratchDir, scriptedModel, testLab } from "../../support/lab.ts";
import { inserting } from "../../support/mechanisms.ts";

const base = baselineHarness();
const tasksOf = (kinds: string[]) =>
  kinds.map((kind, index) => ({
    ...taskOf({ "instruction.md": `Job ${index} is ${kind}.\n` }),
    name: `${kind}-${index}`,
    family: `f${index}`,
  }));
const tasks = tasksOf(["easy", "tricky", "easy", "tricky", "hard", "tricky", "easy", "tricky"]);

/** Its second command fails on a tricky task, and then only a hint saves it. It never solves a hard one. */
function solver(first = "echo start") {
  return scriptedModel(({ messages }, turn) => {
    const seen = JSON.stringify(messages);
    const solves = !seen.includes("CONFUSION") && (seen.includes("is easy") || seen.includes("HINT"));
    const commands = [first, seen.includes("is tricky") ? "false" : "true", `echo ${solves ? 42 : 0} > answer`];
    return turn < 3 ? { name: "bash", args: { command: commands[turn] } } : { name: "task_complete", args: {} };
  });
}

const appending = (id, text, when = "exitCode") =>
  inserting(
    "observation",
    id,
    `hooks: { afterTool: ({ text, exitCode }) => (${when} ? text + "${text}" : undefined) }`,
  );
const hint = { id: "hint", edit: appending("hint", "HINT") };
const remark = { id: "remark", edit: appending("remark", "Oh.") };
const confusion = { id: "confusion", edit: appending("confusion", "CONFUSION", "true") };
const idle = { id: "idle", edit: appending("idle", "Never.", "exitCode === 99") };

const weigh = (lab, proposed, more = {}, state = newPool()) =>
  weighEdits(state, { lab, tasks, base, proposed, allowance: 80, last: true, ...more });

describe("the benefit gate on real trials", () => {
  it("accepts a narrow gain by forks, and says why", async () => {
    const { decisions, harness } = await weigh(testLab(solver()), [hint]);
    expect(harness).toEqual(applyEdits(base, hint.edit));
    expect(decisions).toMatchObject([
      { verdict: "accepted", evidence: { method: "forks", fellBack: 0, passRate: { mean: 0.5 } } },
    ]);
    const lines = describeDecision(decisions[0]);
    expect(lines).toContain("reaches 4 of 8 trials, from step 3 on average");
    expect(lines).toContain("fixed tricky-1, tricky-3, tricky-5, tricky-7");
    expect(coarseVerdict(decisions[0])).not.toMatch(/tricky|points/);
  });

  it("gives no verdict on an edit whose failures go unscored, and counts them by arm", async () => {
    const checks =
      "#!/bin/bash\n[ -e answer ] || exit 1\n[ $(cat answer) = 42 ]; echo $((1 - $?)) > /logs/verifier/reward.txt";
    const files = { "tests/test.sh": checks, "solution/solve.sh": undefined };
    const silent = Array.from({ length: 16 }, (_, index) => {
      return {
        ...taskOf({ ...files, "instruction.md": `Job ${Number(index % 4 === 1)}.` }),
        name: `t${index}`,
        family: `f${index}`,
      };
    });
    // The edit wins every scored pair. Where it loses it leaves no answer, like an untouched sandbox.
    const model = scriptedModel(({ messages }, turn) => {
      const seen = JSON.stringify(messages);
      const hinted = seen.includes("Job 0") ? "echo 42 > answer" : "true";
      const command = ["false", seen.includes("HINT") ? hinted : `echo ${seen.includes("Job 0") ? 0 : 42} > answer`][
        turn
      ];
      return command ? { name: "bash", args: { command } } : { name: "task_complete", args: {} };
    });
    const { decisions, harness } = await weigh(testLab(model), [hint], { tasks: silent });
    expect([harness, decisions[0].verdict, decisions[0].reason]).toEqual([base, "undecided", "lopsided"]);
    expect(describeDecision(decisions[0]).at(-1)).toMatch(/unscored \(\d+ with it, 0 without\)/);
  });

  it("estimates zero for an edit that fires only after errors and changes nothing that matters", async () => {
    const [decision] = (await weigh(testLab(solver()), [remark], { allowance: 30 })).decisions;
    expect(decision.verdict).not.toBe("accepted");
    expect(decision.evidence).toMatchObject({
      reach: { reached: 4 },
      passRate: { mean: 0 },
      flipped: { fixed: [], broken: [] },
    });
  });

  it("pays nothing for an edit that reaches no trial, and keeps its removal as simpler", async () => {
    const model = solver();
    const lab = testLab(model);
    const first = await weigh(lab, [idle]);
    expect(first).toMatchObject({ spent: tasks.length, decisions: [{ verdict: "undecided", reason: "unreached" }] });
    const calls = model.requests.length;
    await weigh(lab, [{ ...idle, id: "again" }], {}, first.pool);
    expect(model.requests.length).toBe(calls);

    const removal = { id: "removal", edit: { "observation/idle.ts": null } };
    const firesElsewhere = await weigh(lab, [removal], { base: applyEdits(base, idle.edit) });
    expect(firesElsewhere.decisions).toMatchObject([{ verdict: "undecided" }]);
    const second = await weigh(lab, [{ ...removal, identical: true }], { base: applyEdits(base, idle.edit) });
    expect(second).toMatchObject({ harness: base, decisions: [{ reason: "simpler", evidence: { pairs: 0 } }] });
  });

  it("measures code as the live gate does: in words and signs, not in characters", async () => {
    const [[path, source]] = Object.entries(idle.edit);
    const reasonFor = async (changed) => {
      const proposed = [{ id: "tidy", edit: { [path]: changed }, identical: true }];
      const more = { base: applyEdits(base, idle.edit), tasks: tasks.slice(0, 2) };
      return (await weigh(testLab(solver()), proposed, more)).decisions[0].reason;
    };
    expect(await reasonFor(source.replace("99", "9"))).toBe("unreached");
    expect(await reasonFor(source.replace('text + "Never."', "text".padEnd(40)))).toBe("simpler");
  });

  it("does not take both of two removals that are harmless only alone", async () => {
    const twins = ["one", "two"].map((id) => appending(id, "HINT", 'exitCode && !text.includes("HINT")'));
    const removals = ["one", "two"].map((id) => ({ id, edit: { [`observation/${id}.ts`]: null }, identical: true }));
    const { harness } = await weigh(testLab(solver()), removals, { base: applyEdits(base, ...twins), allowance: 20 });
    expect(harness).toEqual(applyEdits(base, twins[1]));
  });

  it("compares by whole rollouts where the sandbox cannot be rebuilt", async () => {
    const [decision] = (
      await weigh(testLab(solver("touch $(seq 1 40 | while read n; do echo $((RANDOM % 2))-$n; done)")), [hint])
    ).decisions;
    expect(decision).toMatchObject({ verdict: "accepted", evidence: { fellBack: 1 } });
  });

  it("tells a gain from a loss in one pool, the same whatever order the trials finish in", async () => {
    const jittery = (model): Model => ({
      ...model,
      complete: (request) => new Promise((done) => setTimeout(() => done(model.complete(request)), Math.random() * 4)),
    });
    const wide = { id: "wide", edit: appending("wide", "HINT", "true") };
    const [one, other] = await Promise.all(
      [solver(), jittery(solver())].map((model) => weigh(testLab(model), [wide, confusion], { allowance: 120 })),
    );
    expect(Object.fromEntries(one.decisions.map(({ id, verdict }) => [id, verdict]))).toEqual({
      wide: "accepted",
      confusion: "rejected",
    });
    expect(one.decisions.map(({ evidence }) => evidence.method)).toEqual(["multiplexed", "multiplexed"]);
    expect(other.decisions).toEqual(one.decisions);
  });

  it("resumes for free from a stored state, and settles without paying when the budget is gone", async () => {
    const [model, dir] = [solver(), scratchDir()];
    const stopped = await weigh(testLab(model, { dir, caps: { rollouts: 12 } }), [hint]);
    expect(stopped).toMatchObject({ stopped: expect.any(BudgetError), pending: ["hint"], harness: base });
    const calls = model.requests.length;
    const stored = poolSchema.parse(JSON.parse(JSON.stringify(stopped.pool)));
    const settled = await weigh(testLab(model, { dir }), [], { allowance: 0 }, stored);
    expect(settled).toMatchObject({ decisions: [{ verdict: "undecided" }], pending: [] });
    expect(model.requests.length).toBe(calls);

    const finished = await weigh(testLab(model, { dir }), [hint]);
    const paid = model.requests.length;
    expect(await weigh(testLab(model, { dir }), [hint])).toEqual(finished);
    expect(model.requests.length).toBe(paid);
  });

  it("judges an edit of a kept mechanism on renewed trials, and keeps that mechanism if the tasks change", async () => {
    const lab = testLab(solver());
    const first = await weigh(lab, [hint]);
    const undo = { id: "undo", edit: { "observation/hint.ts": null } };
    const second = await weigh(lab, [undo], { allowance: 40 }, first.pool);
    expect(second).toMatchObject({
      harness: first.harness,
      decisions: [{ verdict: "rejected", evidence: { reach: { reached: 4 } } }],
    });
    const third = await weigh(lab, [idle], { tasks: tasks.slice(0, 3) }, second.pool);
    expect(third).toMatchObject({ harness: first.harness, decisions: [{ evidence: { reach: { trials: 3 } } }] });
  });
});
