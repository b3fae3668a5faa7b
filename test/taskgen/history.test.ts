import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { containerSandbox } from "../../adapters/sandbox/container/provider.ts";
import { readTask } from "../../kernel/task/read.ts";
import { generateTasks } from "../../taskgen/generate.ts";
import { repairCandidates, reportOf } from "../../taskgen/history/repairs.ts";
import { openSource } from "../../taskgen/source/source.ts";
import { describeContainers } from "../adapters/sandbox/engine.ts";
import { testValidator } from "../corpus/validate/support.ts";
import { folderOf } from "../kernel/task/fixture.ts";

const checking = (sum: string) => `[ "$(bash add.sh ${sum})" = 4 ] || { echo "FAILED ${sum}"; exit 1; }\n`;

it("reports a failure that many passes follow, and otherwise the summary at the end", () => {
  const passes = "ok - fine\n".repeat(100);
  expect(reportOf(`${passes}not ok - sums\n${passes}# fail 1`)).toMatch(/^ +not ok - sums/);
  expect(reportOf(`FAIL a\n${passes}FAILED test_sums`)).toMatch(/FAILED test_sums$/);
});

describeContainers("tasks from history", () => {
  it("keeps a commit that repairs a test, with the fix out of the image", { timeout: 240_000 }, async () => {
    const dir = folderOf({ "add.sh": "echo $(($1 * $2))\n", "tests/é add.sh": checking("2 2") });
    const git = (...args: string[]) =>
      execFileSync("git", ["-C", dir, "-c", "user.name=t", "-c", "user.email=t@localhost", ...args])
        .toString()
        .trim();
    const commit = (message: string, code: string, test: string) => {
      writeFileSync(join(dir, "add.sh"), code);
      writeFileSync(join(dir, "tests/é add.sh"), test);
      git("add", "-A");
      git("commit", "-qm", message);
      return git("rev-parse", "HEAD");
    };
    git("init", "-q");
    git("remote", "add", "origin", "https://user:secret@example.invalid/sums/adder.git");
    commit("Start", "echo $(($1 * $2))\n", checking("2 2"));
    const fix = commit("Add, do not multiply (#7)", "echo $(($1 + $2))\n", checking("1 3"));
    commit("Tidy", "echo $(($2 + $1))\n", checking("3 1"));

    const validator = { ...testValidator({ sandbox: containerSandbox() }), attempts: 1 };
    const source = await openSource(dir, validator.corpus, "MIT");
    const candidates = await repairCandidates(validator, source, { testCommand: "bash {files}" });
    const { tasks, dropped } = await generateTasks(validator, candidates, 2);

    expect(dropped).toMatchObject([{ flaw: "passes-untouched" }]);
    const task = readTask(join(validator.corpus, tasks[0] ?? ""));
    expect(task.metadata).toMatchObject({
      source_repository: "https://example.invalid/sums/adder.git",
      source_commit: fix,
      license: "MIT",
    });
    expect(task.instruction).toMatch(/Add, do not multiply\n.*FAILED 1 3/s);
    expect(readdirSync(join(task.environment.dir, "app"))).toEqual(["add.sh", "tests"]);
    expect(readFileSync(join(task.environment.dir, "app/add.sh"), "utf8")).toContain("*");
  });
});
