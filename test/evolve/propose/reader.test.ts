import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { Agenda } from "../../../evolve/propose/agenda.ts";
import { openBrief } from "../../../evolve/propose/brief.ts";
import { Casebook } from "../../../evolve/propose/casebook.ts";
import { commandProposer } from "../../../evolve/propose/command.ts";
import { modelProposer } from "../../../evolve/propose/model.ts";
import { stepsView } from "../../../evolve/propose/views.ts";
import { applyEdits, baselineHarness } from "../../../kernel/harness/harness.ts";
import { writeText } from "../../../kernel/support/files.ts";
import { readTask } from "../../../kernel/task/read.ts";
import { opaqueId } from "../../../mining/blind.ts";
import { probe } from "../../gates/edits.ts";
import { scratchDir, scriptedModel, testLab } from "../../support/lab.ts";

const dir = scratchDir();
const tasks = [1, 2, 3, 4, 5, 6].map((n) => {
  const files = {
    "task.toml": "[metadata]\nembedded = true\n",
    "instruction.md": `Write out. WORD${n} ${"Take care. ".repeat(500)}MIDDLE${n} ${"Take care. ".repeat(500)}`,
    "environment/Dockerfile": "FROM debian:bookworm-slim\nWORKDIR /app\n",
    "tests/test.sh": `r=1; [ -f /app/out ] || { echo "no out for WORD${n}"; r=0; }; echo $r > /logs/verifier/reward.txt`,
  };
  for (const [path, text] of Object.entries(files)) writeText(join(dir, `WORD${n}`, path), text);
  return readTask(join(dir, `WORD${n}`));
});
const harness = baselineHarness();
const helped = applyEdits(harness, probe(`return "Write it.";`));
const lab = testLab(
  scriptedModel(({ messages }, turn) => {
    const command = ["ls", messages.at(-1).text.includes("Write it.") ? "touch out" : "touch other"][turn];
    return command ? { name: "bash", args: { command } } : { name: "task_complete", args: {} };
  }),
);
afterAll(() => lab.close());
const failures = await Promise.all(tasks.map((task) => lab.trial(harness, task, "1")));
const success = await lab.trial(helped, tasks[0], "1");

function briefOf(trials, wanted = 1) {
  const casebook = new Casebook({ tasks, trials, harness: harness.hash, blind: false, dirOf: (one) => lab.dirOf(one) });
  return { module: "observation", harness, findings: [], tried: [], wanted, round: 1, casebook };
}
const wordsIn = (seen) => [...new Set(JSON.stringify(seen).match(/WORD\d/g))].sort();
const shown = openBrief(briefOf(failures)).reader.tasksRead;
const unread = tasks.find(({ name }) => !shown.includes(name));

test("failures alone make a brief of a few cases, the same in whatever order they come", () => {
  const { text } = openBrief(briefOf(failures));
  expect(text).toContain("Loss 1, in 6 of them: the model used the sandbox; wrote files; ended by claim.");
  expect(text).toMatch(/==> \.\/other.*no out for WORD/s);
  expect(wordsIn(text)).toEqual(shown);
  expect(shown).toHaveLength(2);
  expect(openBrief(briefOf(failures.toReversed())).text).toBe(text);
});

test("an author sees what its draft did outside the history, and which steps are left out", async () => {
  const draft = applyEdits(harness, {
    "loop/aside.ts": `import { mechanism } from "../contract.ts";
export default mechanism("loop", { id: "aside", purpose: "Looks.", hooks: { async stepEnd(_, { step, ask, inspect }) {
  if (step === 1) await inspect("echo SEEN-$((1 + 1))").then(() => ask("Well?")).then(() => ask("Well?"));
  return undefined;
} } });`,
  });
  const trial = await lab.trial(draft, tasks[0], "1");
  const brief = briefOf(failures);
  brief.casebook.add([trial]);
  const glance = openBrief(brief).reader.glance(trial);
  expect(glance).toMatch(
    /aside, in turn 1, inspected: .*\n\[exit code 0\] SEEN-2.*2 times: aside, in turn 1, asked the model\n\[it said\]/s,
  );
  expect(glance).not.toMatch(/with other edits|ran: ls/);
  const steps = brief.casebook.steps(trial);
  expect(stepsView([steps[0], steps[3]], 0)).toContain("2 steps left out");
});

test("an author hears what the other modules are testing", () => {
  const heard = (elsewhere) => openBrief({ ...briefOf(failures), elsewhere }).text;
  expect(heard([{ module: "loop", title: "Draft the file" }])).toMatch(/being tested.*- `loop`: Draft the file/s);
  expect(heard([])).not.toContain("being tested");
  expect(openBrief(briefOf([...failures, success])).text.match(/with \S+ under test/g)).toHaveLength(1);
});

test("modules that propose at once plan in turn, and one that is left no aim writes nothing", async () => {
  const model = scriptedModel(({ tools, messages }) => {
    if (!tools.some(({ name }) => name === "plan")) return { name: "give_up", args: { reason: "No idea." } };
    return { name: "plan", args: { aims: messages[1].text.includes("- `loop`: Draft it.") ? [] : ["Draft it."] } };
  });
  const agenda = new Agenda();
  await Promise.all(
    ["loop", "tools"].map((module) => modelProposer(model).propose({ ...briefOf(failures), module, agenda })),
  );
  const authors = model.requests.filter(({ tools }) => tools.some(({ name }) => name === "submit"));
  expect(model.requests).toHaveLength(3);
  expect(authors.map(({ messages }) => messages[1].text.split("\n")[0])).toEqual(["# Improve the loop module"]);
});

test("a pair may span two harnesses, and shows where they part", () => {
  const { reader } = openBrief(briefOf([...failures, success]));
  expect(reader.pair(opaqueId("trial", failures[0].name))).toMatch(
    /with other edits.*Here they part\n## passed.*touch out.*## failed.*touch other/s,
  );
});

test("each candidate has the planner's aim, and has read just the tasks that it was shown", async () => {
  const stated = { title: "Mark", rationale: "Why not.", targets: "other", prediction: "More passes." };
  const model = scriptedModel(({ tools, messages }, turn) => {
    if (tools.some(({ name }) => name === "plan")) return { name: "plan", args: { aims: ["Open.", "Search."] } };
    const opens = messages[1].text.includes("Your aim: Open.");
    const [name, args] = [
      opens ? ["instruction", { task: opaqueId("task", unread.name) }] : ["search", { text: "NO OUT for" }],
      ["write", { path: "observation/probe.ts", source: probe(`return "${opens}";`)["observation/probe.ts"] }],
      ["submit", stated],
    ][turn];
    return { name, args };
  });
  const [opener, searcher, ...rest] = await modelProposer(model).propose(briefOf(failures, 3));
  const sentTo = (aim) => model.requests.filter(({ messages }) => messages[1].text.includes(`Your aim: ${aim}`));
  expect(rest).toEqual([]);
  expect([opener.tasksRead, searcher.tasksRead]).toEqual([[...shown, unread.name].sort(), shown]);
  expect([wordsIn(sentTo("Open.")), wordsIn(sentTo("Search."))]).toEqual([opener.tasksRead, searcher.tasksRead]);
  expect(JSON.stringify(sentTo("Open."))).toContain(unread.name.replace("WORD", "MIDDLE"));
  expect(JSON.stringify(sentTo("Search."))).toContain("It is in 6 of 6 failures");
});

test("a command has the cases as files, can open more, and can check its edit from inside", async () => {
  const command = `set -e; exec > PROPOSAL.md; echo Title
    ./search 'touch other' | head -n 1; ./open ${opaqueId("task", unread.name)}; grep -h 'no out' traces/*
    echo 'export const n: number = "";' >> observation/exit-status.ts; ./check || echo refused
    rm observation/exit-status.ts; ./check`;
  const answers = scratchDir();
  const [proposal] = await commandProposer(command, answers).propose(briefOf(failures));
  expect(proposal.rationale).toMatch(/^It is in 6 of 6.*type error.*refused\nIt passes\.$/s);
  expect(proposal.tasksRead).toEqual([...shown, unread.name].sort());
  expect(wordsIn(proposal.rationale)).toEqual(proposal.tasksRead);
  expect(await commandProposer(command, answers).propose(briefOf(failures))).toEqual([proposal]);
});
