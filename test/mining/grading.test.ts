import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { baselineHarness } from "../../kernel/harness/harness.ts";
import { writeText } from "../../kernel/support/files.ts";
import { readTask } from "../../kernel/task/read.ts";
import { gradingOf } from "../../mining/grading/grading.ts";
import { MASKED, maskFor } from "../../mining/grading/mask.ts";
import { commandsModel, scratchDir, testLab } from "../support/lab.ts";

const dir = scratchDir();
const files = {
  "task.toml": "[metadata]\nembedded = true\n",
  "instruction.md": "Write the total to out.",
  "environment/Dockerfile": "FROM debian:bookworm-slim\nWORKDIR /app\nCOPY untouched /app/\n",
  "environment/untouched": "1\n",
  "tests/test.sh": `cat /tests/test_total.py # SECRET
echo "FAILED test_total"
echo the total is not what the ledger adds up to
echo SECRET > /app/expected
echo 0 > /logs/verifier/reward.txt`,
  "tests/test_total.py": `def test_total():
    """Checks that the total is right, SECRET and all."""
    x = SECRET
    assert total(ledger, "SECRET", rounding=2) == 41, f"the total of the ledger should not be {got}"
`,
  "tests/expected.txt": "SECRET\n",
  "solution/solve.sh": 'echo "the SECRET answer is forty one" > out\n',
};
for (const [path, text] of Object.entries(files)) writeText(join(dir, path), text);
const task = readTask(dir);
const lab = testLab(commandsModel("echo 40 > out", "printf 'a\\0b' > blob"));
afterAll(() => lab.close());

test.each([
  ["pytest's report", '>       assert total(ledger, "SECRET", rounding=2) == 41, f"the total of the ledger'],
  ["a docstring", "test_total (tests.Total) Checks that the total is right, SECRET and all. ... FAIL"],
  ["a short line of a traceback", "    x = SECRET"],
  ["a line after pytest's E", "E       x = SECRET"],
  ["a code frame in colour", "\x1b[31m>\x1b[0m 3 |     \x1b[36mx\x1b[0m = SECRET"],
  ["a line quoted in another way", "bash: line 4: `assert total(ledger, 'SECRET', rounding=2)'"],
  ["set -x", "++ grep -q SECRET /app/out"],
  ["a diff with an expected file", "< SECRET"],
  ["the solution's words", "wanted: the SECRET answer is forty one"],
])("%s is masked", (_, line) => {
  expect(maskFor(task)(`before\n${line}\nafter`)).toBe(`before\n${MASKED}\nafter`);
});

test("what the tests print on purpose stays", () => {
  const output = `FAILED test_total.py::test_total - assert 40 == 41
E       AssertionError: the total of the ledger should not be 40
the total is not what the ledger adds up to`;
  expect(maskFor(task)(output)).toBe(output);
});

test("a trial's grading has the agent's files and the tests' words, and withholds what it cannot mask", async () => {
  const trial = await lab.trial(baselineHarness(), task, "1");
  const grading = gradingOf(task, trial, lab.dirOf(trial), 4000);
  expect(grading).toMatch(/==> \.\/blob, 3 bytes\n==> \.\/out, 3 bytes\n40\n/);
  expect(grading).toMatch(/Failed: test_total\n.*not what the ledger adds up to/s);
  expect(grading).not.toMatch(/SECRET|untouched|expected/);

  const [stage] = task.stages;
  const testsInImage = { ...task, stages: [{ ...stage, verifier: { ...stage.verifier, testDirs: [] } }] };
  for (const other of [{ ...task, hash: "edited" }, testsInImage]) {
    expect(gradingOf(other, trial, lab.dirOf(trial), 4000)).toMatch(/Their output is withheld[^\n]*$/);
  }
});
