import { describe, expect, test } from "vitest";
import { withParam } from "../../../evolve/catalog/params.ts";
import { applyEdits } from "../../../kernel/harness/harness.ts";
import { taskOf } from "../../kernel/task/fixture.ts";
import { bash, DONE, harnessWith, play } from "./support.ts";

const LONG_LOG = "seq 3001 | sed 's/.*/line & is fine/; 1501s/.*/ERROR disk full/'";

function taskWith(instruction: string, toml = "", files: Record<string, string> = {}) {
  return taskOf({
    "instruction.md": instruction,
    "task.toml": `[metadata]\nembedded = true\n${toml}`,
    "environment/Dockerfile": "FROM debian:bookworm-slim\nWORKDIR /app\n",
    "tests/test.sh": "echo 1 > /logs/verifier/reward.txt",
    ...files,
  });
}

describe("loop", () => {
  test("break-ruts speaks up at a repeat, with advice that fits the result", async () => {
    const { said } = await play("loop/break-ruts.ts", ["cat x", "cat x", "pwd", "pwd", "ls"].map(bash));
    expect(said.slice(1)).toEqual([expect.stringContaining("a different command"), expect.stringContaining("go on")]);
  });

  test("break-ruts lets the model poll while the output changes", async () => {
    const poll = bash("echo x >> n; wc -l < n");
    expect((await play("loop/break-ruts.ts", [poll, poll, poll])).said).toHaveLength(1);
  });

  test("resample-unreadable keeps two bad replies out of the history, and then lets the model be told", async () => {
    const { requests } = await play("loop/resample-unreadable.ts", ["one", "two", "three", bash("pwd")]);
    expect(requests.slice(0, 4).map(({ messages }) => messages.length)).toEqual([2, 2, 2, 4]);
  });

  test("call-budget warns and then stops", async () => {
    const path = "loop/call-budget.ts";
    const harness = applyEdits(harnessWith(path), withParam(harnessWith(path), path, "calls", 10));
    const { trial, said } = await play(path, Array(20).fill(bash("pwd")), { harness });
    expect(said.slice(1)).toEqual([expect.stringContaining("8 replies left")]);
    expect(trial).toMatchObject({ steps: 10, ending: { type: "stop" } });
  });

  test("reflect-on-failures asks only after three failures in a row", async () => {
    const commands = ["cat a", "pwd", "cat b", "cat c", "cat d"].map(bash);
    const { requests, said } = await play("loop/reflect-on-failures.ts", [...commands, "List the folder."]);
    expect(requests[5]?.messages[0]?.text).toMatch(/cat b[\s\S]*cat d/);
    expect(requests[5]?.messages[0]?.text).not.toContain("cat a");
    expect(said.at(-1)).toBe("A second opinion: List the folder.");
  });

  test("plan-and-guard sees a cycle of calls and a long run of looks, and gives way at a third claim", async () => {
    const cycle = ["false", "true", "false", "true", "false"];
    const looks = Array.from({ length: 8 }, (_, index) => `cd /app && ls | head -n ${index + 1} 2>/dev/null`);
    const { trial, said } = await play("loop/plan-and-guard.ts", ["No list.", ...[...cycle, ...looks].map(bash)]);
    expect(said.slice(1)).toEqual(
      ["three times", "only read", "Not yet", "Not yet", "1. [ ] Everything"].map((text) =>
        expect.stringContaining(text),
      ),
    );
    expect(trial).toMatchObject({ steps: 17, ending: { type: "claim" } });
  });

  test("count-edits counts each way of changing a file, but not the text that goes into it", async () => {
    const changes = ["echo 1 > a", "echo 2 >> ./a", "sed -i 's/1/3/' a", "echo 4 | tee a", "cat > a <<EOF\nx > b\nEOF"];
    const others = Array(5).fill("cat <<EOF 2>/dev/null\nx > b\nEOF");
    const { said } = await play("loop/count-edits.ts", [...others, ...changes].map(bash));
    expect(said.slice(1)).toEqual([expect.stringContaining("changed a 5 times")]);
  });

  test.each([
    ["grep 1 out/a.txt && test -s out/a.txt", "rm -rf out", true],
    ["test -s /app/out/a.txt", "cd out; rm *.txt", true],
    ["test -s out/a.txt", "rm out/scratch.txt", false],
    ["test -d out/a.txt", "rm out/a.txt", false],
  ])("keep-verified, after %j, stops %j: %s", async (check, removal, stops) => {
    const commands = ["mkdir out; echo 1 | tee out/a.txt out/scratch.txt", check, removal, "ls /app/out", removal];
    const { said, shown } = await play("loop/keep-verified.ts", commands.map(bash), {
      task: taskWith("Write /app/out/a.txt."),
    });
    expect(said.slice(1)).toEqual(stops ? [expect.stringContaining("destroy /app/out/a.txt")] : []);
    expect(shown.some((text) => text.includes("a.txt\nscratch.txt"))).toBe(stops);
  });
});

describe("tools", () => {
  const path = "tools/repair-calls.ts";

  test.each([
    ["another fence language", "```sh\necho hi\n```"],
    ["commands with prompts", "```bash\n$ true\n$ echo hi\n```"],
    ["no closing fence", "```bash\necho hi"],
    ["a trailing comma", '```bash\n{"command": "echo hi",}\n```'],
    ["a raw line end in JSON", '```bash\n{"command": "true\necho hi"}\n```'],
    ["a tagged call", '<tool_call>{"name": "bash", "arguments": {"command": "echo hi"}}</tool_call>'],
    ["a call in a JSON block", '```json\n{"name": "shell", "arguments": {"cmd": "echo hi"}}\n```'],
  ])("repair-calls reads %s", async (_, reply) => {
    expect((await play(path, [reply], { protocol: "text" })).shown[0]).toBe("hi\n[exit code 0]");
  });

  test("repair-calls mends a native call's names, and leaves commas in strings alone", async () => {
    const { shown } = await play(path, [{ name: "shell", args: { cmd: "echo '[a,]'" } }]);
    expect(shown[0]).toBe("[a,]\n[exit code 0]");
  });

  test.each(["I would run rm x.", "```python\nprint(1)\n```", "```console\n$ ls\nnotes.txt\n```"])(
    "repair-calls runs nothing for %j",
    async (reply) => {
      expect((await play(path, [reply], { protocol: "text" })).trial.fired["repair-calls"]).toBeUndefined();
    },
  );

  test("write-file writes the text as given, into a new folder with an awkward name", async () => {
    const content = "echo \"$HOME\" `date` \\n 'é'\n";
    const write = { name: "write_file", args: { path: "it's new/a b.sh", content } };
    const { shown } = await play("tools/write-file.ts", [write, bash("cat it*/a*")]);
    expect(shown[1]).toBe(`${content}[exit code 0]`);
  });

  test("no-prompts acts only once a command could stall", async () => {
    const { shown } = await play("tools/no-prompts.ts", ['echo "[$PAGER]"', 'echo git log "[$PAGER]"'].map(bash));
    expect(shown.slice(0, 2)).toEqual(["[]\n[exit code 0]", "git log [cat]\n[exit code 0]"]);
  });
});

describe("observation", () => {
  test("save-full-output saves what was cut, and only that", async () => {
    const commands = [LONG_LOG, "grep ERROR /tmp/lorimer/output-1.txt"].map(bash);
    const { shown } = await play("observation/save-full-output.ts", commands);
    expect(shown[0]).toContain("/tmp/lorimer/output-1.txt");
    expect(shown[0]).not.toContain("disk full");
    expect(shown[1]).toBe("ERROR disk full\n[exit code 0]");
  });

  test("keep-error-lines shows an error from the cut middle with its line number", async () => {
    const { shown } = await play("observation/keep-error-lines.ts", [bash(`echo 'error one'; ${LONG_LOG}`)]);
    expect(shown[0]).toMatch(/numbers:\]\n1502: ERROR disk full\n\[exit code 0\]$/);
  });

  test("fold-repeats leaves the odd line of a long log, and leaves varied text whole", async () => {
    const varied = "seq 1000 2900 | tr 0-9 g-p";
    const { shown } = await play("observation/fold-repeats.ts", [LONG_LOG, varied].map(bash));
    expect(shown[0]).toContain("line 2 is fine\nERROR disk full\nline 2997 is fine");
    expect(shown[1]?.split("\n")).toHaveLength(1902);
  });

  test("flag-failures flags a failure, but not a search that found nothing", async () => {
    const { shown } = await play("observation/flag-failures.ts", ["nonesuch", "echo a | grep b", "pwd"].map(bash));
    expect(shown.slice(0, 3).map((text) => text.includes("FAILED"))).toEqual([true, false, false]);
  });

  test("tight-cap shows the last lines", async () => {
    const { shown } = await play("observation/tight-cap.ts", [bash("seq 9")]);
    expect(shown[0]).toBe("[10 earlier characters omitted]\n6\n7\n8\n9\n[exit code 0]");
  });

  test("hint-at-risks hints once at shallow checks, and once at an error that comes back", async () => {
    const commands = ["test -e /app", "test -e .", "test -e /", "cat x1", "pwd", "cat x2", "cat x3", "cat x4"];
    const { shown } = await play("observation/hint-at-risks.ts", commands.map(bash));
    const hints = shown.flatMap(
      (text, index) => text.match(/Such checks|same error/)?.map((hint) => [index, hint]) ?? [],
    );
    expect(hints).toEqual([
      [1, "Such checks"],
      [6, "same error"],
    ]);
  });
});

describe("context", () => {
  test("environment-snapshot lists the folder, its files and the programs", async () => {
    const { said } = await play("context/environment-snapshot.ts", []);
    expect(said[0]).toMatch(/Working folder: \/app\n.*\n\.\/\S+\.log\n[\s\S]*at hand:.* jq/);
  });

  test("mask-old-outputs shortens an old output and keeps the recent ones", async () => {
    const { shown } = await play("context/mask-old-outputs.ts", ["seq 2000", "pwd", "ls", "seq 2000"].map(bash));
    expect(shown[0]).toMatch(/^1\n2\n[\s\S]{100,600}2000\n\[exit code 0\]$/);
    expect(shown[3]).toContain("\n1000\n");
  });

  test("tell-deadline states the limit, and warns once at half and once near the end", async () => {
    const task = taskWith("Wait.", "[agent]\ntimeout_sec = 15");
    const { said } = await play("context/tell-deadline.ts", Array(12).fill(bash("pwd")), { task });
    expect(said).toEqual(
      [/15 seconds/, /left\. If the approach/, /left\. Put your best/].map((form) => expect.stringMatching(form)),
    );
  });

  test("restate-task repeats the task after a long output, once", async () => {
    const { said } = await play("context/restate-task.ts", ["pwd", "seq 3000", "pwd"].map(bash));
    expect(said.slice(1)).toEqual([`A reminder of the task:\n${said[0]?.split("\n\nYour terminal:")[0]}`]);
  });

  test("build-and-verify adds its method to the system prompt", async () => {
    expect((await play("context/build-and-verify.ts", [])).system).toMatch(/^You solve tasks[\s\S]*3\. Verify/);
  });
});

describe("completion", () => {
  const path = "completion/check-after-change.ts";

  test("check-after-change wants a look after each change", async () => {
    const replies = [bash("echo 1 > a"), DONE, bash("echo 2 > a"), DONE, bash("cat a 2>/dev/null"), DONE];
    const { trial } = await play(path, replies);
    expect(trial).toMatchObject({ steps: 6, fired: { "check-after-change": [2, 4] }, ending: { type: "claim" } });
  });

  test("check-after-change reads the text protocol's commands, not the prose around them", async () => {
    const replies = ["```task_complete\n```", "Does a > b? Then task_complete.\n```bash\ncat a\n```"];
    expect((await play(path, replies, { protocol: "text" })).trial.fired["check-after-change"]).toEqual([1]);
  });

  test("check-after-change gives way to a model that will not check", async () => {
    expect((await play(path, [])).trial).toMatchObject({ steps: 4, ending: { type: "claim" } });
  });

  test("named-files-exist names the missing outputs only", async () => {
    const task = taskWith("Delete /app/old.txt. Write /app/a.txt and /app/b.json, as in https://x.org/c.txt.");
    const { shown } = await play("completion/named-files-exist.ts", [bash("echo 1 > a.txt")], { task });
    expect(shown[1]).toContain("missing or empty: /app/b.json. ");
  });

  test("review-before-done shows the task once, and accepts the claim that follows the checks", async () => {
    const task = taskWith("Paint it blue.");
    const { trial, shown } = await play("completion/review-before-done.ts", [DONE, bash("ls")], { task });
    expect(shown[0]).toMatch(/^Review the work[\s\S]*Paint it blue\.$/);
    expect(trial.steps).toBe(3);
  });

  test.each([
    ["Make it at least 10x faster.", true],
    ["Its accuracy must be above 0.9.", true],
    ["Write at least 3 lines.", false],
    ["Print the latency of job 4.", false],
  ])("require-margin asks for a margin on %j: %s", async (bound, asks) => {
    const { shown } = await play("completion/require-margin.ts", [], { task: taskWith(`Look around. ${bound}`) });
    expect(shown[0]?.includes(`bound:\n${bound}\n`)).toBe(asks);
  });
});
