import { hash } from "node:crypto";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { containerSandbox } from "../../../adapters/sandbox/container/provider.ts";
import { embeddedSandbox } from "../../../adapters/sandbox/embedded/provider.ts";
import { MAX_OUTPUT_BYTES, type Sandbox, type SandboxProvider } from "../../../kernel/sandbox/sandbox.ts";
import { runStages } from "../../../kernel/sandbox/stages.ts";
import { runSolution, verify } from "../../../kernel/sandbox/verify.ts";
import { DOCKERFILE, EMBEDDED, folderOf, taskOf } from "../../kernel/task/fixture.ts";
import { describeContainers } from "./engine.ts";
import { opened, press, run, typeAhead } from "./sandboxes.ts";

vi.stubEnv("OPENAI_API_KEY", "host-secret");
vi.stubEnv("https_proxy", "http://user:host-secret@proxy.invalid");
vi.stubEnv("SHARED", "from the host");

const task = taskOf({
  "task.toml": `${EMBEDDED}[environment.env]\nGIVEN = "\${SHARED}"\nKEY = "\${OPENAI_API_KEY:-none}"`,
  "environment/Dockerfile": `${DOCKERFILE}ENV GREETING="hello there" \\\n  DATA=/app/data\nCOPY data $DATA\nCOPY ["a b.txt", "./"]\n`,
  "environment/data/rows.csv": "é,1\n",
  "environment/a b.txt": "spaced\n",
});

describe("the embedded sandbox", () => conformance(embeddedSandbox({ allowEnv: ["SHARED"] })));
describeContainers("the container sandbox", () => conformance(containerSandbox({ allowEnv: ["SHARED"] })));

function conformance(provider: SandboxProvider) {
  let sandbox: Sandbox;
  beforeAll(async () => {
    sandbox = await provider.open(task);
  });
  afterAll(() => sandbox.close());

  test("starts with the image's files, folder and variables", async () => {
    expect(await run(sandbox, 'pwd; cat data/rows.csv "a b.txt"; echo $GREETING')).toEqual({
      output: "/app\né,1\nspaced\nhello there\n",
      exitCode: 0,
    });
  });

  test("has only the host variables that were allowed", async () => {
    const { output } = await run(sandbox, "env; set");
    expect(output).toContain("GIVEN=from the host");
    expect(output).toContain("KEY=none");
    expect(output).not.toContain("host-secret");
  });

  test("keeps the folder, variables, functions and status between commands, apart from exec", async () => {
    await run(sandbox, "cd /tmp; A=1; export B=2; twice() { echo $1$1; }; false");
    expect((await run(sandbox, "echo $? $A; pwd; bash -c 'echo $A,$B'; twice x")).output).toBe("1 1\n/tmp\n,2\nxx\n");
    expect((await sandbox.exec("pwd; echo $B$C", { timeoutSeconds: 30, env: { C: "3" } })).output).toBe("/app\n3\n");
    await run(sandbox, "cd /app");
  });

  test("gives errors in order with the output, and the exit code", async () => {
    const command = "echo one; echo two >&2; printf three; (exit 7)";
    const expected = { output: "one\ntwo\nthree", exitCode: 7 };
    expect(await run(sandbox, command)).toEqual(expected);
    expect(await sandbox.exec(command, { timeoutSeconds: 30 })).toEqual(expected);
  });

  test("/dev/null stays empty", async () => {
    expect((await run(sandbox, "echo x > /dev/null; echo y >> /dev/null; cat /dev/null")).output).toBe("");
  });

  test("passes any text through a command unchanged", async () => {
    const unit = fc.constantFrom(..."a é😀'\"\\$!`\t\n;#%\x03\x04\x1b");
    const long = `${"ü'".repeat(40_000)}\n  indented`;
    const property = fc.asyncProperty(fc.string({ unit, maxLength: 40 }), async (text) => {
      await run(sandbox, `cat > text <<'END'\n${text}\nEND`);
      expect(await sandbox.read("text")).toBe(`${text}\n`);
    });
    await fc.assert(property, { seed: 1, numRuns: 25, examples: [[long]] });
  });

  test.each(["echo 'open", "if true; then", "exit 3", "set -e; false"])("goes on after %s", async (command) => {
    expect((await run(sandbox, command)).exitCode).toBeGreaterThan(0);
    expect(await run(sandbox, "echo alive")).toEqual({ output: "alive\n", exitCode: 0 });
  });

  test("set -e lasts for one command", async () => {
    await run(sandbox, "set -e");
    expect(await run(sandbox, "false; echo alive")).toEqual({ output: "alive\n", exitCode: 0 });
  });

  test("a hung command costs one step and keeps the files", async () => {
    const hung = await run(sandbox, "echo kept > early; echo begun; sleep 1000; echo late > late", 0.5);
    expect(hung).toEqual({ output: "begun\n", running: true });
    expect((await sandbox.state()).liveProcesses).toBe(true);
    expect((await run(sandbox, "cat early; test -e late")).output.trim()).toBe("kept");
    expect(await sandbox.read("late")).toBeUndefined();
    expect((await sandbox.state()).liveProcesses).toBe(false);
  });

  test("waits on for a slow command, and stops one with Ctrl-C", async () => {
    const first = await run(sandbox, "echo a; sleep 0.6; echo b", 0.1);
    await sandbox.write("/tmp/lorimer/note", "saved meanwhile");
    const rest = await press(sandbox, "");
    expect([first.running, first.output + rest.output, rest.exitCode]).toEqual([true, "a\nb\n", 0]);
    expect(await sandbox.read("/tmp/lorimer/note")).toBe("saved meanwhile");
    await run(sandbox, "sleep 1000", 0.3);
    expect((await press(sandbox, "\x03")).exitCode).toBe(130);
  });

  test("commands that are typed ahead wait their turn, and the output says which ran", async () => {
    await typeAhead(sandbox, "sleep 0.6; echo first; (exit 3)", 0.05);
    expect(await typeAhead(sandbox, `echo second\n# ${"long ".repeat(2000)}`, 0.05)).toEqual({
      output: "[Not run yet. It waits for the running command to end: echo second ...]\n",
      running: true,
    });
    expect(await typeAhead(sandbox, "echo third; false")).toEqual({
      output:
        "first\n[The earlier command ended with exit code 3. Now running: echo second ...]\n" +
        "second\n[The earlier command ended with exit code 0. Now running: echo third; false]\nthird\n",
      exitCode: 1,
    });
  });

  test.each([
    ["Ctrl-C", () => press(sandbox, "\x03")],
    ["a command that interrupts", () => run(sandbox, "true")],
  ])("%s discards what was typed ahead, and says so", async (_, interrupt) => {
    await typeAhead(sandbox, "sleep 1000", 0.1);
    await typeAhead(sandbox, "touch never", 0.05);
    expect((await interrupt()).output).toContain("[Discarded, and never run: touch never]");
    expect(await typeAhead(sandbox, "test -e never")).toEqual({ output: "", exitCode: 1 });
  });

  test("a command that is typed ahead drops half a line, and waits for every whole one", async () => {
    await press(sandbox, "true\nsleep 0.3; echo typed\n", 0.1);
    expect((await typeAhead(sandbox, "echo next")).output).toMatch(/^typed\n.*\nnext\n$/);
    await press(sandbox, "echo dropped", 0.05);
    expect(await typeAhead(sandbox, "echo c")).toEqual({ output: "c\n", exitCode: 0 });
  });

  test("shows a progress bar as it ends up on the screen", async () => {
    expect((await run(sandbox, "printf '10%%\\r50%%\\r\\033[32m100%%\\033[0m\\n'")).output).toBe("100%\n");
  });

  test("runs typed keys only once they are entered, and a command drops half a line", async () => {
    await run(sandbox, "true");
    expect(await press(sandbox, "echo a", 0.1)).toEqual({ output: "" });
    expect(await press(sandbox, "b\r")).toEqual({ output: "ab\n", exitCode: 0 });
    await press(sandbox, "echo dropped", 0.1);
    expect((await run(sandbox, "echo c")).output).toBe("c\n");
  });

  test("refuses to read a file past the limit, and never cuts it", async () => {
    await sandbox.write("/tmp/four", "1234");
    expect(await sandbox.read("/tmp/four", 4)).toBe("1234");
    await expect(sandbox.read("/tmp/four", 3)).rejects.toMatchObject({ kind: "FileTooLargeError" });
  });

  test("xargs takes a value that is joined to its option", async () => {
    const command = "echo a b | xargs -r -n1 echo -n1; echo c | xargs -I{} echo [{}]";
    expect((await run(sandbox, command)).output).toBe("-n1 a\n-n1 b\n[c]\n");
  });

  test("an exec that runs over is killed", async () => {
    expect(await sandbox.exec("echo begun; sleep 1000", { timeoutSeconds: 0.5 })).toEqual({
      output: "begun\n",
      running: true,
    });
  });

  test("keeps the head and the tail of a flood", async () => {
    await sandbox.write("big", `first\n${"x".repeat(3_000_000)}\nlast\n`);
    for (const { output } of [
      await run(sandbox, "cat big"),
      await sandbox.exec("cat big; rm big", { timeoutSeconds: 60 }),
    ]) {
      expect(output.replace(/x+/g, "x")).toBe(
        `first\nx\n[... ${3_000_012 - MAX_OUTPUT_BYTES} bytes left out ...]\nx\nlast\n`,
      );
    }
  });

  test("writes, reads and uploads", async () => {
    await sandbox.write("/new/folder/it's", "héllo\0\n");
    await sandbox.write("empty", "");
    const dir = folderOf({ "deep/@é f": Buffer.from([0xff, 0, 1]), "a.log": "", ".harborignore": "*.log" });
    symlinkSync("deep/@é f", join(dir, "link"));
    await sandbox.upload(dir, "/up");
    expect(
      await Promise.all(
        ["/new/folder/it's", "empty", "/new", "/absent", "/up/a.log"].map((path) => sandbox.read(path)),
      ),
    ).toEqual(["héllo\0\n", "", undefined, undefined, undefined]);
    expect((await run(sandbox, "base64 '/up/deep/@é f'; base64 /up/link")).output).toBe("/wAB\n/wAB\n");
  });

  test("a large binary file arrives whole", async () => {
    const bytes = Buffer.alloc(2_000_000, Buffer.from(Array.from({ length: 256 }, (_, byte) => byte)));
    await sandbox.upload(folderOf({ bytes }), "/up");
    expect((await run(sandbox, "sha256sum /up/bytes; rm /up/bytes")).output).toContain(hash("sha256", bytes));
  });

  test("a planted reward or test does not count, and the solution passes", async () => {
    await run(sandbox, `mkdir /tests; touch /tests/conftest.py; echo '{"reward": 1}' > /logs/verifier/reward.json`);
    expect(await verify(task, sandbox)).toMatchObject({ rewards: { reward: 0 }, failedTests: ["answer"] });
    expect(await sandbox.read("/tests/conftest.py")).toBeUndefined();
    expect((await runSolution(task, sandbox)).exitCode).toBe(0);
    expect(await verify(task, sandbox)).toEqual({ rewards: { reward: 1 }, output: "", failedTests: [] });
  });

  test("scripts saved on Windows run as clean ones do, and other files keep their bytes", async () => {
    const saved = taskOf({
      "solution/solve.sh": "\uFEFF#!/bin/bash\r\necho 42 > answer\r\n",
      "tests/test.sh": "#!/bin/bash\r\nbash /tests/lib/check.sh > /logs/verifier/reward.txt\r\n",
      "tests/lib/check.sh": "if [ $(cat answer) = 42 ]; then\r\n  wc -c < /tests/data\r\nfi\r\n",
      "tests/data": "a\r\n",
    });
    const fresh = await opened(provider, saved);
    await runSolution(saved, fresh);
    expect((await verify(saved, fresh)).rewards).toEqual({ reward: 3 });
  });

  test("a log that ends within a character does not stop the verifier", async () => {
    const cut = taskOf({
      "tests/cut": Buffer.from("né").subarray(0, 2),
      "tests/test.sh": "cp /tests/cut /logs/verifier/ctrf.json; echo 1 > /logs/verifier/reward.txt; cat /tests/cut",
    });
    expect(await verify(cut, sandbox)).toMatchObject({ rewards: { reward: 1 }, output: expect.stringMatching(/^n/) });
  });

  test("the state sets times, process ids and temporary names aside, and nothing else", async () => {
    const commands = `date > log; date +%s%N >> log; date +%FT%T >> log; echo $$ > who; echo "pid=$BASHPID" >> log
      scratch=$(mktemp -d); echo $scratch > $scratch/where; touch backup-$(date +%Y%m%d-%H%M%S); echo 12 > count`;
    const [one, other] = await Promise.all([opened(provider, task), opened(provider, task)]);
    await run(one, commands);
    await other.write("/tmp/lorimer/full-output", "scratch");
    await other.exec("ls", { timeoutSeconds: 30 });
    await new Promise((resolve) => setTimeout(resolve, 1000));
    await run(other, commands);
    const states = [await one.state()];
    expect(await other.state()).toEqual(states[0]);
    for (const change of ["echo 13 > count", "rm data/rows.csv", "chmod +x count", "mkdir new"]) {
      await run(other, change);
      states.push(await other.state());
    }
    expect(new Set(states.map(({ files }) => files)).size).toBe(5);
  });

  test("runs a multi-step task in one sandbox, without showing a step the tests of the last", async () => {
    const steps = taskOf({
      "task.toml": `${EMBEDDED}[[steps]]\nname = "one"\n[[steps]]\nname = "two"\nmin_reward = 1\n[[steps]]\nname = "three"`,
      "steps/one/instruction.md": "First.",
      "steps/two/instruction.md": "Second.",
      "steps/two/workdir/setup.sh": "echo ready > prepared",
      "steps/two/tests/test.sh": `echo '{"reward": 0.5, "style": 1}' > /logs/verifier/reward.json`,
      "steps/three/instruction.md": "Third.",
    });
    const shared = await opened(provider, steps);
    const seen: string[] = [];
    const { rewards } = await runStages(steps, shared, async ({ instruction }) => {
      const { output } = await run(
        shared,
        "cat answer prepared /tests/* /logs/verifier/* 2>/dev/null; echo 42 > answer",
      );
      seen.push(instruction + output);
    });
    expect(seen).toEqual(["First.", "Second.42\nready\n"]);
    expect(rewards).toEqual({ reward: 0.75, style: 0.5 });
  });
}
