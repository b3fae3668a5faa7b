import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import fc from "fast-check";
import { expect, test } from "vitest";
import { type Journal, readJournal } from "../../kernel/driver/journal.ts";
import { MAX_OUTPUT_BYTES } from "../../kernel/sandbox/sandbox.ts";
import { sum } from "../../kernel/support/collections.ts";
import { InputError } from "../../kernel/support/errors.ts";
import { seedOf } from "../../kernel/support/hash.ts";
import { pick, seededRandom } from "../../kernel/support/random.ts";
import { dryReplay } from "../../measure/replay.ts";
import { runs } from "../support/fuzz.ts";
import { scratchDir } from "../support/lab.ts";
import { baselineWith, inserting } from "../support/mechanisms.ts";
import { type Answers, calling, played, replying, START } from "../support/played.ts";

/** Between them they use state, the clock, randomness, every kind of effect, and every way to end. */
const EDITS = [
  inserting("context", "dice", "hooks: { stepStart: () => (Math.random() < 0.2 ? `${Date.now()}` : undefined) }"),
  inserting(
    "loop",
    "tire",
    'hooks: { stepEnd: () => (++steps > 6 ? { type: "stop", reason: "" } : undefined) }',
    "let steps = 0;",
  ),
  inserting("loop", "redo", 'hooks: { afterModel: ({ reply }) => (reply.cut ? { type: "retry" } : undefined) }'),
  inserting(
    "observation",
    "keep",
    'hooks: { afterTool: ({ text, exitCode }, { save }) => (exitCode ? save("a", text) : undefined) }',
  ),
  inserting(
    "observation",
    "fall",
    'hooks: { afterTool({ exitCode }) { if (exitCode === 127) throw new Error("x"); } }',
  ),
  inserting("completion", "look", 'hooks: { doneClaim: async (_, { inspect }) => void (await inspect("ls")) }'),
  { "completion/confirm.ts": null },
  { "context/summarize.ts": null },
];
const REPLIES = [
  ...["ls", "make", "é😀"].map((command) => calling("bash", { command })),
  calling("keys", { keys: "" }),
  calling("task_complete", {}),
  { text: "```bash\nls\n```" },
  { text: "So", cut: true },
];
const OUTPUTS = ["", "ok\r\n", "\uFEFFé😀\0\u2028", "\ud83d", "line\n".repeat(2100)];

const harness = fc.subarray(EDITS).map((edits) => baselineWith(...edits));
const start = fc
  .record({ seed: fc.nat(), protocol: fc.constantFrom("native", "text"), timeoutSeconds: fc.constantFrom(8, 3600) })
  .map(({ seed, protocol, timeoutSeconds }) => ({
    ...START,
    ...{ seed, maxSteps: 9, task: { ...START.task, timeoutSeconds }, model: { ...START.model, protocol } },
  }));

/** A world that answers the same request in the same place alike, so two whole rollouts part only where they must. */
function worldOf(seed: number): Answers {
  return (request, index) => {
    const random = seededRandom(seedOf(seed, index, request));
    const seconds = random();
    if (request.type === "save") return { seconds, answer: { type: "saved", path: "/a" } };
    if (request.type === "terminal" || request.type === "inspect") {
      const result = { output: pick(OUTPUTS, random), exitCode: pick([0, 0, 0, 1, 1, 127], random) };
      return { seconds, answer: { type: "result", result } };
    }
    if (random() < 0.05) return { seconds, answer: { type: "overflow" } };
    return { seconds, answer: replying(pick(REPLIES, random), pick([10, 10, 10, 90_000], random)) };
  };
}

const rollOut = (agent: Parameters<typeof played>[0], from: Journal["start"]) =>
  played(agent, worldOf(from.seed), { start: from, effects: [] });
const linesOf = (entries: object[]) => Buffer.from(entries.map((entry) => `${JSON.stringify(entry)}\n`).join(""));
const path = join(scratchDir(), "journal.jsonl");

test("a harness replays its own stored journal to the same entries, history and ending", async () => {
  const property = fc.asyncProperty(harness, start, async (agent, from) => {
    const first = await rollOut(agent, from);
    writeFileSync(path, linesOf(first.entries));
    const again = await played(agent, () => expect.unreachable("it asked for something new"), readJournal(path));
    expect([again.entries, again.ending]).toEqual([first.entries, first.ending]);
    expect(again.run.history.messages).toEqual(first.run.history.messages);
    expect((await dryReplay(first, first.journal, agent)).reach).toBeUndefined();
  });
  await fc.assert(property, runs(20));
});

test("the fork is where two whole rollouts first differ, and a continuation from it is the whole rollout", async () => {
  const seen = new Set<boolean>();
  const property = fc.asyncProperty(harness, harness, start, async (old, edited, from) => {
    const [parent, whole] = [await rollOut(old, from), await rollOut(edited, from)];
    const [before, after] = [parent.journal.effects, whole.journal.effects];
    let shared = 0;
    while (before[shared] && isDeepStrictEqual(before[shared]?.request, after[shared]?.request)) shared++;
    const [failed, fails] = [parent, whole].map(({ ending }) => /crash|overflow/.test(`${ending?.type}`));
    const isTie = shared === before.length && shared === after.length && failed === fails;
    seen.add(isTie);
    const { reach } = await dryReplay(parent, parent.journal, edited);
    expect(reach?.effects).toBe(isTie ? undefined : shared);

    const continued = await played(edited, worldOf(from.seed), { start: from, effects: before.slice(0, shared) });
    expect([continued.journal, continued.ending]).toEqual([whole.journal, whole.ending]);
    const replies = after.filter(({ answer }) => answer.type === "reply").length;
    expect(continued.run).toMatchObject({
      step: whole.run.step,
      seconds: sum(after.map(({ seconds }) => seconds)),
      usage: { outputTokens: 5 * replies, usd: 0.25 * replies },
    });
  });
  await fc.assert(property, runs(25));
  expect(seen.size).toBe(2);
});

test("a journal cut at any byte resumes to the same rollout, and repeats no effect that it held whole", async () => {
  const property = fc.asyncProperty(harness, start, fc.nat(), async (agent, from, at) => {
    const whole = await rollOut(agent, from);
    const bytes = linesOf(whole.entries);
    const kept = bytes.subarray(0, at % (bytes.length + 1));
    writeFileSync(path, kept);
    let asked = 0;
    const counting: Answers = (...args) => {
      asked++;
      return worldOf(from.seed)(...args);
    };
    const resumed = await played(agent, counting, readJournal(path) ?? { start: from, effects: [] });
    expect([resumed.entries, resumed.ending]).toEqual([whole.entries, whole.ending]);
    const lost = whole.entries.slice(kept.toString().split("\n").length - 1);
    expect(asked).toBe(lost.filter(({ type }) => type === "effect").length);
  });
  await fc.assert(property, runs(25));
});

test("a journal with a damaged byte plays to an end, or is refused with its line", async () => {
  const agent = baselineWith(...EDITS.slice(0, 4));
  const bytes = linesOf((await rollOut(agent, { ...START, maxSteps: 4 })).entries);
  const property = fc.asyncProperty(fc.nat(bytes.length - 1), fc.nat(255), async (at, byte) => {
    writeFileSync(path, Buffer.from(bytes).fill(byte, at, at + 1));
    const outcome = await (async () => (await played(agent, worldOf(0), readJournal(path))).ending)().catch(
      (error) => error,
    );
    if (outcome instanceof InputError) expect(outcome.message).toMatch(/journal\.jsonl:\d+: /);
    else expect(outcome).toHaveProperty("type");
  });
  await fc.assert(property, runs(40));
});

test("a rollout ends where its journal passes the limit, and so does its replay", async () => {
  const output = "x".repeat(4 * MAX_OUTPUT_BYTES);
  const flood: Answers = ({ type }) => ({
    seconds: 0,
    answer: type === "model" ? replying(calling("bash", { command: "yes" })) : { type: "result", result: { output } },
  });
  const agent = baselineWith(inserting("observation", "drop", 'hooks: { afterTool: () => "" }'));
  const first = await played(agent, flood);
  expect([first.run.step, first.ending]).toEqual([
    76,
    { type: "step-limit", reason: expect.stringContaining("80 million") },
  ]);
  expect((await dryReplay(first, first.journal, agent)).reach).toBeUndefined();
});
