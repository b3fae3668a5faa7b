import fc from "fast-check";
import { expect, test } from "vitest";
import { blinded } from "../../mining/blind.ts";
import { type MineOptions, mine } from "../../mining/mine.ts";
import { alignTraces } from "../../mining/pairs/align.ts";
import { compare } from "../../mining/pairs/compare.ts";
import { stepsOf } from "../../mining/trace/atif.ts";
import {
  atif,
  CLEAN,
  DIALECTS,
  done,
  type RawStep,
  RUT,
  run,
  said,
  storeWith,
  type TrialSpec,
  write,
} from "./fixtures.ts";

async function mined(trials: TrialSpec[], options: Partial<MineOptions> = {}) {
  const store = await storeWith(trials);
  return mine(store, { trials: store.list(), ...options });
}

function mixed(task: string, success: RawStep[], failure: RawStep[]): TrialSpec[] {
  return [
    { task, reward: 1, steps: success },
    { task, reward: 0, steps: failure },
  ];
}

const causes = ({ findings }: Awaited<ReturnType<typeof mined>>) =>
  findings.filter(({ symptom }) => symptom !== "wasted-steps").map(({ symptom }) => symptom);
const trace = (steps: RawStep[]) => stepsOf([atif(steps)], () => undefined);
const { malformed } = DIALECTS.terminus;
const UNCHECKED = [write("main.py"), done];

test("a symptom as common in successes is no cause, however many tasks show it", async () => {
  const common = ["a", "b", "c", "d"].flatMap((task) => mixed(task, [malformed, ...CLEAN], [malformed, ...CLEAN]));
  expect(causes(await mined([...common, ...mixed("e", CLEAN, RUT)]))).toEqual(["rut"]);
});

test("a symptom that merely goes with a hard task is no cause", async () => {
  const hard = [1, 0, 0, 0, 0].map((reward) => ({ task: "hard", reward, steps: RUT }));
  const easy = [1, 1, 1, 1, 0].map((reward) => ({ task: "easy", reward, steps: CLEAN }));
  const result = await mined([...hard, ...easy]);
  expect([causes(result), result.unexplained]).toEqual([[], 5]);
});

const TASKS = ["a", "b", "c", "d"];
const everyRollout = (steps: RawStep[], more: Partial<TrialSpec> = {}) =>
  TASKS.flatMap((task) => mixed(task, steps, steps)).map((trial) => ({ ...trial, ...more }));
const TIMEOUT: Partial<TrialSpec> = { exception: ["AgentTimeoutError", "timed out"] };
const rewrite = (text: string) => said("system", text, { extra: { context_management: { type: "compaction" } } });
const SUMMARY = rewrite("So far the folder was listed. What is left is to write main.py and to run it.");
const FLOOD = { ...run("cat a.log", "line\n".repeat(4000)), metrics: { prompt_tokens: 900 } };
const HIDDEN = {
  ...run("make all"),
  observation: { results: [{ content: "", extra: { exit_code: 2, output_bytes: 40 } }] },
};

test.each([
  ["a limit that comes before any claim", everyRollout(CLEAN.slice(0, -1), TIMEOUT), ["loop out-of-time"]],
  ["a limit that comes after a claim", everyRollout(CLEAN, TIMEOUT), []],
  ["history dropped with no summary", everyRollout([run("pwd"), rewrite(""), ...CLEAN]), ["context context-loss"]],
  ["history summarized", everyRollout([run("pwd"), SUMMARY, ...CLEAN]), []],
  ["one output that fills the context", everyRollout([FLOOD, rewrite(""), ...CLEAN]), ["observation output-flood"]],
  ["an error withheld", everyRollout([HIDDEN, ...CLEAN]), ["observation ignored-error"]],
  ["an error withheld but put right", everyRollout([HIDDEN, run("make all -B"), ...CLEAN]), []],
])("only a grave symptom is a cause when every rollout shows it: %s", async (_, trials, expected) => {
  const { findings } = await mined(trials);
  expect(findings.map(({ module, symptom, basis }) => `${module} ${symptom} ${basis}`)).toEqual(
    expected.map((finding) => `${finding} observed`),
  );
});

test("an agent that is always stopped at work is the loop's fault, though some rollouts pass", async () => {
  const store = await storeWith(everyRollout(CLEAN.slice(0, -1)));
  const trials = store.list().map((trial) => ({ ...trial, ending: { type: "stop" as const } }));
  expect(await mine(store, { trials })).toMatchObject({
    unexplained: 0,
    findings: [{ module: "loop", basis: "observed", tasks: TASKS, contrast: { successes: { showing: 4, of: 4 } } }],
  });
});

test("waiting explains only the failures that ran out of time", async () => {
  const trials = TASKS.flatMap((task) => mixed(task, CLEAN, [...Array(5).fill(run("sleep 30")), ...CLEAN]));
  expect(await mined(trials)).toMatchObject({ unexplained: 4, findings: [{ basis: "predicted" }] });
  const late = await mined(trials.map((trial) => ({ ...trial, ...TIMEOUT })));
  expect(late).toMatchObject({ unexplained: 0, findings: [{ symptom: "idle-polling", basis: "observed" }] });
});

test("one wasteful success among many is a finding only for whoever must edit that module", async () => {
  const trials = [[...Array(3).fill(malformed), ...CLEAN], ...Array(49).fill(CLEAN)].map((steps) => ({
    task: "a",
    reward: 1,
    steps,
  }));
  expect((await mined(trials)).findings).toEqual([]);
  expect((await mined(trials, { module: "tools" })).findings).toMatchObject([{ symptom: "wasted-steps" }]);
});

test("distinct tasks outrank many trials of one task", async () => {
  const one = Array.from({ length: 8 }, () => mixed("a", CLEAN, RUT)).flat();
  const { findings } = await mined([...one, ...["b", "c", "d"].flatMap((task) => mixed(task, CLEAN, UNCHECKED))]);
  expect(findings.map(({ module, tasks }) => [module, tasks])).toEqual([
    ["completion", ["b", "c", "d"]],
    ["loop", ["a"]],
  ]);
});

test("the earlier of two symptoms takes the blame", async () => {
  const pairs = (failure: RawStep[]) => ["a", "b", "c"].flatMap((task) => mixed(task, CLEAN, failure));
  expect(causes(await mined(pairs([malformed, ...RUT])))).toEqual(["malformed-call", "rut"]);
  expect(causes(await mined(pairs([...RUT.slice(0, -1), malformed, done])))).toEqual(["rut", "malformed-call"]);
});

test("successes are mined for waste, and unscored trials for crashes", async () => {
  const crash: TrialSpec = { task: "b", steps: [run("ls")], exception: ["RuntimeError", "tmux: unknown flag"] };
  const outage: TrialSpec = { task: "c", steps: RUT, exception: ["ApiRateLimitError", "429"] };
  const result = await mined([{ task: "a", reward: 1, steps: [...Array(4).fill(malformed), ...CLEAN] }, crash, outage]);
  expect(result.buckets).toEqual({ allSuccess: 1, mixed: 0, allFail: 0 });
  expect(result.findings[0]?.error).toBe("RuntimeError: tmux: unknown flag");
  expect(JSON.stringify(blinded(result.findings))).not.toContain("tmux");
  expect(result.findings.map(({ symptom, tasks }) => [symptom, tasks])).toEqual([
    ["harness-crash", ["b"]],
    ["wasted-steps", ["a"]],
  ]);
});

test("a finding goes to another module that could cure it when only that one may change", async () => {
  const { findings } = await mined(mixed("a", CLEAN, [malformed, ...CLEAN]), { module: "loop" });
  expect(findings).toMatchObject([{ module: "loop", hook: "afterModel", symptom: "malformed-call" }]);
});

test("only trials of one task, agent and model are paired, and the closest are", async () => {
  const failure = { reward: 0, steps: CLEAN };
  const { buckets, pairs } = await mined([
    { task: "terminal-bench/a", reward: 1, steps: [run("cargo build"), done] },
    { task: "a", reward: 1, steps: [run("pwd"), ...CLEAN] },
    { task: "a", reward: 0, steps: RUT },
    { task: "a", ...failure },
    { task: "a", ...failure, model: "other" },
    { task: "a", ...failure, agent: "other" },
  ]);
  expect(buckets).toEqual({ allSuccess: 0, mixed: 1, allFail: 2 });
  expect(pairs).toMatchObject([{ task: "a", success: "a__1", failure: "a__3" }]);
});

test("the order of the trials changes nothing", async () => {
  const store = await storeWith(
    ["a", "b"].flatMap((task) => [...mixed(task, CLEAN, RUT), ...mixed(task, CLEAN, UNCHECKED)]),
  );
  expect(await mine(store, { trials: store.list().reverse() })).toEqual(await mine(store, { trials: store.list() }));
});

test("a pair parts where it does not come back together, not at a detour", async () => {
  const opening = ["ls src", "cat src/main.c", "gcc -c main.c", "cat Makefile"].map((command) => run(command));
  const success = [...opening, run("make install"), run("./check --all"), done];
  const failure = [
    opening[0] as RawStep,
    run("pwd"),
    ...opening.slice(1),
    run("rm -rf build"),
    run("echo finished"),
    done,
  ];
  const comparison = compare(...(await withList(mixed("a", success, failure))), ["a"]);
  expect(comparison.parting).toEqual({ success: 6, failure: 7 });
  expect(comparison.rows.map((row) => [row.success?.id, row.failure?.id]).slice(0, 3)).toEqual([
    [2, 2],
    [undefined, 3],
    [3, 4],
  ]);
});

test("claims that close both rollouts do not make up for a difference before them", () => {
  const steps = (...commands: string[]) =>
    stepsOf([atif([...commands.map((one) => run(one)), done, done])], () => undefined);
  expect(alignTraces(steps("ls", "make all", "cat log"), steps("ls", "rm -r build", "pwd")).parting).toBe(1);
});

test("steps that share only a stray word do not bring two rollouts closer", () => {
  const steps = (command: string) => stepsOf([atif([run(command)])], () => undefined);
  const [packing, counting] = [
    steps("tar czf backup src docs tests app"),
    steps("grep -c error syslog kernlog authlog app"),
  ];
  expect(alignTraces(packing, counting).closeness).toBe(0);
});

test("one changed word is the parting point when nothing else differs", () => {
  const steps = (value: string) =>
    trace([run("ls"), run(`sed -i s/port=1/port=${value}/ app.conf`), run("cat app.conf"), done]);
  expect(alignTraces(steps("80"), steps("8080")).parting).toBe(1);
  expect(alignTraces(steps("80"), steps("80"))).toMatchObject({ parting: undefined, closeness: 1 });
});

test("an alignment has every step of both once, in order", () => {
  const commands = fc.array(fc.constantFrom("ls", "ls src", "make all", "make test all", "cat a b c"), {
    maxLength: 12,
  });
  const property = fc.property(commands, commands, (a, b) => {
    const [left, right] = [a, b].map((side) => trace(side.map((command) => run(command))));
    const { rows, closeness } = alignTraces(left ?? [], right ?? []);
    expect(rows.flatMap((row) => row.success ?? [])).toEqual(a.map((_, index) => index + 2));
    expect(rows.flatMap((row) => row.failure ?? [])).toEqual(b.map((_, index) => index + 2));
    expect(alignTraces(right ?? [], left ?? []).closeness).toBeCloseTo(closeness);
  });
  fc.assert(property, { seed: 1 });
});

test("trials that are no pair are not compared", async () => {
  const [store, trials] = await withList([...mixed("a", CLEAN, RUT), ...mixed("b", CLEAN, RUT)]);
  expect(compare(store, trials, ["a__1"])).toMatchObject({ success: "a__0", failure: "a__1" });
  expect(() => compare(store, trials, ["a__0", "b__3"])).toThrow("No pair");
});

async function withList(trials: TrialSpec[]) {
  const store = await storeWith(trials);
  return [store, store.list()] as const;
}
