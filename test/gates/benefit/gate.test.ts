import { describe, expect, it } from "vitest";
import { GROUNDS } from "../../../gates/benefit/describe.ts";
import { editPoolSchema, enter, keptHarness, newPool } from "../../../gates/benefit/pool.ts";
import { judge } from "../../../gates/judge.ts";
import { witnessesOf } from "../../../gates/witness.ts";
import { applyEdits, baselineHarness } from "../../../kernel/harness/harness.ts";
import type { Model } from "../../../kernel/model/model.ts";
import { idsIn } from "../../../measure/decide/pool.ts";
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
function solver() {
  return scriptedModel(({ messages }, turn) => {
    const seen = JSON.stringify(messages);
    const solves = !seen.includes("CONFUSION") && (seen.includes("is easy") || seen.includes("HINT"));
    const commands = ["echo start", seen.includes("is tricky") ? "false" : "true", `echo ${solves ? 42 : 0} > answer`];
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

/** Judges edits that have passed the first three gates. `earlier` is what this gave before. */
async function weigh(lab, edits, { rollouts = 48, earlier, ...more } = {}) {
  const { base: start = base, tasks: all = tasks } = more;
  const pool = earlier?.pool ?? newPool([], all);
  const passed = { author: "model", tasksRead: [], decision: "pending", gates: [], reasons: [] };
  const known = [...(earlier?.known ?? []), ...edits.map((edit) => ({ ...passed, ...edit }))];
  const hearing = {
    ...{ lab, tasks: all, validation: all, base: start, isLast: true, bar: "search" },
    earlier: { pool, verdicts: known },
    batch: () => witnessesOf(lab, keptHarness(pool, start), all),
    afterwards: { rollouts, concurrency: 4 },
    ...more,
  };
  const judgement = await judge(hearing, () => []);
  return { ...judgement, known, harness: keptHarness(judgement.pool, start) };
}

const linesOf = ({ gates }) => gates.at(-1).reasons;

describe("the benefit gate on real trials", () => {
  it("accepts a narrow gain, and says why", async () => {
    const { verdicts, harness } = await weigh(testLab(solver()), [hint]);
    expect(harness).toEqual(applyEdits(base, hint.edit));
    expect(verdicts).toMatchObject([{ decision: "accepted", evidence: { method: "whole", passRate: { mean: 0.5 } } }]);
    const lines = linesOf(verdicts[0]);
    expect(lines[1]).toMatch(/meets the bar of 95%/);
    expect(lines).toContain("reaches 4 of 8 trials, from step 3 on average");
    expect(lines).toContain("fixed tricky-1, tricky-3, tricky-5, tricky-7");
    expect(verdicts[0].reasons.join()).not.toMatch(/tricky|points/);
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
    const { verdicts, harness } = await weigh(testLab(model), [hint], { tasks: silent, rollouts: 80 });
    expect([harness, linesOf(verdicts[0])[0]]).toEqual([base, `undecided: ${GROUNDS.lopsided}`]);
    expect(linesOf(verdicts[0]).at(-1)).toMatch(/unscored \(\d+ with it, 0 without\)/);
  });

  it("estimates zero for an edit that fires only after errors and changes nothing that matters", async () => {
    const [verdict] = (await weigh(testLab(solver()), [remark], { rollouts: 30 })).verdicts;
    expect(verdict.decision).not.toBe("accepted");
    expect(verdict.evidence).toMatchObject({
      reach: { reached: 4 },
      passRate: { mean: 0 },
      flipped: { fixed: [], broken: [] },
    });
  });

  it("takes no evidence from a task that the edit's author read", async () => {
    const tasksRead = tasks.map(({ name }) => name).filter((name) => name.startsWith("tricky"));
    const { verdicts, harness, pool } = await weigh(testLab(solver()), [{ ...hint, tasksRead }], { rollouts: 24 });
    expect(harness).toEqual(base);
    expect(verdicts[0].evidence).toMatchObject({ passRate: { mean: 0 }, flipped: { fixed: [] } });
    expect(pool.pairs.filter(({ task, arms }) => tasksRead.includes(task) && arms.flat().length > 0)).toEqual([]);
  });

  it("keeps the removal of an idle mechanism as simpler, with no pair, unless it fired in training", async () => {
    const lab = testLab(solver());
    const removal = { id: "removal", edit: { "observation/idle.ts": null } };
    const more = { base: applyEdits(base, idle.edit), rollouts: 4 };
    expect((await weigh(lab, [removal], more)).verdicts).toMatchObject([{ decision: "undecided" }]);
    const { harness, pool, verdicts } = await weigh(lab, [{ ...removal, identical: true }], more);
    expect([harness, pool.pairs, linesOf(verdicts[0])[0]]).toEqual([base, [], `accepted: ${GROUNDS.simpler}`]);
  });

  it("measures code as the live gate does: in words and signs, not in characters", async () => {
    const [[path, source]] = Object.entries(idle.edit);
    const lab = testLab(solver());
    const groundFor = async (changed) => {
      const more = { base: applyEdits(base, idle.edit), tasks: tasks.slice(0, 2), rollouts: 0 };
      return linesOf(
        (await weigh(lab, [{ id: "tidy", edit: { [path]: changed }, identical: true }], more)).verdicts[0],
      )[0];
    };
    expect(await groundFor(source.replace("99", "9"))).toBe(`undecided: ${GROUNDS.unproven}`);
    expect(await groundFor(source.replace('text + "Never."', "text".padEnd(40)))).toBe(`accepted: ${GROUNDS.simpler}`);
  });

  it("does not take both of two removals that are harmless only alone", async () => {
    const twins = ["one", "two"].map((id) => appending(id, "HINT", 'exitCode && !text.includes("HINT")'));
    const removals = ["one", "two"].map((id) => ({ id, edit: { [`observation/${id}.ts`]: null }, identical: true }));
    const more = { base: applyEdits(base, ...twins), rollouts: 8 };
    const { harness, verdicts } = await weigh(testLab(solver()), removals, more);
    expect(harness).toEqual(applyEdits(base, twins[1]));
    expect(verdicts[1].evidence.passRate.mean).toBe(-0.5);
  });

  it("tells a gain from a loss in one pool, the same whatever order the trials finish in", async () => {
    const jittery = (model): Model => ({
      ...model,
      complete: (request) => new Promise((done) => setTimeout(() => done(model.complete(request)), Math.random() * 4)),
    });
    const wide = { id: "wide", edit: appending("wide", "HINT", "true") };
    const [one, other] = await Promise.all(
      [solver(), jittery(solver())].map((model) => weigh(testLab(model), [wide, confusion], { rollouts: 64 })),
    );
    expect(Object.fromEntries(one.verdicts.map(({ id, decision }) => [id, decision]))).toEqual({
      wide: "accepted",
      confusion: "rejected",
    });
    expect(one.verdicts.map(({ evidence }) => evidence.method)).toEqual(["multiplexed", "multiplexed"]);
    expect(other.verdicts).toEqual(one.verdicts);
  });

  it("leaves pairs open at a cap, and goes on from the stored pool without paying twice", async () => {
    const [model, dir] = [solver(), scratchDir()];
    const stopped = await weigh(testLab(model, { dir, caps: { rollouts: tasks.length + 1 } }), [hint]);
    expect(stopped).toMatchObject({ isCutShort: true, verdicts: [{ decision: "undecided" }], harness: base });
    expect(idsIn(stopped.pool, "waiting")).toEqual(["hint"]);
    expect(stopped.pool.pairs.some(({ results }) => !results)).toBe(true);

    const earlier = { ...stopped, pool: editPoolSchema.parse(JSON.parse(JSON.stringify(stopped.pool))) };
    const lab = testLab(model, { dir });
    const finished = await weigh(lab, [], { earlier, rollouts: 8 });
    expect(finished).toMatchObject({ isCutShort: false, verdicts: [{ decision: "accepted" }] });
    expect(finished.pool.pairs.every(({ results }) => results)).toBe(true);
    const calls = 5;
    const rollouts = tasks.length + 2 * finished.pool.pairs.length;
    expect([lab.budget.spent.rollouts, model.requests.length]).toEqual([rollouts, calls * rollouts]);
    expect(await weigh(testLab(model, { dir }), [], { earlier, rollouts: 8 })).toEqual(finished);
    expect(model.requests).toHaveLength(calls * rollouts);
  });

  it("judges an edit of a kept mechanism with that mechanism in both arms", async () => {
    const lab = testLab(solver());
    // Repeats on one task count for less, so a rejection takes more tasks than the other tests have.
    const more = { tasks: tasksOf(Array(8).fill(["easy", "tricky"]).flat()), rollouts: 64 };
    const earlier = await weigh(lab, [hint], { ...more, trusted: "hint" });
    const undo = { id: "undo", edit: { "observation/hint.ts": null } };
    expect(await weigh(lab, [undo], { ...more, earlier })).toMatchObject({
      harness: applyEdits(base, hint.edit),
      verdicts: [{ decision: "rejected", evidence: { reach: { reached: 8 } } }],
    });
  });
});

it("an edit that enters the pool needs the kept edits that it builds on, and excludes its rivals", async () => {
  const pool = newPool([], tasks);
  const add = (id, edit) => enter(pool, base, { id, edit, author: "model", tasksRead: [], reach: {} });
  const freeing = { "observation/exit-status.ts": null };
  const inContext = (id) => inserting("context", id, "hooks: { taskStart: (prompt) => prompt }");
  for (const [id, edit] of Object.entries({ hint: hint.edit, remark: remark.edit, freeing }))
    (await add(id, edit)).state = "kept";
  (await add("given up", appending("idle", "Once."))).state = "closed";
  await add("louder", appending("hint", "HINT!"));
  // No two mechanisms may share an id.
  await add("heir", inContext("exit-status"));
  await add("idle", idle.edit);
  await add("rewrite", appending("idle", "Seldom."));
  await add("namesake", inContext("idle"));
  expect(pool.entries.slice(4)).toMatchObject([
    { id: "louder", needs: ["hint"], excludes: [] },
    { id: "heir", needs: ["freeing"], excludes: [] },
    { id: "idle", needs: [], excludes: ["rewrite", "namesake"] },
    { id: "rewrite", needs: [], excludes: ["idle", "namesake"] },
    { id: "namesake", needs: [], excludes: ["idle", "rewrite"] },
  ]);
});
