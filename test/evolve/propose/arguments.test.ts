import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { studyAid } from "../../../evolve/experiment/aid.ts";
import { openPurse } from "../../../evolve/experiment/purse.ts";
import { Study } from "../../../evolve/experiment/study.ts";
import { openDraft } from "../../../evolve/propose/draft.ts";
import { modelProposer } from "../../../evolve/propose/model.ts";
import { applyEdits, baselineHarness } from "../../../kernel/harness/harness.ts";
import { opaqueId } from "../../../mining/blind.ts";
import { simModel } from "../../../sim/solver/model.ts";
import { Repository } from "../../../workspace/repository.ts";
import { scratchDir, scriptedModel, starterTasks, testLab } from "../../support/lab.ts";

const parent = baselineHarness();
const module = "observation";

test("whatever a proposer passes to its tools, it gets text back and stays in its module and its purse", async () => {
  const tasks = starterTasks({ perFamily: 1, families: ["upper-case", "count-level"] });
  const lab = testLab(simModel(tasks));
  const trials = await Promise.all(tasks.map((task) => lab.trial(parent, task, "1")));
  const purse = openPurse(join(scratchDir(), "purse.jsonl"), "1", 4);
  const round = { module, round: 1, kept: [], findings: [], blind: false, earlier: [] };
  const study = new Study({ ...round, lab, parent, tasks, trials, purse });

  const odd = fc.constantFrom("", "__proto__", "constructor", "\0", "\ud800", "$&", "{{brief}}", "x".repeat(5000));
  const mostly = (...likely) => fc.oneof({ arbitrary: fc.constantFrom(...likely), weight: 6 }, odd, fc.jsonValue());
  const paths = [
    "observation/cap-output.ts",
    "observation/a.ts",
    "observation/../loop/a.ts",
    "loop/ask-again.ts",
    "/a.ts",
  ];
  const [text, number, ids] = [
    mostly("a", "bytes", "echo '"),
    mostly(1, 2, 3, 0, -1, 2.5, 1e9),
    mostly([opaqueId("task", tasks[0].name)], [], ["x"]),
  ];
  const args = fc.record({
    ...Object.fromEntries(
      ["source", "old", "new", "command", "text", "why", "lesson", "observation", "task"].map((key) => [key, text]),
    ),
    ...Object.fromEntries(["step", "from", "count", "page", "finding"].map((key) => [key, number])),
    ...Object.fromEntries(["targets", "tasks", "evidence"].map((key) => [key, ids])),
    path: mostly(...paths),
    trial: mostly(...trials.map(({ name }) => opaqueId("trial", name))),
    symptom: mostly("other"),
    expects: mostly("gone"),
  });
  const calls = fc.sample(fc.tuple(fc.nat(), fc.oneof({ arbitrary: args, weight: 9 }, fc.jsonValue())), {
    seed: 1,
    numRuns: 2400,
  });
  const model = scriptedModel(({ tools }) => {
    const [pick, value] = calls.pop();
    return { name: tools[pick % tools.length].name, args: value };
  });
  while (calls.length >= 24) {
    await modelProposer(model).propose({
      ...round,
      harness: parent,
      tried: [],
      wanted: 1,
      casebook: study.casebook,
      aids: [studyAid(study)],
    });
  }

  const touched = study.candidates.flatMap(({ edit }) => Object.keys(edit()));
  expect(new Set(touched)).toEqual(new Set(paths.slice(0, 2)));
  expect([0, 1, 2]).toContain(purse.left());
});

test("a draft reads back from git as it was written", async () => {
  const draft = openDraft(parent, {}, () => undefined);
  const sources = fc.sample(fc.string({ unit: fc.constantFrom(..."a\r\n\ufeff\ud800\0é") }), { seed: 1, numRuns: 100 });
  const write = draft.tools.find(({ tool }) => tool.name === "write");
  for (const [index, source] of sources.entries())
    await write.use(JSON.stringify({ path: `loop/${index}.ts`, source }));
  const repository = new Repository(join(scratchDir(), "harness"));
  await Repository.create(repository.dir, parent);
  const commit = await repository.commit("module/loop", draft.edit(), "Add files");
  expect(await repository.harnessAt(commit)).toEqual(applyEdits(parent, draft.edit()));
});
