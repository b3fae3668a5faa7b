import { chmodSync, cpSync, existsSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { describe, expect, test } from "vitest";
import { InputError } from "../../../kernel/support/errors.ts";
import { packagePath } from "../../../kernel/support/package.ts";
import { readConfig } from "../../../kernel/task/config.ts";
import { findTasks, readTask } from "../../../kernel/task/read.ts";
import { folderOf, taskFolder, taskOf } from "./fixture.ts";

const REAL_CONFIGS = packagePath("../shared/data/task-toml");

describe("readTask", () => {
  test("reads old keys as the new ones", () => {
    const old = taskOf({
      "task.toml": 'version = "1.0"\n[environment]\nmemory = "1.5g"\nstorage = "10G"\nallow_internet = false',
    });
    const current = taskOf({
      "task.toml": '[environment]\nmemory_mb = 1536\nstorage_mb = "10240"\nnetwork_mode = "no-network"',
    });
    expect({ ...old.environment, dir: "" }).toEqual({ ...current.environment, dir: "" });
    expect(old.stages[0].verifier).toMatchObject({ network: "no-network", timeoutSeconds: 600 });
  });

  test("drops canary lines, a byte-order mark and CRLF", () => {
    const task = taskOf({
      "task.toml":
        '\uFEFF[task]\r\nname = "org/job"\r\n[metadata]\r\nfamily = "jobs"\r\n[agent]\r\ntimeout_sec = 90.0\r\n',
      "instruction.md": "\uFEFF<!-- a CANARY -->\r\n# canary GUID\r\n\r\n  Feed it.\r\n# the canary\r\n",
    });
    expect(task).toMatchObject({
      name: "org/job",
      family: "jobs",
      stages: [{ agent: { timeoutSeconds: 90 } }],
      instruction: "  Feed it.\n# the canary\n",
    });
  });

  test("reads lone carriage returns as line ends, as Harbor does", () => {
    expect(taskOf({ "instruction.md": "# canary\r\rOne.\rTwo." }).instruction).toBe("One.\nTwo.");
    expect(taskOf({ "instruction.md": "One.\r\r\nTwo." }).instruction).toBe("One.\n\nTwo.");
  });

  test.each([
    [{ "instruction.md": Buffer.from("\uFEFFDo it.", "utf16le") }, "instruction.md: not UTF-8"],
    [{ "instruction.md": "# canary\n\n" }, "instruction.md: empty"],
    [{ "task.toml": "[agent]\ntimeout_sec = 0" }, "agent.timeout_sec: must be above 0"],
  ])("refuses what would fail every harness (%#)", (files, message) => {
    expect(() => taskOf(files)).toThrow(message);
  });

  test("says when tests or the solution are absent", () => {
    expect(taskOf()).toMatchObject({ hasTests: true, hasSolution: true });
    expect(taskOf({ "tests/test.sh": undefined, "solution/solve.sh": undefined })).toMatchObject({
      hasTests: false,
      hasSolution: false,
    });
  });

  test("the hash follows content and modes, not the folder's place", () => {
    const dir = taskFolder();
    const hashes = [readTask(dir).hash, taskOf().hash];
    writeFileSync(join(dir, "environment/.hidden"), "");
    hashes.push(readTask(dir).hash);
    chmodSync(join(dir, "environment/.hidden"), 0o755);
    expect(hashes[0]).toBe(hashes[1]);
    expect(new Set([...hashes, readTask(dir).hash]).size).toBe(3);
  });

  test("steps inherit from the task", () => {
    const { stages, dir } = taskOf({
      "task.toml": `[agent]\ntimeout_sec = 10\nuser = 1000\n[verifier]\nenv = { A = "1", B = "1" }
        [[steps]]\nname = "a"\n[[steps]]\nname = "b"\nmin_reward = { style = 0.5 }\nagent.timeout_sec = 20
        verifier = { env = { B = "2" }, environment = { docker_image = "judge", network_mode = "no-network" } }`,
      "steps/a/instruction.md": "A",
      "steps/a/tests/extra.py": "",
      "steps/b/instruction.md": "B",
    });
    expect(stages.map(({ agent }) => agent.timeoutSeconds)).toEqual([10, 20]);
    expect(stages).toMatchObject([
      {
        agent: { user: "1000" },
        verifier: { testDirs: [join(dir, "tests"), join(dir, "steps/a/tests")], environment: undefined },
      },
      {
        minRewards: { style: 0.5 },
        verifier: { env: { A: "1", B: "2" }, testDirs: [], network: "no-network", environment: { image: "judge" } },
      },
    ]);
  });

  test.each([
    [{ "task.toml": "\n[agent" }, "task.toml:2"],
    [{ "task.toml": '[agent]\ntimeout_sec = "soon"' }, "agent.timeout_sec"],
    [{ "task.toml": '[environment]\nmemory = "2G"\nmemory_mb = 1' }, "disagree"],
    [{ "task.toml": '[[steps]]\nname = "../up"' }, "steps.0.name"],
    [{ "instruction.md": undefined }, "instruction.md: missing"],
    [
      {
        "task.toml": '[verifier]\nenvironment_mode = "separate"',
        "tests/Dockerfile": "FROM x",
        "tests/test.sh": "#!/bin/bash\r\n",
      },
      "CRLF",
    ],
    [
      { "environment/data": `version https://git-lfs.github.com/spec/v1\noid sha256:${"0".repeat(64)}\nsize 9\n` },
      "git-lfs",
    ],
  ])("names the fault in %j", (files, message) => {
    expect(() => taskOf(files)).toThrow(InputError);
    expect(() => taskOf(files)).toThrow(message);
  });

  test.each([
    ["tests/key", folderOf({ key: "secret" })],
    ["tests/loop", ".."],
    ["tests/broken", "absent"],
  ])("refuses the link %s", (path, target) => {
    const dir = taskFolder();
    symlinkSync(target, join(dir, path));
    expect(() => readTask(dir)).toThrow("a link must lead to another part of the task");
  });

  test("refuses a way to a host file through a link in the build context", () => {
    const dir = taskFolder({ "environment/data/row": "" });
    symlinkSync(folderOf({ key: "secret" }), join(dir, "environment/data/host"));
    symlinkSync("../environment/data", join(dir, "tests/data"));
    expect(() => readTask(dir)).toThrow("a link must lead to another part of the task");
  });

  test("a name that Harbor would not take gives way to the folder's", () => {
    const task = taskOf({ "task.toml": '[task]\nname = "../bare"' });
    expect(task.name).toBe(basename(task.dir));
  });

  test.skipIf(!existsSync(REAL_CONFIGS))("reads real task.toml files (needs ../shared/data)", () => {
    const files = readdirSync(REAL_CONFIGS, { recursive: true, encoding: "utf8" }).filter((file) =>
      file.endsWith(".toml"),
    );
    expect(files.map((file) => readConfig(join(REAL_CONFIGS, file)))).toHaveLength(67);
  });
});

test("findTasks reads a tree, and reports each folder that it cannot use", () => {
  const root = folderOf({ "broken/task.toml": "=", "lost/instruction.md": "", "notes/todo.txt": "" });
  for (const path of ["a/one", "b/one", "b/deep/two"]) cpSync(taskFolder(), join(root, path), { recursive: true });
  symlinkSync(root, join(root, "a/again"));
  const { tasks, problems } = findTasks(root);
  expect(tasks.map(({ name }) => name)).toEqual(["one", "two"]);
  expect(problems.map(({ path }) => path.slice(root.length))).toEqual(["/b/one", "/broken", "/lost"]);
  expect(findTasks(join(root, "b/one")).tasks).toHaveLength(1);
  expect(() => findTasks(join(root, "absent"))).toThrow(InputError);
});
