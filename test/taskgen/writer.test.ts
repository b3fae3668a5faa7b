import { existsSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { validateTask } from "../../corpus/validate/validate.ts";
import { readTask } from "../../kernel/task/read.ts";
import { generateTasks } from "../../taskgen/generate.ts";
import { openSource } from "../../taskgen/source/source.ts";
import { writtenCandidates } from "../../taskgen/writer/tasks.ts";
import { synthesizeTests } from "../../taskgen/writer/tests.ts";
import { SUM, testsOf, testValidator } from "../corpus/validate/support.ts";
import { folderOf, taskOf } from "../kernel/task/fixture.ts";
import { scriptedModel } from "../support/lab.ts";

const write = (path: string, text: string) => ({ name: "write", args: { path, text } });
const SUBMIT = { name: "submit", args: {} };
const writer = (...calls: { name: string; args: unknown }[]) => scriptedModel((_, turn) => calls[turn] ?? SUBMIT);

it("writes a task from data, repairs it, and keeps the writer inside the task", async () => {
  const dir = folderOf({
    "numbers.csv": "4000\n800\n21\n",
    "README.md": "\uFEFF---\r\nlicense: cc-by-4.0\r\n---\r\n",
    "bench/task.toml": "",
    "bench/instruction.md": "Held out",
    "bench/rows.csv": "Held out\n",
  });
  symlinkSync(join(folderOf({ "own.csv": "Private\n" }), "own.csv"), join(dir, "link.csv"));
  const strays = ["tests/../../stray", "/tests/stray", "task.toml", "environment/docker-compose.yaml"];
  const model = writer(
    ...strays.map((path) => write(path, "x")),
    write("instruction.md", SUM["instruction.md"]),
    { name: "move", args: { path: "environment/app/numbers.csv", to: "environment/app/numbers.txt" } },
    { name: "run", args: { script: "echo lines $(grep -c . numbers.txt)" } },
    write("solution/solve.sh", SUM["solution/solve.sh"]),
    write("tests/test.sh", testsOf("[ -f sum.txt ]")),
    SUBMIT,
    write("tests/test.sh", SUM["tests/test.sh"]),
  );
  const validator = testValidator();
  const source = await openSource(dir, validator.corpus);
  const candidates = await writtenCandidates(validator, model, source, { material: "data", count: 1, embedded: true });
  const { tasks } = await generateTasks(validator, candidates, 1);

  const seen = JSON.stringify(model.requests.at(-1)?.messages);
  expect(seen.match(/is refused/g)).toHaveLength(strays.length);
  expect(seen).toMatch(/lines 3.*Rejected \(weak-tests\)/);
  expect(seen).not.toMatch(/Held out|Private/);
  expect(readTask(join(validator.corpus, tasks[0] ?? "")).metadata).toMatchObject({ license: "cc-by-4.0" });
  expect(await generateTasks(validator, candidates, 1)).toMatchObject({ tasks, kept: 1 });
});

it("freezes synthesized tests without showing the solution", async () => {
  const task = taskOf({ ...SUM, "tests/test.sh": undefined, "task.toml": "# Mine\n[metadata]\nembedded = true\n" });
  const model = writer(
    { name: "read", args: { path: "solution/solve.sh" } },
    write("tests/test.sh", SUM["tests/test.sh"]),
  );
  const validator = testValidator();
  expect(await synthesizeTests(validator, model, task)).toMatchObject({ status: "frozen", passedBy: "reference" });
  expect(JSON.stringify(model.requests)).not.toContain("s += $1");
  expect(readFileSync(join(task.dir, "task.toml"), "utf8")).toMatch(/^# Mine\n.*\nsynthesized_tests = true/);
  expect(await validateTask(validator, readTask(task.dir))).toMatchObject({ status: "valid" });

  writeFileSync(join(task.dir, "tests/test.sh"), testsOf("grep -qx 4821 sum.txt"));
  expect(await validateTask(validator, readTask(task.dir))).toMatchObject({ flaw: "tests-changed" });
});

it("leaves a task alone when its tests never stand up", async () => {
  const task = taskOf({ ...SUM, "tests/test.sh": undefined, "solution/solve.sh": undefined });
  const model = writer(write("tests/test.sh", testsOf("true")));
  expect(await synthesizeTests(testValidator(), model, task)).toMatchObject({ status: "failed" });
  expect(readTask(task.dir).hash).toBe(task.hash);
  expect(existsSync(join(task.dir, "tests")) && readdirSync(join(task.dir, "tests"))).toBe(false);
});
