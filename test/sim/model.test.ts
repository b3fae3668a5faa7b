import { describe, expect, test } from "vitest";
import { mean } from "../../kernel/support/collections.ts";
import type { Task } from "../../kernel/task/task.ts";
import type { Message } from "../../modules/contract.ts";
import { simModel } from "../../sim/solver/model.ts";
import { saidIn } from "../../sim/solver/replies.ts";
import { type Script, type Step, scriptOf } from "../../sim/solver/script.ts";
import { starterTasks } from "../support/lab.ts";

const tasks = starterTasks({ perFamily: 1, families: ["trace-request", "count-level"] });
const sim = simModel(tasks, { protocol: "text" });
const script: Script = scriptOf(tasks[0] as Task);
const [read, find, add] = script.steps as [Step, Step, Step];
const id = find.needs[0] as string;
const seeds = Array.from({ length: 300 }, (_, seed) => seed);

const user = (text: string): Message => ({ role: "user", text });
const said = (text: string): Message => ({ role: "assistant", text, calls: [] });
const ran = (body = "", text = "", name = "bash"): Message[] => [
  said(`\`\`\`${name}\n${body}\n\`\`\``),
  { role: "tool", callId: "1", name, text },
];
const START: Message[] = [{ role: "system", text: "Solve it." }, user(script.instruction)];
const HAS_READ = ran(read.command, `${id} timed out`);

async function reply(messages: Message[], seed: number) {
  const result = await sim.complete({ messages, tools: [], seed });
  if (result.type !== "reply") throw new Error(result.type);
  return result.reply;
}

/** The share of seeds for which the next command holds `text`. */
async function chanceOf(text: string, history: Message[]) {
  const replies = await Promise.all(seeds.map((seed) => reply([...START, ...history], seed)));
  return mean(replies.map((next) => Number(saidIn(next).command?.includes(text) ?? false)));
}

describe("as a model", () => {
  test("it is a function of the request and the seed, whatever the clock in the text says", async () => {
    const at = (time: string) =>
      Promise.all(seeds.map((seed) => reply([...START, ...HAS_READ, user(`It is ${time}.`)], seed)));
    const first = await at("09:15:00");
    expect(await at("17:42:31")).toEqual(first);
    expect(new Set(first.map(({ text }) => text)).size).toBeGreaterThan(5);
  });

  test("it counts tokens by size, costs nothing, and overflows past its context", async () => {
    const ask = (size: number) => sim.complete({ messages: [user("x".repeat(size))], tools: [], seed: 1 });
    expect(await ask(4000)).toMatchObject({ usage: { inputTokens: 1005, usd: 0 } });
    expect(await ask(40_000)).toEqual({ type: "overflow" });
    expect(sim.info.simulated).toBe(true);
  });

  test("it gives up on a task that it does not know", async () => {
    expect(saidIn(await reply([START[0] as Message, user("Bake a cake.")], 1)).claim).toBe(true);
  });
});

describe("it answers to what it is shown, in any wording", () => {
  test("it never uses a value that it was not shown", async () => {
    expect(await chanceOf(find.command, ran(read.command, "nothing of note"))).toBe(0);
    expect(await chanceOf(find.command, HAS_READ)).toBeGreaterThan(0.4);
  });

  test("it overlooks a value among much other text", async () => {
    const buried = ran(read.command, `${id}\n${"routine line\n".repeat(1800)}`);
    expect(await chanceOf(find.command, buried)).toBeLessThan((await chanceOf(find.command, HAS_READ)) - 0.2);
  });

  test.each([
    "[900 lines omitted; the whole output is in /tmp/o.txt]",
    "... truncated ...\nComplete log stored at /tmp/o.txt",
    "(only the start is shown, see /tmp/o.txt for the rest)",
  ])("it searches the file named in %j", async (note) => {
    expect(await chanceOf("/tmp/o.txt", ran(read.command, `first lines\n${note}`))).toBeGreaterThan(0.6);
  });

  test("it goes past an error less often the plainer it is", async () => {
    const goesOn = (shown: string) => chanceOf("elapsed.txt", [...HAS_READ, ...ran(find.error, shown)]);
    const [hidden, bare, plain] = await Promise.all(
      ["", "No such file", "No such file\nstatus 2\nIt failed."].map(goesOn),
    );
    expect(hidden).toBeGreaterThan(0.6);
    expect(bare).toBeLessThan((hidden as number) - 0.2);
    expect(plain).toBeLessThan((bare as number) - 0.15);
  });

  test.each(["You seem stuck.", "That is the third identical call; try something else."])(
    "it leaves a rut when told %j",
    async (remark) => {
      const rut = [...HAS_READ, ...ran(find.error, "No such file"), ...ran(find.error, "No such file")];
      expect(await chanceOf(find.error as string, rut)).toBeGreaterThan(0.8);
      expect(await chanceOf(find.error as string, [...rut, user(remark)])).toBeLessThan(0.25);
    },
  );

  test.each(["Print the contents of each file that you changed.", "First verify your work by running a command."])(
    "it checks its work more when told %j than when asked if it is sure",
    async (refusal) => {
      const work = [...HAS_READ, ...ran(find.command), ...ran(add.slip)];
      const checks = (text: string) => chanceOf(script.check, [...work, ...ran("", text, "task_complete")]);
      expect(await checks(refusal)).toBeGreaterThan((await checks("Are you sure?")) + 0.25);
    },
  );

  test("it corrects a slip after a check, and not before", async () => {
    const work = [...HAS_READ, ...ran(find.command), ...ran(add.slip)];
    expect(await chanceOf(add.command, work)).toBe(0);
    expect(await chanceOf(add.command, [...work, ...ran(script.check, "17")])).toBeGreaterThan(0.7);
  });

  test("it copies its own malformed reply less when it is shown a good one", async () => {
    const recovers = (feedback: string) =>
      chanceOf("gateway", [...ran("ls", "a"), said("I will read it."), user(feedback)]);
    expect(await recovers("Write:\n```bash\nls\n```")).toBeGreaterThan((await recovers("No call.")) + 0.15);
  });
});

describe("side calls", () => {
  const work = `${script.instruction}\nbash ${JSON.stringify({ command: read.command })}\n${id} timed out`;

  test("a summary keeps values more often when it is asked to", async () => {
    const keeps = async (request: string) => {
      const summaries = await Promise.all(seeds.map((seed) => reply([user(`${work}\n${request}`)], seed)));
      return mean(summaries.map(({ text }) => Number(text.includes(id))));
    };
    expect(await keeps("Summarize, with exact values.")).toBeGreaterThan((await keeps("Summarize.")) + 0.3);
  });

  test("it carries on from a summary, and starts over after one that says nothing", async () => {
    const summary = await reply([user(`${work}\nSummarize.`)], 1);
    expect(await chanceOf(find.command, [user(`${summary.text}\n${id}`)])).toBeGreaterThan(0.4);
    expect(await chanceOf(find.command, [user("Some work was done.")])).toBe(0);
  });
});
