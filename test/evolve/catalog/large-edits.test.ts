import { createHash } from "node:crypto";
import { expect, test } from "vitest";
import { catalogSource } from "../../../evolve/catalog/edits.ts";
import { readText } from "../../../kernel/support/files.ts";
import { DOCKERFILE, EMBEDDED, taskOf } from "../../kernel/task/fixture.ts";
import { scriptedModel, testLab } from "../../support/lab.ts";
import { baselineWith } from "../../support/mechanisms.ts";
import { lastText, prove, script, textsOf } from "./prove.ts";
import { bash, DONE, harnessWith, play } from "./support.ts";

const call = (name, args) => ({ name, args });
const entry = (path) => ({ [path]: catalogSource(path) });
const example = (...paths) =>
  Object.fromEntries(paths.map((path) => [path, readText(`${import.meta.dirname}/examples/${path}`)]));
const offers = (request, name) => request.tools?.some((tool) => tool.name === name);
const timesShown = (request, text) => request.messages.filter((message) => message.text.includes(text)).length;
const withFile = (name, content) => ({
  [`environment/${name}`]: content,
  "environment/Dockerfile": `${DOCKERFILE}COPY ${name} .\n`,
});

test("a to-do list is shown at each step, in its latest state only", async () => {
  const replies = [call("set_todos", { list: "wash\ndry" }), bash("pwd"), call("set_todos", { list: "[x] wash\ndry" })];
  const { requests } = await prove(entry("context/todo-list.ts"), script(replies));
  expect(requests.map((request) => textsOf(request, "user").slice(1))).toEqual([
    [],
    ...Array(2).fill(["Your to-do list:\nwash\ndry"]),
    ...Array(2).fill(["Your to-do list:\n[x] wash\ndry"]),
  ]);
});

test("a checklist of requirements holds back done until each is checked off", async () => {
  const replies = [call("check_off", { numbers: "1 9" }), DONE, call("check_off", { numbers: "2" })];
  const plan = (request) => (offers(request, "bash") ? undefined : "Here:\n- It exists.\n- It holds 42.");
  const { trial, requests, said } = await prove(entry("loop/plan-and-guard.ts"), script(replies, plan));
  expect(lastText(requests[1])).toContain("1. [ ] It exists.\n2. [ ] It holds 42.");
  expect(said.slice(1)).toEqual([
    expect.stringMatching(/^Not yet.*\n1\. \[x\] It exists\.\n2\. \[ \]/),
    expect.stringContaining("2. [x]"),
  ]);
  expect(trial.steps).toBe(5);
});

test("a sub-agent has its own history and tools, and only its report comes back", async () => {
  const sub = (request, turn) =>
    offers(request, "shell")
      ? [call("shell", { command: "cat clue" }), `It says ${lastText(request)}`][turn]
      : undefined;
  const replies = [bash("mkdir d; cd d; echo plum > clue"), call("delegate", { job: "Read the clue." })];
  const { requests, shown } = await prove(entry("tools/sub-agent.ts"), script(replies, sub));
  expect(requests[2].tools.map(({ name }) => name)).toEqual(["shell"]);
  expect(requests[2].messages.slice(1)).toEqual([{ role: "user", text: "Read the clue." }]);
  expect(shown).toEqual([expect.anything(), expect.stringContaining("It says plum"), expect.stringContaining("sure")]);
});

test("a verifier with a fresh context may run tests for minutes, and its faults go to the agent", async () => {
  const verifier = (request, turn) => {
    if (!offers(request, "verdict")) return undefined;
    if (turn === 0) return call("shell", { command: "sleep 200; grep 42 answer || { echo wrong value; false; }" });
    return call("verdict", { done: lastText(request).includes("code 0"), faults: lastText(request) });
  };
  const replies = [bash("echo 41 > answer"), DONE, bash("echo 42 > answer")];
  const files = { "task.toml": `${EMBEDDED}[agent]\ntimeout_sec = 3600` };
  const { requests, shown } = await prove(entry("completion/fresh-verifier.ts"), script(replies, verifier), { files });
  const checks = requests.filter((request) => offers(request, "verdict"));
  expect(checks.map(({ messages }) => messages.length)).toEqual([2, 4, 2, 4]);
  expect(shown[1]).toContain("found:\nwrong value");
  expect(shown[3]).not.toContain("found:");
});

test("of three replies, only the chosen one runs and stays", async () => {
  let samples = 0;
  const reply = (request, turn) => {
    if (!offers(request, "bash")) return /(\d): .*echo b/.exec(lastText(request))?.[1] ?? "";
    return [bash(`echo ${"abc"[samples++ % 3]} >> ran`), bash("cat ran")][turn] ?? DONE;
  };
  const { requests, shown } = await prove(example("loop/best-of-three.ts"), reply);
  expect(lastText(requests[3])).toMatch(/echo a.*\n.*echo b.*\n.*echo c/);
  expect(shown[1]).toBe("b\n[exit code 0]");
});

test("a fresh try starts from the checkpoint's files and history, at another temperature", async () => {
  const second = (request, turn) => {
    if (lastText(request).includes("will be undone")) return "Nothing is named x.";
    return timesShown(request, "An earlier attempt") ? ([bash("ls; cat kept")][turn] ?? DONE) : undefined;
  };
  const replies = [bash("echo spoilt > kept; touch litter"), ...Array(6).fill(bash("cat x"))];
  const files = withFile("kept", "whole\n");
  const { requests, said, shown } = await prove(entry("loop/start-over.ts"), script(replies, second), { files });
  expect(said[1]).toContain("Nothing is named x.");
  expect(shown[0]).toBe("kept\nwhole\n[exit code 0]");
  expect([requests[0].temperature, requests.at(-1).temperature]).toEqual([undefined, 1]);
});

test("effort is highest at the start and after a claim of done", async () => {
  const { requests } = await prove(entry("loop/effort-by-phase.ts"), script(Array(4).fill(bash("pwd"))));
  expect(requests.map(({ effort }) => effort)).toEqual(["xhigh", "xhigh", "xhigh", "high", "high", "xhigh"]);
});

test("effort by phase ties in a free replay where the model has no such setting", async () => {
  const lab = testLab(scriptedModel(script([]), { ranges: {} }));
  const trial = await lab.trial(baselineWith(), taskOf(), "1");
  expect(await lab.reach(trial, harnessWith("loop/effort-by-phase.ts"))).toBeUndefined();
  await lab.close();
});

test("a helper model answers a side call, and no other", async () => {
  const info = { helper: scriptedModel(() => "", { name: "small" }).info };
  const reply = script([bash("seq 1000")], ({ helper }) => (helper ? "It counts to 1000." : undefined));
  const { requests, shown } = await prove(example("observation/digest.ts"), reply, { info });
  expect(requests.map(({ helper }) => Boolean(helper))).toEqual([false, true, false, false]);
  expect(lastText(requests[1])).toContain("\n500\n");
  expect(shown[0]).toBe("It counts to 1000.\n[exit code 0]");
});

test("a reminder is shown at one call only", async () => {
  const { requests } = await prove(example("observation/remind-once.ts"), script(["cat x", "pwd"].map(bash)));
  expect(requests.map((request) => timesShown(request, "Read the error"))).toEqual([0, 1, 0, 0]);
});

test("a side call on a branch starts with the same tools and messages as the calls around it", async () => {
  const aside = (request) => (lastText(request).startsWith("What went wrong") ? "There is no x." : undefined);
  const { requests, said } = await prove(example("loop/take-stock.ts"), script([bash("cat x")], aside));
  const [before, branch, after] = requests;
  expect(branch.tools).toEqual(before.tools);
  expect(branch.messages.slice(0, 2)).toEqual(before.messages);
  expect(branch.messages.slice(0, -1)).toEqual(after.messages.slice(0, -1));
  expect(said.slice(1)).toEqual(["There is no x."]);
});

test("an exact replacement in a 1 MB file changes nothing else, and an unclear one nothing at all", async () => {
  const half = `${"é and more ".repeat(9)}\r\n`.repeat(5000);
  const edit = (old_text, new_text) => call("edit_file", { path: "big", old_text, new_text });
  const replies = [edit("more", ""), edit("absent", ""), edit("needle", "$& pin"), bash("wc -c < big; md5sum < big")];
  const files = withFile("big", `${half}needle${half}`);
  const { shown } = await prove(entry("tools/edit-file.ts"), script(replies), { files });
  const expected = createHash("md5").update(`${half}$& pin${half}`).digest("hex");
  expect(shown.slice(0, 4)).toEqual(
    ["more than one place", "is not in big", "at line 5001", `1100006\n${expected}`].map((text) =>
      expect.stringContaining(text),
    ),
  );
});

test("a file is linted after an edit, where its linter is installed", async () => {
  const replies = [`echo '{"a":' > a.json`, `echo '{}' > a.json`, "echo 'def' > a.rb"].map(bash);
  const { shown } = await prove(entry("observation/lint-after-edit.ts"), script(replies));
  expect(shown.slice(0, 3)).toEqual([
    expect.stringContaining("a.json does not parse"),
    "[exit code 0]",
    "[exit code 0]",
  ]);
});

test("an image reaches a model that sees images, and another is offered no such tool", async () => {
  const base64 = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
  const options = { info: { seesImages: true }, files: withFile("dot.png", Buffer.from(base64, "base64")) };
  const replies = [call("read_image", { path: "dot.png" })];
  const { requests } = await prove(entry("tools/read-image.ts"), script(replies), options);
  expect(requests[1].messages.at(-1).images).toEqual([{ mediaType: "image/png", base64 }]);
  expect(offers((await play("tools/read-image.ts", [])).requests[0], "read_image")).toBe(false);
});

test("a second terminal keeps its own folder and variables, and shares the files", async () => {
  const other = (command) => call("other_terminal", { command });
  const replies = [other("mkdir d; cd d; X=2"), bash('echo "$PWD [$X]"; ls'), other('echo "$PWD [$X]"')];
  const { shown } = await prove(example("tools/second-terminal.ts"), script(replies));
  expect(shown.slice(1, 3)).toEqual(["/app []\nd\n[exit code 0]", "/app/d [2]\n[exit code 0]"]);
});

test("a skill is a Markdown file of the module, listed in the prompt and read on demand", async () => {
  const edit = example("context/own-skills.ts", "context/skills/lost-commits.md");
  const { requests, shown } = await prove(edit, script([call("read_skill", { path: "skills/lost-commits.md" })]));
  expect(requests[0].messages[0].text).toMatch(/- skills\/lost-commits\.md: Finding lost commits$/);
  expect(shown[0]).toContain("git reflog");
});

test("one mechanism reads what another publishes, and does without it", async () => {
  const edit = example("completion/finish-todos.ts");
  const replies = [
    call("set_todos", { list: "[x] wash\ndry" }),
    DONE,
    call("set_todos", { list: "[x] wash\n[x] dry" }),
  ];
  const { shown } = await prove(edit, script(replies), { parent: harnessWith("context/todo-list.ts") });
  expect(shown.map((text) => /Still open: (.*)/.exec(text)?.[1])).toEqual([undefined, "dry", undefined, undefined]);
  const alone = await play("", replies, { harness: baselineWith(edit) });
  expect([alone.trial.ending?.type, alone.trial.fired["finish-todos"]]).toEqual(["claim", undefined]);
});
