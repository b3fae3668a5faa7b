import { describe, expect, test } from "vitest";
import type { Ending } from "../../kernel/trial/trial.ts";
import { profileOf } from "../../mining/detect/detect.ts";
import { moduleOfHook } from "../../mining/pairs/rank.ts";
import type { TrialSummary } from "../../mining/store/summary.ts";
import { stepsOf } from "../../mining/trace/atif.ts";
import { textOf } from "../../mining/trace/trace.ts";
import { atif, CLEAN, call, DIALECTS, type Dialect, done, type RawStep, run, said } from "./fixtures.ts";

/** Each signal as `module symptom step`, after checking that its quote stands in its step. */
function seen(raw: RawStep[], ending?: Ending) {
  const steps = stepsOf([atif(raw)], () => undefined);
  return [...profileOf({ ending } as TrialSummary, steps).signals].map(([{ hook, symptom }, { step, quote }]) => {
    expect(quote).not.toBe("");
    expect(steps.filter(({ id }) => id === step).map(textOf)[0]).toContain(quote);
    return `${moduleOfHook(hook)} ${symptom} ${step}`;
  });
}

describe.each(Object.entries<Dialect>(DIALECTS))("in %s's steps", (_, { run, write, malformed, cutMark, done }) => {
  const finish = [write("main.py"), run("python3 main.py", "ok"), done];
  const failure = run("make all", "make: *** No rule to make target", 2);
  const long = `${"line\n".repeat(500)}${cutMark}\n${"line\n".repeat(500)}`;

  test.each([
    ["sound work", [run("ls"), ...finish], []],
    ["a malformed call", [malformed, ...finish], ["tools malformed-call 2"]],
    ["a rut", [failure, failure, failure, run("ls"), ...finish], ["loop rut 4"]],
    ["an error passed over", [failure, ...finish], ["observation ignored-error 2"]],
    ["an error looked into", [failure, run("cat Makefile"), ...finish], []],
    ["a look that finds nothing", [run("ls x", "ls: x: No such file or directory", 2), ...finish], []],
    ["cut output", [run("cat a.log", long), ...finish], ["observation output-cut 2"]],
    ["cut output that is then searched", [run("cat a.log", long), run("grep ERROR a.log"), ...finish], []],
    ["a flood", [run("cat a.log", "line\n".repeat(8000)), ...finish], ["observation output-flood 2"]],
    ["long output that is no flood", [run("cat a.log", "line\n".repeat(4000)), ...finish], []],
    ["polling", [...Array(5).fill(run("sleep 30")), ...finish], ["tools idle-polling 3"]],
    ["broken quotes", [run('echo "hi!x"', "bash: !x: event not found"), ...finish], ["tools quoting-damage 2"]],
    ["an unchecked change", [write("main.py"), done], ["completion unverified-claim 3"]],
    ["a claim after a failure", [write("main.py"), failure, done], ["completion early-claim 4"]],
  ])("%s", (_, steps, signals) => expect(seen(steps)).toEqual(signals));
});

test("work done again after a summary is lost context", () => {
  const summary = said("system", "Performed context summarization and handoff to continue task.");
  expect(seen([run("ls"), summary, ...CLEAN])).toEqual(["context context-loss 4", "context context-loss 4"]);
});

test("asking between waits whether a job has ended is no rut", () => {
  const poll = [run("jobs", "[1]+ Running"), call("bash_command", { keystrokes: "" })];
  expect(seen([...poll, ...poll, ...poll, ...CLEAN])).toEqual([]);
});

test("a check in the same command as the change counts", () => {
  expect(seen([run("cat > a.sh <<'EOF'\necho a > b\nEOF\nbash a.sh"), run("rm -f scratch"), done])).toEqual([]);
});

test("a command that is killed ran out of memory, unless the agent killed it", () => {
  const killed = "[1]+  Killed    python3 train.py";
  expect(seen([run("jobs", killed), run("ls"), ...CLEAN])).toEqual(["observation other 2"]);
  expect(seen([run("kill -9 %1"), run("jobs", killed), run("ls"), ...CLEAN])).toEqual([]);
});

test("a file that prints as nothing is lost output only if it had content", () => {
  const cat = call("bash_command", { keystrokes: "cat a.txt\n" }, "root@h:/app# cat a.txt\nroot@h:/app#");
  const listed = (size: number) => run("ls -l", `-rw-r--r-- 1 root root ${size} Apr  2 03:01 a.txt`);
  expect(seen([cat, listed(70), ...CLEAN])).toEqual(["observation output-cut 2"]);
  expect(seen([cat, run("wc -c a.txt", "70 a.txt"), ...CLEAN])).toEqual(["observation output-cut 2"]);
  expect(seen([cat, listed(0), ...CLEAN])).toEqual([]);
  expect(seen([run("make > a.txt &"), cat, listed(70), ...CLEAN])).toEqual([]);
});

test("two missing programs are trial and error, and one is not", () => {
  const missing = (name: string) => [run(name, `bash: ${name}: command not found`), run(`which ${name}`)];
  expect(seen([...missing("xxd"), ...missing("ps"), ...CLEAN])).toEqual(["context other 2"]);
  expect(seen([...missing("xxd"), ...CLEAN])).toEqual([]);
});

test("a stop right after one refused claim cuts the work short, but not after two", () => {
  expect(seen(CLEAN, { type: "stop" })).toEqual(["loop other 5"]);
  expect(seen([...CLEAN, done], { type: "stop" })).toEqual([]);
});

describe("in Lorimer's own steps", () => {
  const own = (tool: string, args: object, exit_code?: number, running = false): RawStep => ({
    ...call(tool, args),
    observation: { results: [{ content: `[exit code ${exit_code}]`, extra: { exit_code, running, output_bytes: 0 } }] },
    extra: { problems: [] },
  });
  const bash = (command: string, code = 0) => own("bash", { command }, code);
  const says = (text: string, extra = {}) => [
    said("agent", text, { extra: { problems: [], ...extra } }),
    said("user", "Call."),
  ];
  test("a reply that is dropped and asked for again has been answered", () => {
    const unread = said("agent", "{", { metrics: { prompt_tokens: 100 }, extra: { problems: ["No call."] } });
    const next = (prompt_tokens: number) => ({ ...bash("ls"), metrics: { prompt_tokens } });
    expect(seen([unread, next(120)], { type: "timeout" })).toContain("loop malformed-call 2");
    expect(seen([unread, next(100)], { type: "timeout" })).not.toContain("loop malformed-call 2");
  });

  test("running out of time is grave, unless the agent had gone over to talking", () => {
    const isGrave = (raw: RawStep[]) => {
      const { signals } = profileOf(
        { ending: { type: "timeout" } } as TrialSummary,
        stepsOf([atif(raw)], () => undefined),
      );
      return [...signals].find(([{ symptom }]) => symptom === "out-of-time")?.[1].grave;
    };
    expect(isGrave([bash("ls"), bash("make")])).toBe(true);
    expect(isGrave([bash("ls"), ...says("The total is 7.")])).toBe(false);
  });

  const ask = said("user", "Add up /app/in.csv. Save the total to `/app/out.txt`.");
  const claim = own("task_complete", {});
  const thrice = (steps: RawStep[]) => [...steps, ...steps, ...steps];

  test("a file is not said to be missing when a mechanism stopped the rollout, and may have written it", () => {
    const stopped = (fired: string[]) => seen([ask, ...says("It is 7.", { fired })], { type: "stop" });
    expect(stopped([])).toContain("completion early-claim 3");
    expect(stopped(["write-it"])).not.toContain("completion early-claim 3");
    expect(stopped(["write-it"])).not.toContain("loop other 3");
  });

  test.each([
    ["words", says("It is done."), ["loop malformed-call 2"]],
    ["words beside a call that was not read", says("It is done.", { unread_calls: [{}] }), ["tools malformed-call 2"]],
    ["a call written as text", says('I run {"command": "ls"}.'), ["tools malformed-call 2"]],
    [
      "a rut with words in between",
      thrice([bash("make"), ...thrice(says("Made."))]),
      ["loop rut 16", "loop malformed-call 3"],
    ],
    [
      "an apology after a failure",
      [bash("make", 2), ...says("Sorry, could you help?")],
      ["loop malformed-call 3", "completion early-claim 3"],
    ],
    ["keys with nothing running", [bash("ls"), own("keys", { keys: "y" })], ["tools malformed-call 3"]],
    ["keys to a program", [own("bash", { command: "bc" }, undefined, true), own("keys", { keys: "1" })], []],
    ["a file never written", [ask, bash("sum in.csv"), bash("cat out.txt", 1), claim], ["completion early-claim 5"]],
    ["a file written", [ask, bash("sum in.csv > out.txt"), claim], []],
    ["a file that a program wrote", [ask, bash("make"), bash("cat out.txt"), claim], []],
  ])("%s", (_, steps, signals) => {
    expect(seen(steps, { type: "step-limit" }).filter((signal) => !signal.includes("out-of-time"))).toEqual(signals);
  });
});

test("only a dollar inside a script's own here-document is damage", () => {
  const writing = (body: string) => run(`cat > a.sh <<EOF\n#!/bin/sh\n${body}\nEOF\nsh a.sh $HOME`);
  expect(seen([writing("echo $1"), ...CLEAN])).toEqual(["tools quoting-damage 2"]);
  expect(seen([writing("echo \\$1"), ...CLEAN])).toEqual([]);
});

test("giving up is the loop's to prevent", () => {
  expect(seen([run("ls"), { ...done, message: "I cannot get this to work." }])).toEqual(["loop early-claim 3"]);
});

test.each([
  [{ type: "timeout" }, "loop out-of-time 2"],
  [{ type: "overflow" }, "context harness-crash 2"],
  [{ type: "crash", reason: "RuntimeError: tmux send-keys failed" }, "tools harness-crash 2"],
  [{ type: "crash", reason: "RuntimeError: Command timed out after 300 seconds" }, "tools harness-crash 2"],
  [{ type: "crash", reason: "RuntimeError: Error code: 400 - unexpected tool_use_id" }, "context harness-crash 2"],
  [{ type: "crash", reason: "AttributeError: None has no attribute 'input_tokens'" }, "loop harness-crash 2"],
  [{ type: "crash", reason: "confirm in doneClaim: no summary" }, "completion harness-crash 2"],
] as [Ending, string][])("the ending %o is %s", (ending, signal) =>
  expect(seen([run("ls")], ending)).toEqual([signal]),
);

test.each([
  "The last command <command>make</command> timed out and has been killed.",
  `{"returncode": -1, "output": "", "exception_info": "An error occurred while executing the command: Command 'make' timed out after 30 seconds"}`,
  "The command 'make' was cancelled because it took more than 30 seconds.",
  "Exit code 143\nCommand timed out after 2m 0s",
  "Exit code: 124\nOutput:\ncommand timed out after 10000 milliseconds",
])("a harness's limit on one command is seen, but not in a file that is printed: %s", (said) => {
  const limits = (output: string) =>
    seen([call("bash", { command: "make" }, output)]).filter((one) => one.includes("command-limit"));
  expect([limits(said), limits(`<returncode>0</returncode>\n${said}`)]).toEqual([["tools command-limit 2"], []]);
});

test("output that no model was sent floods nothing", () => {
  const flood = run("git diff", "+line\n".repeat(9000));
  const floods = (...args: Parameters<typeof seen>) =>
    seen(...args).filter((one) => one.includes("output-flood")).length;
  expect([floods([flood]), floods([flood, run("ls")]), floods([flood], { type: "overflow" })]).toEqual([0, 1, 1]);
});
