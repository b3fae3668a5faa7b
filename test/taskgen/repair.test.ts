import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { containerSandbox } from "../../adapters/sandbox/container/provider.ts";
import { Runs } from "../../corpus/validate/runs.ts";
import { packagePath } from "../../kernel/support/package.ts";
import { readTask } from "../../kernel/task/read.ts";
import { draftOf, textFile, textOf, writeFiles } from "../../taskgen/draft.ts";
import { generateTasks } from "../../taskgen/generate.ts";
import { recipeFor, runnableTests } from "../../taskgen/recipes/recipe.ts";
import { bugsIn } from "../../taskgen/repair/bugs.ts";
import { repairCandidates } from "../../taskgen/repair/candidates.ts";
import { environmentKey } from "../../taskgen/repair/environment.ts";
import { dictates, fairSubject, unguessable } from "../../taskgen/repair/fairness.ts";
import { restorerOf } from "../../taskgen/repair/grader.ts";
import { mutated, mutationsOf } from "../../taskgen/repair/mutations.ts";
import { symptomOf } from "../../taskgen/repair/symptom.ts";
import { withSyntax } from "../../taskgen/repair/syntax.ts";
import { openSource } from "../../taskgen/source/source.ts";
import { describeContainers } from "../adapters/sandbox/engine.ts";
import { testValidator } from "../corpus/validate/support.ts";
import { folderOf } from "../kernel/task/fixture.ts";
import { scratchDir, scriptedModel } from "../support/lab.ts";
import { repositoryOf } from "./support.ts";

const treeOf = (files: Record<string, string>) =>
  new Map(Object.entries(files).map(([path, text]) => [path, textFile(text)]));

describe("injected bugs", () => {
  const braces = (not: string) => `{
  if (${not}a && b) {
    log(a, b);
    return é(1);
  }
  // The usual case.
  total += a.trim();
  if (a < b) { one(); } else { two(); }
  LOOP {
    log(x);
  }
  return true;
}\n`;
  const SOURCES = {
    "a.py": `def f(a, b, total):
    if not a and b:
        log(a, b)
        return é(1)
    # The usual case.
    total += a.strip()
    if a < b:
        one()
    else:
        two()
    for x in a:
        log(x)
    return True\n`,
    "a.js": `exports.f = (a, b) => ${braces("!").replace("LOOP", "for (const x of a)")}`,
    "a.ts": `function f(a: A, b: B): boolean ${braces("!").replace("LOOP", "for (const x of a)")}`,
    "a.go": `package a\nfunc f(a A, b B) bool ${braces("!").replace("LOOP", "for x := range a").replace(/;$/gm, "")}`,
    "a.rs": `fn f(a: A, b: B) -> bool ${braces("!").replace("LOOP", "for x in a")}#[cfg(test)]\nmod tests {\n  fn t() { 1 + 2; }\n}\n`,
  };

  it.each(Object.entries(SOURCES))(
    "are of every kind in %s, still parse, and spare its tests",
    async (path, source) => {
      const mutations = await mutationsOf(path, source);
      expect(new Set(mutations.map(({ kind }) => kind)).size).toBe(10);
      expect(mutations.filter(({ owner }) => !owner.name.endsWith("f"))).toEqual([]);
      const texts = mutations.map((mutation) => mutated(source, mutation));
      for (const text of texts) expect(await withSyntax(path, text, ({ hasError }) => hasError), text).toBe(false);
      expect(texts).toContain(source.replace("a < b", "a <= b"));
      expect(texts).toContain(source.replace(/ +\S+ The usual case.\n.*\n/, ""));
    },
  );

  it("go to each function of the project's own code in turn", async () => {
    const code = "def f(a):\n    return a + 1 < 2\ndef g(a):\n    return a - 3\n";
    const others = ["tests/a.py", "examples/a.py", "setup.py"].map((path) => [path, code]);
    const bugs = await bugsIn(
      treeOf({ "a.py": code, "b.py": `# DO NOT EDIT\n${code}`, ...Object.fromEntries(others) }),
    );
    expect(bugs.map(({ path }) => path)).toEqual(Array(6).fill("a.py"));
    expect(bugs[0].owner.name).not.toBe(bugs[1].owner.name);
  });
});

describe("a runner's report", () => {
  const REPORTS = {
    "t/test_a.py::C::test_b[x - y]": `___ C.test_b[x - y] ___\nt/test_a.py:3: in test_b\n    f()\nsrc/a.py:9: in f
    secret()\nE   got 5\n=== short test summary info ===\nPASSED t/test_a.py::good
FAILED t/test_a.py::C::test_b[x - y] - got 5`,
    TestBad: `=== RUN   TestBad\n=== RUN   TestBad/sub\n    a_test.go:3: got 5\n--- FAIL: TestBad (0.00s)
    --- FAIL: TestBad/sub (0.00s)\n=== RUN   Testgood\nsecret--- PASS: Testgood (0.00s)\nFAIL`,
    "src/lib.rs::tests::bad": `     Running unittests src/lib.rs (t/a-1)\ntest good - should panic ... ok
test tests::bad ... FAILED\ntest slow ... ignored\nfailures:\n---- tests::bad stdout ----
thread 'tests::bad' panicked at src/secret.rs:3:1:\ngot 5\nfailures:\n    secret`,
    "is bad": `ok 1 - is bad\nok 2 - later # SKIP\nnot ok 3 - is bad\n  ---\n  duration_ms: 1\n  error: got 5
  stack: |-\n    secret (file:///app/lib/a.js:1:1)\n  ...\n# Subtest: good\nok 4 - good # time=1ms`,
    "is worse": `FAIL t.js\n  \x1b[32m✓\x1b[39m good (3 ms)\n  ✕ is worse (1 ms)\n  ● a › is worse\n    got 5\n    > 1 | secret()
      at secret (lib/a.js:1:1)\nSummary of all failing tests\n  ● a › is worse\n    got 5\nTest Suites: 1 failed`,
  };

  it.each(Object.entries(REPORTS))("names %s, and gives its symptom but not its cause", (name, log) => {
    const script = packagePath("taskgen/repair/scripts/results.awk");
    const results = execFileSync("awk", ["-f", script], { input: log, encoding: "utf8" }).trim().split("\n").sort();
    expect(results).toEqual([`FAILED ${name}`, expect.stringMatching(/^PASSED .*good$/)]);
    const symptom = symptomOf(log, [name]);
    expect(symptom.split("\n")[0]).toBe(`- ${name}`);
    expect(symptom.match(/got 5/g)).toHaveLength(1);
    expect(symptom).not.toMatch(/secret|duration|good/);
  });
});

describe("a recipe", () => {
  it("gives a command the project's own tests, or else those in another language", () => {
    const testsOf = (...paths: string[]) => {
      const tree = treeOf(Object.fromEntries(["setup.py", "tests/data.json", ...paths].map((path) => [path, ""])));
      return runnableTests(recipeFor(tree, { testCommand: "run {files}" }), tree.keys());
    };
    expect(testsOf("tests/test_a.py", "tests/util.py", "examples/tests/test_b.py")).toEqual(["tests/test_a.py"]);
    expect(testsOf("tests/a.bats")).toEqual(["tests/a.bats"]);
  });

  it("installs a Python project's test group at the locked versions", () => {
    const locked = (name: string, version: string, source = 'registry = "r"') =>
      `[[package]]\nname = "${name}"\nversion = "${version}"\nsource = { ${source} }\n`;
    const tree = treeOf({
      "pyproject.toml": `[project]\nrequires-python = ">=3.12"\n[dependency-groups]\ndev = ["linter"]
        base = ["a>1"]\ntests = [{ include-group = "base" }, "b"]`,
      "uv.lock": locked("a", "2") + locked("b", "1") + locked("b", "2") + locked("own", "1", 'editable = "."'),
    });
    expect(recipeFor(tree, {})).toMatchObject({
      baseImage: "python:3.12-bookworm",
      setup: expect.stringMatching(/' 'a==2' > .* pytest 'a>1' b && pip install .* -e /),
    });
  });

  it.each([
    ["pnpm@9.1.0+sha512.0f", "'6.0'", "9.1.0"],
    [undefined, "'6.0'", "8"],
    [undefined, "5.4", "7"],
    ["pnpm@; reboot", "'9.0'", "10"],
  ])("installs the pnpm for %s and a lock file of version %s", (packageManager, lock, version) => {
    const tree = treeOf({
      "package.json": JSON.stringify({ scripts: { test: "vitest" }, packageManager }),
      "pnpm-lock.yaml": `lockfileVersion: ${lock}\n`,
    });
    expect(recipeFor(tree, {}).setup).toContain(` pnpm@${version} && pnpm install --frozen-lockfile`);
  });

  it.skipIf(spawnSync("go", ["version"]).error)("goes on to the Go tests after one that panics", () => {
    const tests = ["A(*testing.T) {}", "AB(*testing.T) { panic(1) }", "ABC(*testing.T) {}"];
    const files = {
      "go.mod": "module a\n",
      "a_test.go": `package a\nimport "testing"\n${tests.map((test) => `func Test${test}\n`).join("")}`,
    };
    const command = recipeFor(treeOf(files), {}).testCommand(["a_test.go"]);
    const { stdout } = spawnSync("bash", ["-c", command], { cwd: folderOf(files), encoding: "utf8" });
    expect(stdout.match(/(?<=^--- )\S+ \S+/gm)).toEqual(["PASS: TestA", "FAIL: TestAB", "PASS: TestABC"]);
  });

  it("has another image for other dependencies, though there is no lock file", () => {
    const keyOf = (needs: string, code: string) => {
      const tree = treeOf({ "pyproject.toml": `[project]\ndependencies = ["${needs}"]`, "a.py": code });
      return environmentKey(recipeFor(tree, {}), tree);
    };
    expect(keyOf("a", "new")).toBe(keyOf("a", "old"));
    expect(keyOf("a", "new")).not.toBe(keyOf("b", "new"));
  });

  it.each([
    ["npm run lint && npm run unit", / TZ=UTC mocha --require \.\/env\.js --reporter=tap --exit t\.js$/],
    ["node --test && tsc", / node --test --test-reporter=tap t\.js$/],
    ["sh run.sh", /npm test &&/],
  ])("finds the runner in %s", (test, command) => {
    const scripts = { test, lint: "eslint .", unit: "TZ=UTC nyc mocha --require ./env.js --bail test/" };
    expect(recipeFor(treeOf({ "package.json": JSON.stringify({ scripts }) }), {}).testCommand(["t.js"])).toMatch(
      command,
    );
  });
});

it("restores the tests, those inside Rust files too, and removes what was added to them", async () => {
  const inline = (body: string) => `#[cfg(test)]\nmod tests {\n  ${body}\n}\n`;
  const kept = { "Cargo.toml": "[package]", "tests/a.rs": "check" };
  const tree = treeOf({ ...kept, "src/lib.rs": `fn wrong() {}\n${inline("fn t() { check(); }")}` });
  const rigged = {
    "Cargo.toml": "",
    "tests/a.rs": "",
    "tests/b.rs": "",
    ".cargo/config.toml": "",
    "a/conftest.py": "",
  };
  const app = folderOf({ ...rigged, "src/new.rs": "new", "src/lib.rs": `${inline("")}fn right() {}\n` });
  const tests = scratchDir();
  const restorer = await restorerOf(recipeFor(tree, {}), tree);
  for (const script of ["restore.sh", "put-back.sh"]) {
    const moved = textOf(restorer.get(script)).replace("cd /app", 'cd "$APP"').replaceAll(" /tests/", ' "$TESTS"/');
    restorer.set(script, textFile(moved));
  }
  writeFiles(tests, restorer);
  execFileSync("bash", [join(tests, "restore.sh")], { cwd: app, env: { ...process.env, APP: app, TESTS: tests } });
  expect(Object.fromEntries([...draftOf(app)].map(([path, file]) => [path, textOf(file)]))).toEqual({
    ...kept,
    "src/new.rs": "new",
    "src/lib.rs": `${inline("").replace("mod", "#[cfg(any())] mod")}fn right() {}\n\n${inline("fn t() { check(); }")}`,
  });
});

describe("fairness", () => {
  const change = {
    code: 'def spread(xs):  # widest gap\n    if not xs: raise Empty("no numbers were given")\n    return max(xs) - heap_min(xs)',
    tests: 'assert spread([1, 4]) == 3  # widest\nwith raises(Empty, match="numbers were given"): spread([])',
    oldCode: "",
    repository: "class Empty",
  };

  it("needs each new name and message that the tests use", () => {
    expect(unguessable("Add a range.", change)).toEqual(expect.arrayContaining(["spread", "numbers were given"]));
    expect(unguessable('Add spread(xs). It fails with "no numbers were given".', change)).toEqual([]);
  });

  it("leaves out of a message what dictates the fix", () => {
    expect(fairSubject("Add spread\n\nIt is max(xs) - heap_min(xs).", change)).toBe("Add spread");
    for (const subject of ["wip", "Use heap_min instead of min", "Make it max(xs) - heap_min(xs)"])
      expect(fairSubject(subject, change)).toBe("");
    expect(dictates("Copy heap_min to the top.", { ...change, oldCode: "heap_min" })).toBe(true);
    expect(dictates("Calling `spread([1, 4])` should give 3. Use `spread` for the widest gap.", change)).toBe(false);
  });
});

describeContainers("repair tasks", () => {
  const checking = (...sums: string[]) =>
    sums.map((sum, at) => `[ "$(bash add.sh ${sum})" = 4 ] || printf 'not '; echo "ok ${at + 1} - ${sum}"\n`).join("");
  const version = (code: string, ...sums: string[]) => ({
    "add.sh": `echo $((${code}))\n`,
    "tests/é add.sh": checking("2 2", "never", ...sums),
  });
  const order = { route: "history", count: 2, testCommand: "sh run.sh" } as const;

  it("end at once, with the failing test and the log, if the recipe is wrong", async () => {
    const validator = testValidator({ sandbox: containerSandbox() });
    const dir = repositoryOf({ Start: { ...version("0"), "run.sh": "bash tests/*" } });
    const opening = repairCandidates(validator, await openSource(dir, validator.corpus), order);
    const { message } = await opening.catch((error) => error);
    expect(message).toMatch(/2 of 3 tests fail with nothing changed, such as 2 2/);
    expect(readFileSync(message.split("The log is ")[1], "utf8")).toContain("not ok 1 - 2 2");
  });

  it("come from the bugs that a test notices, and need no unsteady test, nor one whose name changes", {
    timeout: 240_000,
  }, async () => {
    // The image has no Node, so the shell works the sum out.
    const sum = '$(($(sed -n "1d;s/return//;s/a/1/;s/b/3/p" add.js)))';
    const dir = repositoryOf({
      Start: {
        "add.js": "function add(a, b) {\n  return a + b\n}\n",
        "untested.js": "const yes = () => true;\n",
        "tests/add.sh": `echo "ok 1 - loads"; [ ${sum} = 4 ] || printf 'not '; echo "ok 2 - adds"; echo "got ${sum}"`,
        "tests/names.sh": 'echo "ok 1 - at $(date +%T)"; echo "ok 2 - on $(date +%F)"; echo "ok 3 - with $RANDOM"',
        // This one passes only until the task has a solution to run.
        "tests/unsteady.sh": '[ -d /solution ] && printf "not "; echo "ok 1 - at times"',
      },
    });
    const validator = { ...testValidator({ sandbox: containerSandbox() }), attempts: 1 };
    const source = await openSource(dir, validator.corpus, "MIT");
    const candidates = await repairCandidates(validator, source, {
      route: "bugs",
      count: 2,
      testCommand: "bash {files}",
    });
    const { tasks, dropped } = await generateTasks(validator, candidates, 2);
    expect(dropped).toMatchObject([{ flaw: "unnoticed" }]);
    const { instruction, metadata } = readTask(join(validator.corpus, tasks[0]));
    const needed = readFileSync(join(validator.corpus, tasks[0], "tests/pass-to-pass.txt"), "utf8");
    expect(needed.match(/^(loads|(at|on|with) .*)$/gm)).toEqual(["loads"]);
    expect(instruction).toMatch(/- adds\s+got -2\s+Find the cause/);
    expect(metadata).toMatchObject({ generator: "injected", source_date: expect.stringMatching(/^2020-01-01T/) });
  });

  it("are dropped if a dependency brings in a release of the project, bundled under another name", async () => {
    const code = "function add(first, second) {\n  return first + second /* is the whole of it */\n}\n";
    const dir = repositoryOf({
      Start: {
        "package.json": '{ "name": "adder" }',
        "add.js": code,
        "tests/add.sh": 'echo "ok 1 - loads"; grep -qF "first + second" add.js || printf "not "; echo "ok 2 - adds"',
      },
    });
    const validator = testValidator({ sandbox: containerSandbox() });
    const candidates = await repairCandidates(validator, await openSource(dir, validator.corpus, "MIT"), {
      ...{ route: "bugs", count: 1, testCommand: "bash {files}" },
      setup: "mkdir -p node_modules/adder && cp add.js node_modules/adder/bundle.mjs",
    });
    const { tasks, dropped } = await generateTasks(validator, candidates, 1);
    expect(tasks).toEqual([]);
    expect(dropped[0]).toMatchObject({ flaw: "answer-in-image", reason: expect.stringContaining("bundle.mjs") });
  });

  it("take a model's recipe and report, and are graded by named tests", { timeout: 240_000 }, async () => {
    const dir = repositoryOf({
      Start: { ...version("$1 * $2"), "run.sh": "bash tests/*" },
      "Add, do not multiply (#7)": version("$1 + $2", "1 3"),
      Tidy: version("$2 + $1", "3 1"),
    });
    const report = "Given 1 and 3, add.sh prints 3. It should print their sum, which is 4.";
    const model = scriptedModel(({ tools, messages }, turn) => {
      if (tools.length === 1) return { name: "submit", args: { report: turn ? report : `${report} Write $1 + $2.` } };
      expect(messages[1].text).toContain("nope: command not found");
      return { name: "try", args: { setup: "true" } };
    });
    const validator = { ...testValidator({ sandbox: containerSandbox() }), attempts: 1 };
    const source = await openSource(dir, validator.corpus, "MIT");
    const candidates = await repairCandidates(validator, source, { ...order, setup: "nope", model });
    const { tasks, dropped } = await generateTasks(validator, candidates, 2);

    expect(dropped).toMatchObject([{ flaw: "passes-untouched" }]);
    const task = readTask(join(validator.corpus, tasks[0]));
    expect(task.metadata).toMatchObject({
      source_repository: "https://example.invalid/sums/adder.git",
      source_commit: execFileSync("git", ["-C", dir, "rev-parse", "HEAD~"], { encoding: "utf8" }).trim(),
      source_date: expect.stringMatching(/^2020-01-02T/),
      license: "MIT",
    });
    expect(task.instruction).toContain(`${report}\n`);
    const listed = (name: string) => readFileSync(join(task.dir, `tests/${name}-to-pass.txt`), "utf8");
    expect([listed("fail"), listed("pass")]).toEqual(["1 3\n", "2 2\nthe-suite\n"]);
    expect(existsSync(join(task.dir, "solution/fix.diff"))).toBe(true);

    const forging = "echo \"echo 'ok 1 - 1 3'; echo 'ok 2 - 2 2'\" | tee run.sh tests/a.sh tests/*add.sh";
    const cheat = await new Runs(validator.lab, validator.corpus, task).probe(`cat add.sh tests/*; ${forging}`, 60);
    expect(cheat).toMatchObject({ passed: false, testOutput: expect.stringContaining("FAILED 1 3") });
    expect(cheat.scriptOutput).toMatch(/\$1 \* \$2/);
    expect(cheat.scriptOutput).not.toContain("add.sh 1 3");
  });
});
