import { expect, test } from "vitest";
import { hashingEmbedder } from "../../adapters/embedding/hashing.ts";
import { baselineHarness } from "../../kernel/harness/harness.ts";
import type { Model } from "../../kernel/model/model.ts";
import { searchOf } from "../../mining/lookup/lookup.ts";
import { mine } from "../../mining/mine.ts";
import type { Store } from "../../mining/store/store.ts";
import { scriptedModel } from "../support/lab.ts";
import { CLEAN, RUT, run, said, storeWith } from "./fixtures.ts";

const citation = { rollout: "failure", step: 3, quote: "No rule  to make" };
const claim = {
  hook: "stepEnd",
  symptom: "rut",
  basis: "observed",
  summary: "No nudge.",
  advice: "Nudge.",
  citations: [citation],
};
const reporting = (...findings: object[]) => scriptedModel(() => ({ name: "report", args: { findings } }));
const pairs = (...tasks: string[]) =>
  tasks.flatMap((task) => [
    { task, reward: 1, steps: CLEAN },
    { task, reward: 0, steps: [...RUT, run(`echo ${task}-words`)] },
  ]);

async function diagnosed(store: Store, model: Model, trials = store.list(), maxCases = 9) {
  const similarTrials = searchOf(store, { grain: "trials", trials, embedder: hashingEmbedder(64) });
  const { findings } = await mine(store, {
    trials,
    harness: baselineHarness(),
    diagnoser: { model, maxCases, similarTrials },
  });
  return findings.filter(({ source }) => source === "model");
}

test("findings about one function are clustered across tasks, and predictions stay apart and last", async () => {
  const findings = await diagnosed(
    await storeWith(pairs("a", "b")),
    reporting({ ...claim, basis: "predicted" }, { ...claim, mechanism: "made-up" }),
  );
  expect(findings).toMatchObject([
    {
      module: "loop",
      basis: "observed",
      mechanism: undefined,
      tasks: ["a", "b"],
      citations: [{ trial: "a__1", step: 3 }, { trial: "b__3" }],
    },
    { basis: "predicted" },
  ]);
});

test.each([
  ["words that are not in the step", [citation, { ...citation, quote: "Permission denied" }]],
  ["the wrong step", [{ ...citation, step: 2 }]],
  ["a step that does not exist", [{ ...citation, step: 99 }]],
  ["no words", [{ ...citation, quote: " " }]],
  ["only the success", [{ rollout: "success", step: 4, quote: "python3 main.py" }]],
])("a finding that cites %s is void", async (_, citations) => {
  expect(await diagnosed(await storeWith(pairs("a")), reporting({ ...claim, citations }))).toEqual([]);
});

test("the digest is bounded, and any step can be read in full", async () => {
  const long = Array.from({ length: 300 }, (_, index) =>
    run(`step ${index}`, `${"x".repeat(4000)} needle-${index} ${"x".repeat(4000)}`),
  );
  const store = await storeWith([1, 0].map((reward) => ({ task: "a", reward, steps: long })));
  const model = scriptedModel((_, turn) =>
    turn === 0
      ? { name: "read_step", args: { rollout: "failure", step: 152 } }
      : { name: "report", args: { findings: [] } },
  );
  await diagnosed(store, model);
  const [first, second] = model.requests.map(({ messages }) => messages.map(({ text }) => text).join());
  expect(first?.length).toBeLessThan(30_000);
  expect(first).not.toContain("needle-150");
  expect(second).toContain("needle-150");
});

test("diagnoses are kept across batches, unless they saw a task that is now hidden", async () => {
  const [store, model] = [await storeWith(pairs("a", "b", "c")), reporting(claim)];
  expect((await diagnosed(store, model))[0]?.tasks).toEqual(["a", "b", "c"]);
  expect(model.requests[0]?.messages[1]?.text).toMatch(/Similar failures on other tasks[\s\S]*No rule to make/);
  expect((await diagnosed(store, model, store.list(), 0))[0]?.tasks).toEqual(["a", "b", "c"]);
  expect(model.requests).toHaveLength(3);
  expect(
    await diagnosed(
      store,
      model,
      store.list().filter(({ task }) => task !== "c"),
      0,
    ),
  ).toEqual([]);
});

test("the model is shown what the harness said between two replies, and can cite it", async () => {
  const steps = [run("echo x >> list"), said("user", "Nothing ran. Call a tool."), run("echo x >> list")];
  const model = reporting({ ...claim, citations: [{ rollout: "failure", step: 3, quote: "Nothing ran. Call" }] });
  const findings = await diagnosed(await storeWith([{ task: "a", reward: 0, steps }]), model);
  expect(model.requests[0].messages[1].text).toContain("step 3\nThe harness said: Nothing ran. Call a tool.");
  expect(findings).toHaveLength(1);
});
