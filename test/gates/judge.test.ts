import { afterAll, describe, expect, test } from "vitest";
import { connectModel } from "../../adapters/model/connect.ts";
import { judge } from "../../gates/judge.ts";
import { witnessesOf } from "../../gates/witness.ts";
import { baselineHarness } from "../../kernel/harness/harness.ts";
import { StoppedError } from "../../kernel/support/errors.ts";
import { commandsModel, scriptedModel, starterTasks, testLab } from "../support/lab.ts";
import { startModelServer } from "../support/model-server.ts";
import { probe } from "./edits.ts";

const parent = baselineHarness();
const tasks = starterTasks({ perFamily: 1, families: ["count-level", "unique-tags", "change-setting"] });
const solver = commandsModel("echo first", "echo second");
const lab = testLab(solver);
const batch = await witnessesOf(lab, parent, tasks);
afterAll(() => lab.close());

/** The verdict of the first three gates. */
async function gate(edit, { batch: trials = batch, ...more } = {}) {
  const proposal = {
    module: "observation",
    author: "hand",
    title: "Try it",
    rationale: "It may help.",
    edit,
    tasksRead: [],
  };
  const hearing = {
    ...{ lab, tasks, validation: tasks, base: parent, isLast: false, bar: "search" },
    batch: typeof trials === "function" ? trials : () => trials,
    idOf: () => "edit",
    isShipped: () => false,
    ...more,
  };
  const [{ decision, gates, identical }] = (await judge(hearing, () => [proposal])).verdicts;
  return { passed: decision === "pending", verdicts: gates, identical };
}

describe("the live gate", () => {
  test.each([
    ["an edit that never fires", `return text === "never" ? "" : undefined;`, /never fires/],
    ["an edit that returns what it was given", "return text;", /never fires/],
    ["an endless loop", "while (text) {} return text;", /crashes.*endless loop/],
    ["a memory bomb", `const a = []; while (text) a.push("x".repeat(1e7)); return text;`, /crashes.*memory/],
  ])("stops %s without a model call", async (_, body, reason) => {
    const calls = solver.requests.length;
    const { passed, verdicts } = await gate(probe(body));
    expect(passed).toBe(false);
    expect(verdicts.at(-1)).toMatchObject({ gate: "live", reasons: [expect.stringMatching(reason)] });
    expect(solver.requests).toHaveLength(calls);
  });

  test("stops a crash that comes only after the fork, and withholds its message when blind", async () => {
    const edit = probe(`if (context.step > 1) throw new Error("saw " + text); return text + "!";`);
    expect((await gate(edit)).verdicts.at(-1).reasons[0]).toMatch(/live rollout, in probe.*saw second/s);
    expect((await gate(edit, { blind: true })).verdicts.at(-1).reasons).toEqual([
      "It crashes in a live rollout, in probe.",
    ]);
  });

  test("runs a second task live when the edit reaches only one", async () => {
    const { passed, verdicts } = await gate(
      probe(`return context.task.instruction.length === ${tasks[0].instruction.length} ? "!" : undefined;`),
    );
    expect(passed).toBe(true);
    expect(verdicts.at(-1).reasons[0]).toMatch(/fires in 1 of 3 trials, and ran live on 2 tasks/);
  });

  test("a removal fires where the removed mechanism did", async () => {
    expect(await gate({ "observation/exit-status.ts": null })).toMatchObject({ passed: true, identical: false });
  });

  test("an identical replay passes only if the code shrinks", async () => {
    const path = "observation/cap-output.ts";
    expect(await gate({ [path]: null })).toMatchObject({ passed: true, identical: true });
    expect(await gate({ [path]: parent.files[path].replace("10_000", "9000") })).toMatchObject({ passed: false });
  });

  test("one task is not enough", async () => {
    expect(await gate(probe(`return "!";`), { batch: batch.slice(0, 1) })).toMatchObject({ passed: false });
  });
});

describe("the review gate", () => {
  const edit = probe(`return text + "!";`);
  const unreached = () => Promise.reject(new Error("The live gate ran."));
  const reviewedBy = (helper) => gate(edit, { lab: testLab(solver, { helper }), batch: unreached });
  const saying = (args) => scriptedModel(() => ({ name: "verdict", args: { summary: "It adds a sign.", ...args } }));

  test("a model reads the diff, and its grounds are the reasons", async () => {
    const reviewer = saying({ verdict: "fail", problems: ["It holds an answer."] });
    expect((await reviewedBy(reviewer)).verdicts.at(-1)).toEqual({
      gate: "review",
      passed: false,
      reasons: ["It holds an answer."],
    });
    expect(reviewer.requests[0].messages[1].text).toContain(`+      return text + "!";`);
  });

  test("a pass leads on to the live gate", async () => {
    await expect(reviewedBy(saying({ verdict: "pass", problems: [] }))).rejects.toThrow("The live gate ran.");
  });

  test.each([
    ["prose", scriptedModel(() => "Looks good. PASS")],
    ["a verdict that does not parse", saying({ verdict: "fine" })],
    ["a pass that lists a problem", saying({ verdict: "pass", problems: ["It reads the tests."] })],
  ])("%s is no pass", async (_, reviewer) => {
    expect((await reviewedBy(reviewer)).verdicts.at(-1)).toMatchObject({ gate: "review", passed: false });
  });

  test("a reviewer that times out stops the run and judges nothing", async () => {
    const server = await startModelServer(() => ({ fault: "hang" }));
    const stopped = await reviewedBy(await connectModel({ ...server.settings, timeout_seconds: 0.2 })).catch(
      (error) => error,
    );
    await server.close();
    expect(stopped).toBeInstanceOf(StoppedError);
    expect(stopped.message).toMatch(/review gate has no verdict/);
  });

  test("rules alone serve only a simulated solver, and say so", async () => {
    const { verdicts } = await gate(
      probe(`return context.task.instruction.includes("count the red lines") ? "" : text;`),
    );
    expect(verdicts.at(-1)).toMatchObject({ gate: "review", passed: false });
    expect(verdicts.at(-1).reasons.join(" ")).toMatch(/wording.*rules alone/);
    const real = testLab(scriptedModel(() => "", { simulated: false }));
    await expect(gate(edit, { lab: real })).rejects.toThrow(/must review/);
  });
});
