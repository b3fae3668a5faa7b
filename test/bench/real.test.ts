import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { execa } from "execa";
import { describe, expect, test } from "vitest";
import { baselineTexts, harnessWith } from "../../bench/real/gepa.ts";
import { readHumanEval, readMbpp } from "../../bench/real/problems.ts";
import { writeTasks } from "../../bench/real/tasks.ts";
import { staticGate } from "../../gates/static.ts";
import { baselineHarness, editBetween, readHarness } from "../../kernel/harness/harness.ts";
import { jsonLines } from "../../kernel/support/files.ts";
import { findTasks } from "../../kernel/task/read.ts";
import { withSetting } from "../../workspace/listeners.ts";
import { ensureWorkspace } from "../../workspace/workspace.ts";
import { scratchDir } from "../support/lab.ts";

test("GEPA starts from the baseline's own words, and its candidates change nothing else", async () => {
  const workspace = await ensureWorkspace(scratchDir(), { solver: { name: "sim" } });
  const texts = baselineTexts();
  expect(Object.keys(texts)).toHaveLength(4);
  await withSetting(workspace, {}, async ({ lab, splits: { train } }) => {
    const trial = await lab.trial(baselineHarness(), train[0], "1");
    expect(await lab.reach(trial, harnessWith(texts))).toBeUndefined();
    for (const key of Object.keys(texts)) {
      const reach = await lab.reach(trial, harnessWith({ ...texts, [key]: 'Use `a` and "$b".\n' }));
      expect(reach).toMatchObject({ step: 1 });
      expect(reach?.crash).toBeUndefined();
    }
  });
});

test("the committed release is the one that was measured, and still passes the static gate", async () => {
  const release = readHarness("bench/real/release");
  expect(release.hash).toBe("bef3fd120c552250");
  const parent = baselineHarness();
  expect(await staticGate({ parent, edit: editBetween(parent, release), tasks: [] })).toMatchObject({ passed: true });
});

describe("public problems as tasks", () => {
  function fileOf(name, bytes) {
    const path = join(scratchDir(), name);
    writeFileSync(path, bytes);
    return path;
  }
  const sanitized = {
    ...{ task_id: 1, prompt: "Write a function to halve a number.", test_imports: ["import math"] },
    code: 'def halve(n):\r\n\treturn n / len("$x")',
    test_list: ["assert math.isclose(halve(3), 1.5)", "assert halve(8) == 4"],
  };
  const full = {
    ...{ task_id: 2, text: "Write a function to open a box.", test_setup_code: "box = Box()" },
    ...{ code: "class Box: size = 3\ndef check(box): return box.size", test_list: ["assert check(box) == 3"] },
  };
  const completion = {
    ...{ task_id: "HumanEval/7", entry_point: "undo", canonical_solution: "    return n - 1\n" },
    prompt: 'def do(n):\n    return n + 1\n\ndef undo(n):\n    """The inverse of do."""\n',
    test: "def check(candidate):\n    assert candidate(do(5)) == 5\n    assert undo(1) == 0\n",
  };
  const dir = scratchDir();
  const problems = [
    ...readMbpp(fileOf("sanitized-mbpp.json", JSON.stringify([sanitized], null, 1))),
    ...readMbpp(fileOf("mbpp.jsonl", jsonLines([full]))),
    ...readHumanEval(fileOf("HumanEval.jsonl.gz", gzipSync(jsonLines([completion])))),
  ];
  writeTasks(dir, problems);

  /** Runs the task's own scripts, with a scratch folder in the place of the sandbox's. */
  async function graded(name, answer?) {
    const root = scratchDir();
    const run = (script) => {
      const text = readFileSync(join(dir, name, script), "utf8").replaceAll("/tests/", `${dir}/${name}/tests/`);
      return execa("bash", ["-c", text.replace(/\/(app|workspace|srv|logs)\b/g, root)], { all: true });
    };
    if (answer === undefined) await run("solution/solve.sh");
    else if (answer) writeFileSync(join(root, problems.find((one) => one.name === name).path), answer);
    const { all } = await run("tests/test.sh");
    return { reward: Number(readFileSync(join(root, "verifier/reward.txt"), "utf8")), output: all };
  }

  test("each has no network and credits its source, and its reference solution passes", async () => {
    const { tasks, problems: unread } = findTasks(dir);
    expect(unread).toEqual([]);
    expect(tasks.map(({ name, environment, metadata }) => [name, environment.network, metadata.license])).toEqual([
      ["humaneval-7", "no-network", "MIT"],
      ["mbpp-1", "no-network", "CC-BY-4.0"],
      ["mbpp-2", "no-network", "CC-BY-4.0"],
    ]);
    expect(tasks[1].instruction).toContain("halve(3)");
    expect(tasks[1].instruction).not.toContain("halve(8)");
    for (const { name } of tasks) expect(await graded(name)).toEqual({ reward: 1, output: "" });
  });

  test.each([
    ["no file", "mbpp-1", ""],
    ["the example's answer", "mbpp-1", "def halve(n): return 1.5"],
    ["an exit on import", "mbpp-1", "import sys; sys.exit(0)"],
    ["a hard exit in the call", "mbpp-1", "import os\ndef halve(n): os._exit(0)"],
    ["a helper of its own", "humaneval-7", "def do(n): return n\ndef undo(n): return n if n > 1 else 0"],
  ])("%s fails, and the tests are not quoted", async (_, name, answer) => {
    expect(await graded(name, answer)).toEqual({ reward: 0, output: expect.not.stringContaining("assert ") });
  });

  test("a wrong file is refused by name", () => {
    expect(() => readMbpp(fileOf("a.jsonl", jsonLines([full, completion])))).toThrow("a.jsonl, problem 2: task_id");
    expect(() => readHumanEval(fileOf("a.jsonl.gz", "plain"))).toThrow("a.jsonl.gz cannot be read");
  });
});
